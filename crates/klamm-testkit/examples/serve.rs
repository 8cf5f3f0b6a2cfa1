//! Runs three brokers with a topic that grows, for any Kafka client to read.

use std::error::Error;
use std::time::Duration;
use std::{env, thread};

use klamm_testkit::{ApiKey, Cluster};

fn main() -> Result<(), Box<dyn Error>> {
    let seconds: u32 = env::args().nth(1).map_or(Ok(3), |seconds| seconds.parse())?;
    let cluster = Cluster::builder().brokers(3).start()?;
    cluster.create_topic("ticks", 3);
    println!("For {seconds} s, try: kcat -C -t ticks -b {}", cluster.bootstrap());

    let brokers = cluster.brokers();
    for (tick, &leader) in (0..seconds).zip(brokers.iter().cycle()) {
        // Partition 0 never keeps its leader for long, so the client has to follow it.
        cluster.move_leader("ticks", 0, leader);
        for partition in 0..3 {
            cluster.append("ticks", partition, [format!("tick {tick} of partition {partition}")]);
        }
        thread::sleep(Duration::from_secs(1));
    }
    println!("Served {} fetches.", cluster.request_count(ApiKey::FETCH));
    Ok(())
}
