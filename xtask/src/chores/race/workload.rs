//! What is read, how, and by whom.

use std::time::Duration;

use super::log::{Log, Site};

#[derive(Debug, Clone, Copy)]
pub(super) struct Workload {
    pub(super) name: &'static str,
    pub(super) log: Log,
    pub(super) way: Way,
    pub(super) field: Field,
    /// Whether the slow rivals read a topic of the same shape with a quarter of the records.
    pub(super) spares_the_slow: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Plain,
    Tls,
    Committed,
    Group,
    /// Through a proxy that adds [`ROUND_TRIP`]. All but klamm may be told how many bytes of each
    /// partition to ask for.
    Far {
        fetch_bytes: Option<u32>,
    },
    /// While the records are written, so many a second.
    Live {
        rate: u64,
    },
}

/// Who takes part, beside klamm.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    All,
    /// The one rival that is as fast from a distant broker.
    BareAndBarnabas,
    BareAndSarama,
    Bare,
    /// klamm itself, with one and two worker threads.
    Workers,
}

pub(super) const ROUND_TRIP: Duration = Duration::from_millis(20);

const PLAIN: Log = Log {
    name: "plain",
    site: Site::Main,
    records: 9_000_000,
    partitions: 6,
    value_bytes: 100,
    headers: 0,
    codec: "none",
    batch_bytes: 16_384,
    // So long that batches fill however slow the machine is.
    linger_ms: 10_000,
    transaction: 0,
};
const UNBATCHED: Log =
    Log { name: "unbatched", records: 1_200_000, batch_bytes: 0, linger_ms: 0, ..PLAIN };
const WIDE: Log = Log { name: "wide", records: 6_000_000, partitions: 600, ..PLAIN };
const LEGACY: Log = Log { name: "legacy", site: Site::Legacy, ..compressed("snappy") };
const ABORTS: Log = Log { name: "aborts", records: 4_800_000, transaction: 6000, ..PLAIN };
const BASE: Log = Log { name: "base", site: Site::Scale, ..PLAIN.quarter() };

/// The ten that the chart shows.
pub(super) const MAIN: [Workload; 10] = [
    read(PLAIN),
    Workload {
        spares_the_slow: false,
        ..read(Log { name: "large", records: 1_200_000, value_bytes: 1000, ..PLAIN })
    },
    read(Log { name: "headers", records: 3_000_000, headers: 4, ..PLAIN }),
    read(UNBATCHED),
    // With fewer records, starting on each partition would weigh more.
    Workload { spares_the_slow: false, ..read(WIDE) },
    read(compressed("lz4")),
    read(compressed("snappy")),
    read(compressed("zstd")),
    read(compressed("gzip")),
    read(LEGACY),
];

pub(super) const MORE: [Workload; 12] = [
    whole("tls", PLAIN.quarter(), Way::Tls, Field::All),
    Workload { way: Way::Committed, ..read(ABORTS) },
    Workload { name: "group", way: Way::Group, ..read(PLAIN) },
    whole("far", PLAIN.quarter(), Way::Far { fetch_bytes: None }, Field::All),
    whole("far-8m", PLAIN.quarter(), Way::Far { fetch_bytes: Some(8 << 20) }, Field::All),
    whole("far-long", PLAIN, Way::Far { fetch_bytes: None }, Field::BareAndBarnabas),
    whole("workers", compressed("zstd"), Way::Plain, Field::Workers),
    whole("base", BASE, Way::Plain, Field::Bare),
    whole("long", Log { records: 10 * BASE.records, ..BASE }, Way::Plain, Field::Bare),
    whole("widest", Log { site: Site::Scale, partitions: 6000, ..WIDE }, Way::Plain, Field::Bare),
    whole(
        "trickle",
        Log { records: 2400, linger_ms: 0, ..PLAIN },
        Way::Live { rate: 1000 },
        Field::All,
    ),
    whole(
        "legacy-live",
        Log { records: 900_000, linger_ms: 10, ..LEGACY },
        Way::Live { rate: 100_000 },
        Field::BareAndSarama,
    ),
];

const fn compressed(codec: &'static str) -> Log {
    Log { name: codec, records: 4_800_000, codec, ..PLAIN }
}

const fn read(log: Log) -> Workload {
    Workload { spares_the_slow: true, ..whole(log.name, log, Way::Plain, Field::All) }
}

const fn whole(name: &'static str, log: Log, way: Way, field: Field) -> Workload {
    Workload { name, log, way, field, spares_the_slow: false }
}

pub(super) fn all() -> impl Iterator<Item = Workload> {
    MAIN.into_iter().chain(MORE)
}

impl Workload {
    /// A live workload then lasts this long. Each partition still gets as many records as the others.
    pub(super) fn lasting(mut self, seconds: u64) -> Self {
        if let Way::Live { rate } = self.way {
            self.log.records = (rate * seconds).next_multiple_of(self.log.partitions.into());
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn partitions_get_equal_shares() {
        for Workload { name, log, spares_the_slow, .. } in all() {
            let least = if spares_the_slow { log.quarter() } else { log };
            assert_eq!(least.records % u64::from(log.partitions), 0, "{name}");
        }
    }
}
