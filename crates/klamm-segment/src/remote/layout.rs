//! The known ways to name segments in a store.

use std::fmt;
use std::str::FromStr;

use crate::{Error, ErrorKind};

/// How an uploader names and stores segments. It parses from the name that it prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// `pinterest`: Pinterest's uploader, `[<hash>/]<cluster>/<topic>-<partition>/<base>.log`.
    Pinterest,
    /// `kip405`: Kafka's `LocalTieredStorage`, `<topic>-<partition>-<id>/<base>-<id>.log`.
    Kip405,
    /// `aiven`: Aiven's plugin, `<key prefix><topic>-<id>/<partition>/<base>-<id>.log`.
    Aiven,
}

impl Layout {
    pub(super) const ALL: [Self; 3] = [Self::Pinterest, Self::Kip405, Self::Aiven];

    /// Whether brokers upload it (KIP-405). Then it is never compacted, and a segment without a
    /// transaction index has nothing aborted.
    pub(crate) fn is_broker_upload(self) -> bool {
        match self {
            Self::Pinterest => false,
            Self::Kip405 | Self::Aiven => true,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Pinterest => "pinterest",
            Self::Kip405 => "kip405",
            Self::Aiven => "aiven",
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|layout| name.eq_ignore_ascii_case(layout.name()));
        known.ok_or_else(|| {
            let message = format!("{name:?} is not a layout: use pinterest, kip405 or aiven");
            Error::new(ErrorKind::Settings, message)
        })
    }
}
