//! A topic for one measurement.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, ensure};

use super::probe::{self, Partition};
use super::{Broker, wait};

/// A new topic with the broker's default number of partitions.
#[derive(Debug)]
pub struct Topic<'a> {
    broker: &'a Broker,
    name: String,
    partitions: Vec<Partition>,
}

impl<'a> Topic<'a> {
    /// Returns once every partition is served.
    pub fn create(broker: &'a Broker) -> Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);

        let name = format!("scratch.{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let mut topic = Self { broker, name: name.clone(), partitions: Vec::new() };
        wait::until("a new topic", wait::STARTUP, || {
            topic.partitions =
                probe::request_topics(broker.address(), std::slice::from_ref(&name))?;
            Ok(!topic.partitions.is_empty() && topic.sum_of_ends()?.is_some())
        })?;
        Ok(topic)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many records it has, by the partitions' end offsets.
    pub fn records(&self) -> Result<u64> {
        self.sum_of_ends()?.with_context(|| format!("the broker no longer serves {}", self.name))
    }

    /// Returns once the files are gone, which takes the broker's `log.segment.delete.delay.ms`.
    pub fn delete(self) -> Result<()> {
        let kafka = self.broker.node.kafka.version;
        let existed = probe::delete_topic(self.broker.address(), kafka, &self.name)?;
        ensure!(existed, "the broker no longer has {}", self.name);
        let (data, prefix) = (self.broker.dir().join("data"), format!("{}-", self.name));
        wait::until("a topic's files to go", wait::STARTUP, || {
            let mut entries = fs::read_dir(&data)?.flatten();
            Ok(!entries.any(|entry| entry.file_name().to_string_lossy().starts_with(&prefix)))
        })
    }

    fn sum_of_ends(&self) -> Result<Option<u64>> {
        self.partitions.iter().map(|it| probe::end_offset(self.broker.address(), it)).sum()
    }
}
