//! The properties of reading from a disk or a store.

use super::Action::Consumer;
use super::Row;
use crate::properties::entry::Entry;
use crate::properties::field::{Words, field};
use crate::{ArchiveMode, Layout};

#[rustfmt::skip]
pub(super) const ARCHIVES: &[Row] = &[
    Row::new("archive.mode", Consumer(field!(archive.mode, Entry::word)))
        .default("archive-first")
        .about("Where to read, given both an archive and brokers: `archive-first`, `broker-first`, \
                `archive-only` or `broker-only`. Only klamm has the names in this section"),
    Row::new("archive.layout", Consumer(field!(archive.layout, Entry::word)))
        .default("detect")
        .about("How the store names its segments: `pinterest`, `kip405` or `aiven`"),
    Row::new("archive.max.requests", Consumer(field!(archive.max_requests, |e| e.count(1..=4096))))
        .default("8")
        .about("How many requests, and so connections, all partitions may have going together"),
    Row::new("archive.compacted", Consumer(field!(archive.compacted, Entry::flag)))
        .default("false")
        .about("With `true`, offsets that are missing between two segments are no error"),
    Row::new("archive.poll.interval.ms",
        Consumer(field!(archive.poll_interval, |e| e.millis(1))))
        .default("1000")
        .about("How soon a partition at the archive's end lists its segments again, if it has no \
                broker to go to"),
    Row::new("archive.check.topic.id",
        Consumer(field!(archive.checks_topic_ids, Entry::flag)))
        .default("true")
        .about("Whether an archived topic must have the id of the brokers' topic of that name"),
];

impl Words for ArchiveMode {
    const WORDS: &[(&str, Self)] = &[
        ("archive-first", Self::ArchiveFirst),
        ("broker-first", Self::BrokerFirst),
        ("archive-only", Self::ArchiveOnly),
        ("broker-only", Self::BrokerOnly),
    ];
}

impl Words for Option<Layout> {
    const WORDS: &[(&str, Self)] = &[
        ("detect", None),
        ("pinterest", Some(Layout::Pinterest)),
        ("kip405", Some(Layout::Kip405)),
        ("aiven", Some(Layout::Aiven)),
    ];
}
