//! Uses a topic's partitions as shards of some other work, which two members share out.

use std::time::Duration;

use klamm_cluster::{Address, Cluster};
use klamm_group::{
    Assignor, Checkpoint, Event, Member, Position, Settings, Source, Standing, TopicPartition,
};

/// A real one would start and stop a job for each shard. It has no offsets to commit.
struct Jobs(&'static str);

impl Source for Jobs {
    fn start(&mut self, shard: &TopicPartition, _: Option<Checkpoint>) {
        println!("{} starts {shard}", self.0);
    }

    fn halt(&mut self, shard: &TopicPartition) {
        println!("{} halts {shard}", self.0);
    }

    fn unassign(&mut self, _: &TopicPartition) {}

    fn standing(&self, _: &TopicPartition) -> Option<Standing> {
        None
    }

    fn partition_of(&self, _: Position) -> Option<TopicPartition> {
        None
    }

    fn partitions(&self) -> Vec<TopicPartition> {
        Vec::new()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let brokers = klamm_testkit::Cluster::start()?;
    brokers.create_topic("shards", 4);
    let addresses = Address::parse_list(&brokers.bootstrap())?;
    let cluster = Cluster::connect(klamm_cluster::Settings::new(addresses)).await?;
    let join = |name| {
        let mut settings = Settings::new("jobs");
        (settings.assignors, settings.auto_commit) = (vec![Assignor::CooperativeSticky], false);
        settings.heartbeat_interval = Duration::from_millis(100);
        let member = Member::new(cluster.clone(), settings, Jobs(name))?;
        member.group().subscribe(["shards"]).map(|()| member)
    };

    let mut first = join("first")?;
    first.next_event().await?;
    let mut second = join("second")?;
    // The first has to poll for its half to be handed over.
    loop {
        tokio::select! {
            event = first.next_event() => drop(event?),
            event = second.next_event() => if let Event::Assigned { .. } = event? { break },
        }
    }
    for member in [first, second] {
        member.close(Duration::from_secs(5)).await?;
    }
    Ok(())
}
