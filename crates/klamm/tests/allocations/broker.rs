//! The brokers, in a child process so that their allocations are not counted.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use klamm_testkit::{BatchOptions, Cluster, Codec, Header, Magic, NewRecord, Release};

pub(crate) const FLAG: &str = "--serve-brokers";
pub(crate) const PARTITIONS: usize = 3;
/// Each partition has at least this many offsets.
pub(crate) const RECORDS: i64 = 6_000;
const BATCH: usize = 100;

pub(crate) struct Brokers {
    /// Two brokers that pass for Kafka 4.3.
    pub(crate) new: String,
    /// One that passes for 0.10.2.
    pub(crate) old: String,
    child: Child,
}

impl Brokers {
    pub(crate) fn spawn() -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child =
            command.arg(FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        Self { new: lines.next().unwrap(), old: lines.next().unwrap(), child }
    }
}

impl Drop for Brokers {
    fn drop(&mut self) {
        // Waiting closes the child's stdin, which ends it.
        _ = self.child.wait();
    }
}

/// A topic name and batch options for each format and codec.
pub(crate) fn formats() -> impl Iterator<Item = (String, (Magic, Codec))> {
    let codecs = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4];
    let legacy_and_new =
        [Magic::V0, Magic::V1, Magic::V2].map(|magic| codecs.map(|codec| (magic, codec)));
    let all = legacy_and_new.into_iter().flatten().chain([(Magic::V2, Codec::Zstd)]);
    all.map(|(magic, codec)| (format!("{magic:?}-{codec}"), (magic, codec)))
}

pub(crate) fn serve() {
    let new = Cluster::builder().brokers(2).start().unwrap();
    let old = Cluster::builder().release(Release::V0_10_2).start().unwrap();
    let values: Vec<_> =
        (0..BATCH as u64).map(|n| format!("{:x}", n.wrapping_pow(23)).repeat(4)).collect();
    let headers = [Header::new("trace", Some(b"0af7651916cd43dd"))];
    let batch = |magic| {
        let headers = if magic == Magic::V2 { &headers[..] } else { &[] };
        values.iter().map(move |value| NewRecord::new().key("key").value(value).headers(headers))
    };
    let turns = || (0..PARTITIONS as i32).cycle().take(PARTITIONS * RECORDS as usize / BATCH);

    for (topic, (magic, codec)) in formats() {
        for cluster in [&new, &old].into_iter().take(if topic == "V1-snappy" { 2 } else { 1 }) {
            cluster.create_topic(&topic, PARTITIONS);
            let options = BatchOptions::default().magic(magic).codec(codec);
            turns().for_each(|partition| {
                _ = cluster.append_with(&topic, partition, options, batch(magic))
            });
        }
    }
    new.create_topic("idle", PARTITIONS);
    new.create_topic("aborts", PARTITIONS);
    for partition in turns() {
        new.append_transactional("aborts", partition, 1, batch(Magic::V2).take(10));
        new.append_transactional("aborts", partition, 2, batch(Magic::V2));
        new.abort_transaction("aborts", partition, 1);
        new.commit_transaction("aborts", partition, 2);
    }
    println!("{}\n{}", new.bootstrap(), old.bootstrap());
    _ = std::io::stdin().read(&mut [0]);
}
