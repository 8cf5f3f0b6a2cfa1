//! Topics that kcat fills with the numbers from 0.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use klamm::{PartitionId, TopicPartition};

use crate::broker;
use crate::kit::PATIENCE;
use crate::kit::fact::Partitions;
use crate::kit::history::{History, Timeline};

/// What the broker gives a topic that it creates on first use.
const PARTITIONS: i32 = 3;
/// How many records one write adds to a partition.
pub(crate) const BATCH: i64 = 10;

#[derive(Default)]
pub(crate) struct Writer {
    pub(crate) count: u64,
}

impl Writer {
    /// Adds a batch to every partition, and waits until all are stored.
    pub(crate) fn write(&mut self, topics: &[String]) {
        let kcats: Vec<_> = partitions(topics).iter().map(|name| self.start(name)).collect();
        for kcat in kcats {
            let output = kcat.wait_with_output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
    }

    /// Keeps records flowing until a state is reached.
    pub(crate) fn write_until(
        &mut self,
        topics: &[String],
        history: &History,
        what: &str,
        holds: impl Fn(&Timeline) -> bool,
    ) {
        let deadline = Instant::now() + PATIENCE;
        while !history.check(what, deadline, &holds) {
            self.write(topics);
        }
    }

    fn start(&mut self, name: &TopicPartition) -> Child {
        let mut kcat = Command::new("kcat");
        kcat.args(["-P", "-b", &broker::address(), "-t", name.topic()]);
        kcat.args(["-p", &name.partition().0.to_string()]);
        // A retry that overtook or repeated a batch would be taken for the consumer's fault.
        kcat.args(["-X", "max.in.flight=1", "-X", "request.timeout.ms=60000"]);
        let kcat = kcat.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut kcat = kcat.expect("install kcat (`apt-get install kcat`, `brew install kcat`)");
        let mut input = kcat.stdin.take().unwrap();
        for _ in 0..BATCH {
            writeln!(input, "{}", self.count).unwrap();
            self.count += 1;
        }
        kcat
    }
}

pub(crate) fn partitions(topics: &[String]) -> Partitions {
    let indexes = || (0..PARTITIONS).map(PartitionId);
    topics.iter().flat_map(|it| indexes().map(|index| TopicPartition::new(&**it, index))).collect()
}
