//! The simulated clock, and the record of what has happened.

use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::time::{Duration, Instant, SystemTime};

/// How often each kind of thing happened.
pub type Counts = BTreeMap<&'static str, u64>;

pub(crate) struct Journal {
    pub(crate) now: Instant,
    pub(crate) counts: Counts,
    pub(crate) prints: bool,
    began: Instant,
}

/// Counts something of a kind. The details are worked out only for a trace.
macro_rules! note {
    ($journal:expr, $kind:expr, $($details:tt)*) => {{
        *$journal.counts.entry($kind).or_default() += 1;
        $crate::journal::trace!($journal, $kind, $($details)*)
    }};
}

/// As `note`, for what is too common to be worth counting.
macro_rules! trace {
    ($journal:expr, $kind:expr, $($details:tt)*) => {
        if $journal.prints {
            $journal.print($kind, format_args!($($details)*));
        }
    };
}
pub(crate) use {note, trace};

impl Journal {
    pub(crate) fn new(prints: bool) -> Self {
        let began = Instant::now();
        Self { now: began, counts: Counts::new(), prints, began }
    }

    /// The wall clock, which starts a day after the Unix epoch.
    pub(crate) fn wall(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.timestamp() as u64)
    }

    pub(crate) fn timestamp(&self) -> i64 {
        86_400_000 + (self.now - self.began).as_millis() as i64
    }

    pub(crate) fn print(&self, kind: &str, details: Arguments<'_>) {
        println!("{:9.4} {kind}: {details}", (self.now - self.began).as_secs_f64());
    }
}
