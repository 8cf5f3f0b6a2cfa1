//! The record of what clients have done.

use std::collections::{BTreeMap, VecDeque};

use klamm_protocol::ApiKey;

use crate::LoggedRequest;

#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) open_connections: usize,
    pub(crate) accepted_connections: u64,
    pub(crate) waiting_fetches: usize,
    apis: BTreeMap<ApiKey, ApiJournal>,
    capacity: usize,
}

#[derive(Default)]
struct ApiJournal {
    count: u64,
    latest: VecDeque<LoggedRequest>,
}

impl Journal {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// Returns the connection's number.
    pub(crate) fn open_connection(&mut self) -> u64 {
        self.open_connections += 1;
        self.accepted_connections += 1;
        self.accepted_connections
    }

    /// Counts a request, and describes it only if it will be kept.
    pub(super) fn record(&mut self, api: ApiKey, describe: impl FnOnce() -> LoggedRequest) {
        let journal = self.apis.entry(api).or_default();
        journal.count += 1;
        if self.capacity > 0 {
            if journal.latest.len() == self.capacity {
                journal.latest.pop_front();
            }
            journal.latest.push_back(describe());
        }
    }

    pub(crate) fn count(&self, api: ApiKey) -> u64 {
        self.apis.get(&api).map_or(0, |journal| journal.count)
    }

    pub(crate) fn requests(&self, api: ApiKey) -> impl Iterator<Item = &LoggedRequest> {
        self.apis.get(&api).into_iter().flat_map(|journal| &journal.latest)
    }
}
