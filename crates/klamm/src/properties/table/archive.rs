//! The properties of reading from a disk or a store.

use super::Action::Set;
use super::Row;
use crate::ArchiveMode::{ArchiveFirst, ArchiveOnly, BrokerFirst, BrokerOnly};
use crate::Layout::{Aiven, LocalTiered, Pinterest};

// In the closures, `b` is the builder and `e` is the entry.
#[rustfmt::skip]
pub(super) const ARCHIVES: &[Row] = &[
    Row::new("archive.mode", Set(|b, e| {
        let modes = [("archive-first", ArchiveFirst), ("broker-first", BrokerFirst),
            ("archive-only", ArchiveOnly), ("broker-only", BrokerOnly)];
        e.choice(&modes).map(|mode| b.archive.mode = mode)
    }))
        .default("archive-first")
        .about("Where to read, given both an archive and brokers: `archive-first`, `broker-first`, \
                `archive-only` or `broker-only`. Only klamm has the names in this section"),
    Row::new("archive.layout", Set(|b, e| {
        let layouts = [("detect", None), ("pinterest", Some(Pinterest)),
            ("kip405", Some(LocalTiered)), ("aiven", Some(Aiven))];
        e.choice(&layouts).map(|layout| b.archive.layout = layout)
    }))
        .default("detect")
        .about("How the store names its segments: `pinterest`, `kip405` or `aiven`"),
    Row::new("archive.max.requests", Set(|b, e| {
        let count = e.text().parse().ok().filter(|count| (1..=4096).contains(count));
        count.map(|count| b.archive.max_requests = count)
            .ok_or_else(|| e.bad_value("a number from 1 to 4096"))
    }))
        .default("8")
        .about("How many requests, and so connections, all partitions may have going together"),
    Row::new("archive.compacted", Set(|b, e| e.flag().map(|it| b.archive.compacted = it)))
        .default("false")
        .about("With `true`, offsets that are missing between two segments are no error"),
    Row::new("archive.poll.interval.ms",
        Set(|b, e| e.millis(1).map(|time| b.archive.poll_interval = time)))
        .default("1000")
        .about("How soon a partition at the archive's end lists its segments again, if it has no \
                broker to go to"),
    Row::new("archive.check.topic.id",
        Set(|b, e| e.flag().map(|check| b.archive.checks_topic_ids = check)))
        .default("true")
        .about("Whether an archived topic must have the id of the brokers' topic of that name"),
];
