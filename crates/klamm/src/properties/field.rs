//! How a row of the table reads and writes its setting.

use std::time::Duration;

use super::entry::Entry;
use crate::{Acks, Assignor, Codec, Error, GroupProtocol, IsolationLevel, Partitioner, Profile};

/// One setting in a `T`.
pub(super) struct Field<T> {
    pub(super) set: fn(&mut T, &Entry) -> Result<(), Error>,
    pub(super) get: fn(&T) -> Option<String>,
}

// Deriving these would ask them of `T` too.
impl<T> Copy for Field<T> {}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The [`Field`] at a path such as `fetch.rack`, whose value `$read` takes from an entry.
macro_rules! field {
    ($($path:ident).+, $read:expr) => {
        crate::properties::field::Field {
            set: |it, entry| entry.read($read).map(|value| it.$($path).+ = value),
            get: |it| crate::properties::field::Value::text(&it.$($path).+),
        }
    };
}

pub(super) use field;

impl Entry {
    /// Tells the compiler the argument type of a closure in `field!`.
    pub(super) fn read<T>(&self, read: fn(&Self) -> Result<T, Error>) -> Result<T, Error> {
        read(self)
    }
}

/// A setting's value.
pub(super) trait Value {
    /// As a property would give it, or `None` if it is not set.
    fn text(&self) -> Option<String>;
}

macro_rules! displayed {
    ($($type:ty),+) => {$(
        impl Value for $type {
            fn text(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )+};
}

displayed!(bool, u32, usize, String);

impl Value for Option<String> {
    fn text(&self) -> Option<String> {
        self.clone()
    }
}

impl Value for Option<usize> {
    fn text(&self) -> Option<String> {
        self.map(|size| size.to_string())
    }
}

/// A socket's buffer, which the OS sizes unless it is set.
impl Value for Option<u32> {
    fn text(&self) -> Option<String> {
        Some(self.map_or(-1, i64::from).to_string())
    }
}

impl Value for Duration {
    fn text(&self) -> Option<String> {
        let millis = self.as_micros() as f64 / 1000.0;
        Some(match u64::try_from(self.as_millis()) {
            Ok(whole) if self.subsec_micros().is_multiple_of(1000) => whole.to_string(),
            Ok(_) => millis.to_string(),
            Err(_) => u64::MAX.to_string(),
        })
    }
}

impl Value for Vec<Assignor> {
    fn text(&self) -> Option<String> {
        Some(self.iter().map(|assignor| assignor.name()).collect::<Vec<_>>().join(","))
    }
}

/// A value that is one of some words.
pub(super) trait Words: Copy + PartialEq + 'static {
    /// A value's first word is the one that is shown.
    const WORDS: &[(&str, Self)];
}

impl<T: Words> Value for T {
    fn text(&self) -> Option<String> {
        T::WORDS.iter().find(|(_, value)| value == self).map(|(word, _)| (*word).to_owned())
    }
}

impl Words for Acks {
    const WORDS: &[(&str, Self)] =
        &[("all", Self::All), ("-1", Self::All), ("1", Self::Leader), ("0", Self::None)];
}

impl Words for Codec {
    const WORDS: &[(&str, Self)] = &[
        ("none", Self::None),
        ("gzip", Self::Gzip),
        ("snappy", Self::Snappy),
        ("lz4", Self::Lz4),
        ("zstd", Self::Zstd),
    ];
}

impl Words for GroupProtocol {
    const WORDS: &[(&str, Self)] = &[("classic", Self::Classic), ("consumer", Self::Consumer)];
}

impl Words for IsolationLevel {
    const WORDS: &[(&str, Self)] =
        &[("read_uncommitted", Self::ReadUncommitted), ("read_committed", Self::ReadCommitted)];
}

impl Words for Partitioner {
    const WORDS: &[(&str, Self)] = &[
        ("murmur2_random", Self::Murmur2),
        ("consistent_random", Self::Crc32),
        ("random", Self::IgnoreKeys),
    ];
}

impl Words for Profile {
    const WORDS: &[(&str, Self)] = &[("throughput", Self::Throughput), ("latency", Self::Latency)];
}
