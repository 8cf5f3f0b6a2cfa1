//! Seeing what clients do.

use klamm_protocol::{ApiKey, IsolationLevel, Offset, PartitionId};
use klamm_records::{Batches, Inflater};

use crate::{Cluster, LoggedRequest, StoredBatch, StoredRecord, Until};

/// Observation, over all brokers. A request counts once a broker has turned to it.
impl Cluster {
    /// How many requests of an API there have been.
    pub fn request_count(&self, api: ApiKey) -> u64 {
        self.shared.lock().journal.count(api)
    }

    /// The latest requests of an API, oldest first.
    pub fn requests(&self, api: ApiKey) -> Vec<LoggedRequest> {
        self.shared.lock().journal.requests(api).cloned().collect()
    }

    /// The entries of a log from its start, with those of aborted transactions and the markers.
    ///
    /// # Panics
    /// If one is damaged.
    #[track_caller]
    pub fn batches(&self, topic: &str, partition: impl Into<PartitionId>) -> Vec<StoredBatch> {
        let (mut state, partition) = (self.shared.lock(), partition.into());
        let log = &state.topics.partition_mut(topic, partition).log;
        let entries = Batches::new(log.read(log.start(), IsolationLevel::ReadUncommitted).bytes);
        let mut inflater = Inflater::default();
        match entries.map(|entry| StoredBatch::read(entry?, &mut inflater)).collect() {
            Ok(batches) => batches,
            Err(error) => panic!("cannot read {topic}-{partition}: {error}"),
        }
    }

    /// The records of all [`batches`](Self::batches).
    #[track_caller]
    pub fn records(&self, topic: &str, partition: impl Into<PartitionId>) -> Vec<StoredRecord> {
        self.batches(topic, partition).into_iter().flat_map(|batch| batch.records).collect()
    }

    /// How many connections are open.
    pub fn open_connections(&self) -> usize {
        self.shared.lock().journal.open_connections
    }

    /// How many connections there have been, open or closed.
    pub fn accepted_connections(&self) -> u64 {
        self.shared.lock().journal.accepted_connections
    }

    /// How many fetch sessions there are.
    pub fn fetch_sessions(&self) -> usize {
        self.shared.lock().brokers.iter().map(|broker| broker.sessions.len()).sum()
    }

    /// The condition that there have been at least `count` requests of an API.
    pub fn until_requests(&self, api: ApiKey, count: u64) -> Until {
        let what = format!("{count} {api} requests");
        Until::new(&self.shared, what, move |state| state.journal.count(api) >= count)
    }

    /// The condition that one of the [`requests`](Self::requests) passes a test, which must not
    /// call the cluster.
    pub fn until_request(
        &self,
        api: ApiKey,
        mut test: impl FnMut(&LoggedRequest) -> bool + Send + 'static,
    ) -> Until {
        let what = format!("a matching {api} request");
        Until::new(&self.shared, what, move |state| state.journal.requests(api).any(&mut test))
    }

    /// The condition that a log has been written up to at least `end`, for a producer that gets no
    /// answers.
    pub fn until_end_offset(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        end: impl Into<Offset>,
    ) -> Until {
        let (topic, partition, end) = (topic.to_owned(), partition.into(), end.into());
        let what = format!("{topic}-{partition} to reach offset {end}");
        Until::new(&self.shared, what, move |state| {
            state.topics.partition(&topic, partition).is_ok_and(|found| found.log.end() >= end)
        })
    }

    /// The condition that exactly `count` connections are open.
    pub fn until_open_connections(&self, count: usize) -> Until {
        let what = format!("{count} open connections");
        Until::new(&self.shared, what, move |state| state.journal.open_connections == count)
    }

    /// The condition that at least `count` fetches are waiting for records.
    pub fn until_waiting_fetches(&self, count: usize) -> Until {
        let what = format!("{count} waiting fetches");
        Until::new(&self.shared, what, move |state| state.journal.waiting_fetches >= count)
    }
}
