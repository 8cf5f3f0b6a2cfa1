//! Reading a topic from the testkit over loopback. The broker shares the process and the cores, so
//! this compares versions of the client; it does not predict a real cluster.

use criterion::{Criterion, Throughput};
use klamm_benches::{BATCH_RECORDS, checksum, record_set};
use klamm_cluster::{Address, Cluster};
use klamm_fetch::{Assignment, FetchClient, Settings, Start, Stop};
use klamm_records::BatchOptions;

const RECORDS: usize = 3_600 * BATCH_RECORDS;

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let brokers = klamm_testkit::Cluster::start().unwrap();
    let settings = klamm_cluster::Settings::new(Address::parse_list(&brokers.bootstrap()).unwrap());
    let cluster = runtime.block_on(Cluster::connect(settings)).unwrap();

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("fetch");
    group.throughput(Throughput::Elements(RECORDS as u64));
    for partitions in [6, 600] {
        let topic = format!("{partitions}-partitions");
        let log = record_set(BatchOptions::default(), RECORDS / partitions, BATCH_RECORDS, 0);
        brokers.create_topic(&topic, partitions);
        (0..partitions as i32)
            .for_each(|partition| _ = brokers.append_raw(&topic, partition, &log));
        group.bench_function(&topic, |b| b.iter(|| runtime.block_on(read(&cluster, &topic))));
    }
    group.finish();
    criterion.final_summary();
}

async fn read(cluster: &Cluster, topic: &str) -> u64 {
    let (mut client, mut sum) = (FetchClient::new(cluster.clone(), Settings::default()), 0);
    client
        .assign([Assignment::topic(topic).start(Start::Beginning).stop(Stop::End)])
        .await
        .unwrap();
    while let Some(chunk) = client.next().await.unwrap() {
        sum += chunk.iter().map(checksum).sum::<u64>();
    }
    assert_eq!(client.control().stats().records, RECORDS as u64);
    sum
}
