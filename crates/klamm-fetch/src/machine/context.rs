//! What every part of the machine needs: settings, counters, and ways to ask for attention.

use std::fmt::Arguments;
use std::time::{Duration, Instant, SystemTime};

use klamm_chunk::Decoder;
use klamm_cluster::Backoff;
use klamm_cluster::shared::RetryLog;
use klamm_cluster::shared::later;

use super::Sleeper;
use crate::feed::Preference;
use crate::{ResetPolicy, Settings, Start};

#[derive(Debug)]
pub(super) struct Context {
    pub(super) settings: Settings,
    pub(super) retry_backoff: Backoff,
    pub(super) reconnect_backoff: Backoff,
    pub(super) metadata_max_age: Duration,
    pub(super) request_timeout: Duration,
    pub(super) max_frame_bytes: usize,
    pub(super) decoder: Decoder,
    pub(super) counters: Counters,
    /// Whether the links no longer match where partitions are fetched from.
    pub(super) routes_changed: bool,
    pub(super) supervisor: Sleeper,
    /// Whether something has called for metadata since the last request for it began.
    pub(super) metadata_wanted: bool,
    pub(super) refresher: Sleeper,
    /// Whether partitions have feeds, and if they have brokers too, which goes first.
    pub(super) feeds: Option<Option<Preference>>,
    pub(super) feed_spawner: Sleeper,
    pub(super) clock: (Instant, SystemTime),
    partition_log: RetryLog,
    random: fastrand::Rng,
    serial: u64,
}

#[derive(Debug, Default)]
pub(super) struct Counters {
    pub(super) records: u64,
    pub(super) bytes: u64,
    pub(super) fetches: u64,
    pub(super) retries: u64,
    pub(super) errors: u64,
}

impl Context {
    pub(super) fn new(
        settings: Settings,
        cluster: &klamm_cluster::Settings,
        decoder: Decoder,
        clock: (Instant, SystemTime),
        seed: u64,
    ) -> Self {
        Self {
            settings,
            retry_backoff: cluster.retry_backoff,
            reconnect_backoff: cluster.reconnect_backoff,
            metadata_max_age: cluster.metadata_max_age,
            request_timeout: cluster.request_timeout,
            max_frame_bytes: cluster.max_frame_bytes,
            decoder,
            counters: Counters::default(),
            routes_changed: false,
            supervisor: Sleeper::default(),
            metadata_wanted: false,
            refresher: Sleeper::default(),
            feeds: None,
            feed_spawner: Sleeper::default(),
            clock,
            partition_log: RetryLog::default(),
            random: fastrand::Rng::with_seed(seed),
            serial: 0,
        }
    }

    /// A number that this fetcher has not used before.
    pub(super) fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// When to try again after one more failure.
    pub(super) fn retry_at(
        &mut self,
        backoff: Backoff,
        failures: &mut u32,
        now: Instant,
    ) -> Instant {
        let delay = backoff.delay(*failures, self.random.u32(..));
        *failures = failures.saturating_add(1);
        later(now, delay)
    }

    pub(super) fn reroute(&mut self) {
        self.routes_changed = true;
        self.supervisor.wake();
    }

    pub(super) fn want_metadata(&mut self) {
        self.metadata_wanted = true;
        self.refresher.wake();
    }

    /// Counts a fault of one partition, and logs it unless there have been many.
    pub(super) fn note_retry(&mut self, now: Instant, fault: Arguments<'_>) {
        self.counters.retries += 1;
        self.partition_log.warn(now, fault);
    }

    /// Where the reset policy goes, unless it is to fail.
    pub(super) fn reset_start(&self, now: Instant) -> Option<Start> {
        match self.settings.reset_policy {
            ResetPolicy::Earliest => Some(Start::Beginning),
            ResetPolicy::Latest => Some(Start::End),
            ResetPolicy::ByDuration(age) => {
                let (instant, wall) = self.clock;
                let wall = wall.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
                let time = (wall + now.saturating_duration_since(instant)).saturating_sub(age);
                Some(Start::Timestamp(time.as_millis().try_into().unwrap_or(i64::MAX)))
            }
            ResetPolicy::Fail => None,
        }
    }
}
