//! The simulated clock, and the record of what has happened.

use std::collections::BTreeSet;
use std::fmt::Arguments;
use std::time::{Duration, Instant, SystemTime};

pub(super) struct Journal {
    pub(super) now: Instant,
    pub(super) kinds: BTreeSet<&'static str>,
    began: Instant,
    prints: bool,
}

/// Notes that something of a kind happened. The details are worked out only for a trace.
macro_rules! note {
    ($journal:expr, $kind:expr, $($details:tt)*) => {
        if $journal.count($kind) {
            $journal.print($kind, format_args!($($details)*));
        }
    };
}
pub(super) use note;

impl Journal {
    pub(super) fn new(prints: bool) -> Self {
        let began = Instant::now();
        Self { now: began, kinds: BTreeSet::new(), began, prints }
    }

    /// The wall clock, which starts a day after the Unix epoch.
    pub(super) fn wall(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.timestamp() as u64)
    }

    pub(super) fn timestamp(&self) -> i64 {
        86_400_000 + (self.now - self.began).as_millis() as i64
    }

    /// Returns whether to print it too.
    pub(super) fn count(&mut self, kind: &'static str) -> bool {
        self.kinds.insert(kind);
        self.prints
    }

    pub(super) fn print(&self, kind: &str, details: Arguments<'_>) {
        println!("{:9.4} {kind}: {details}", (self.now - self.began).as_secs_f64());
    }
}
