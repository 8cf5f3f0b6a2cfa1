//! The builder's methods for reading segments from a disk or a store.

use std::time::Duration;

use super::ConsumerBuilder;
use crate::{Archive, ArchiveMode, Layout};

/// Archives.
impl ConsumerBuilder {
    /// Reads old records from here, and then goes on at the brokers without a gap or a repeat.
    ///
    /// Reading still starts at the end by default, so give a [`Start`](crate::Start) or
    /// [`ResetPolicy::Earliest`](crate::ResetPolicy::Earliest).
    pub fn archive(mut self, archive: Archive) -> Self {
        self.archive.archive = Some(archive);
        self
    }

    /// Where the records are read, given both an archive and brokers (`archive.mode`). By default
    /// the archive goes first.
    pub fn archive_mode(mut self, mode: ArchiveMode) -> Self {
        self.archive.mode = mode;
        self
    }

    /// Whether any records are to come from brokers: some are given, and the mode does not rule them out.
    pub fn reads_from_brokers(&self) -> bool {
        self.archive.mode != ArchiveMode::ArchiveOnly
            && !self.bootstrap.as_ref().is_ok_and(Vec::is_empty)
    }

    /// Reads the archive in this layout (`archive.layout`). By default the layout is detected.
    pub fn archive_layout(mut self, layout: Layout) -> Self {
        self.archive.layout = Some(layout);
        self
    }

    /// How many requests to a store, or reads of a cold disk, all partitions may have going together
    /// (`archive.max.requests`). The default is 8.
    pub fn archive_max_requests(mut self, requests: usize) -> Self {
        self.archive.max_requests = requests;
        self
    }

    /// Declares the topics compacted, so that offsets missing between two segments are no error
    /// (`archive.compacted`).
    pub fn archive_compacted(mut self, compacted: bool) -> Self {
        self.archive.compacted = compacted;
        self
    }

    /// How soon a partition that is at the archive's end and has no broker to go to looks again
    /// (`archive.poll.interval.ms`). Each look lists its segments. The default is 1 s.
    pub fn archive_poll_interval(mut self, interval: Duration) -> Self {
        self.archive.poll_interval = interval;
        self
    }

    /// Whether an archived topic must have the id of the brokers' topic of that name
    /// (`archive.check.topic.id`). By default it must, where both have one.
    pub fn archive_check_topic_id(mut self, check: bool) -> Self {
        self.archive.checks_topic_ids = check;
        self
    }
}
