//! Filling and trimming logs.

use klamm_protocol::{Offset, PartitionId, ProducerId};
use klamm_records::{BatchBuilder, BatchOptions, Compressor, ControlType, EncodeError};

use crate::net::unix_millis;
use crate::{Cluster, ToRecord};

/// Records. Every append wakes the fetches that wait for it, and returns the log's new end offset.
impl Cluster {
    /// Appends records as one uncompressed batch, or as magic 1 messages if the brokers are too old
    /// for batches.
    ///
    /// ```
    /// # use klamm_testkit::{Cluster, Offset};
    /// # let cluster = Cluster::start()?;
    /// cluster.create_topic("orders", 1);
    /// cluster.append("orders", 0, ["a value", "another"]);
    /// assert_eq!(cluster.append("orders", 0, [("a key", "its value")]), Offset(3));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[track_caller]
    pub fn append(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        records: impl IntoIterator<Item = impl ToRecord>,
    ) -> Offset {
        let magic = self.shared.lock().settings.newest_magic();
        self.append_with(topic, partition, BatchOptions::default().magic(magic), records)
    }

    /// Appends records as one batch in any format and codec. The base offset and the leader epoch
    /// are the log's, whatever `options` says.
    ///
    /// # Panics
    /// If the format cannot hold the records, or the codec's Cargo feature is off.
    #[track_caller]
    pub fn append_with(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        options: BatchOptions,
        records: impl IntoIterator<Item = impl ToRecord>,
    ) -> Offset {
        // The caller's iterator may use the cluster, so it runs before the lock is taken.
        let (records, now) = (Vec::from_iter(records), unix_millis());
        self.append_batch(topic, partition.into(), options, |batch| {
            records.iter().try_for_each(|record| batch.push(record.to_record(now)))
        })
    }

    /// Appends encoded entries exactly as given, such as a whole log file.
    ///
    /// The offsets in their headers count, so holes stay holes, and transactions and leader epochs
    /// are taken from them too. Nothing is checked: an entry with an unreadable header takes up one
    /// offset, and so do any bytes that are left over.
    #[track_caller]
    pub fn append_raw(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        entries: &[u8],
    ) -> Offset {
        let mut state = self.shared.lock_to_change();
        state.topics.partition_mut(topic, partition.into()).log.append(entries)
    }

    /// Appends a batch to the producer's open transaction in this partition, or begins one with it.
    #[track_caller]
    pub fn append_transactional(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        producer: impl Into<ProducerId>,
        records: impl IntoIterator<Item = impl ToRecord>,
    ) -> Offset {
        let options = BatchOptions::default().producer(producer.into(), 0, 0).transactional(true);
        self.append_with(topic, partition, options, records)
    }

    /// Ends the producer's transaction in this partition with a commit marker, which takes an
    /// offset.
    #[track_caller]
    pub fn commit_transaction(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        producer: impl Into<ProducerId>,
    ) -> Offset {
        self.append_marker(topic, partition.into(), producer.into(), ControlType::COMMIT)
    }

    /// Ends the producer's transaction in this partition with an abort marker, which takes an
    /// offset.
    #[track_caller]
    pub fn abort_transaction(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        producer: impl Into<ProducerId>,
    ) -> Offset {
        self.append_marker(topic, partition.into(), producer.into(), ControlType::ABORT)
    }

    /// Moves the log's start up to `offset`, which may lie inside a batch.
    ///
    /// # Panics
    /// If `offset` is past the end.
    #[track_caller]
    pub fn delete_records(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        offset: impl Into<Offset>,
    ) {
        let mut state = self.shared.lock_to_change();
        state.topics.partition_mut(topic, partition.into()).log.delete_below(offset.into());
    }

    /// The first offset that can be fetched.
    #[track_caller]
    pub fn first_offset(&self, topic: &str, partition: impl Into<PartitionId>) -> Offset {
        self.shared.lock().topics.partition_mut(topic, partition.into()).log.start()
    }

    /// The offset that the next record gets, which is also the high watermark.
    #[track_caller]
    pub fn end_offset(&self, topic: &str, partition: impl Into<PartitionId>) -> Offset {
        self.shared.lock().topics.partition_mut(topic, partition.into()).log.end()
    }

    #[track_caller]
    fn append_marker(
        &self,
        topic: &str,
        partition: PartitionId,
        producer: ProducerId,
        marker: ControlType,
    ) -> Offset {
        let options = BatchOptions::default().producer(producer, 0, -1);
        self.append_batch(topic, partition, options, |batch| {
            batch.push_marker(marker, unix_millis())
        })
    }

    #[track_caller]
    fn append_batch(
        &self,
        topic: &str,
        partition: PartitionId,
        options: BatchOptions,
        fill: impl FnOnce(&mut BatchBuilder) -> Result<(), EncodeError>,
    ) -> Offset {
        let mut state = self.shared.lock_to_change();
        let log = &mut state.topics.partition_mut(topic, partition).log;
        let options = options.base_offset(log.end()).leader_epoch(log.epochs().current());
        let (mut batch, mut encoded) = (BatchBuilder::new(options), Vec::new());
        match fill(&mut batch).and_then(|()| batch.finish(&mut Compressor::new(), &mut encoded)) {
            Ok(()) => log.append(&encoded),
            Err(error) => panic!("cannot append to {topic}-{partition}: {error}"),
        }
    }
}
