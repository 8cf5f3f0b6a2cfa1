//! The Kafka releases that klamm is tested against.

use std::fmt;
use std::str::FromStr;

/// A line of Kafka releases. It parses from its short name (`4.3`) or its release (`4.3.2`).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Version {
    /// The newest.
    #[default]
    V4_3,
    /// The last before 4.0 dropped the old request versions.
    V3_9,
    /// The oldest that klamm speaks to. It needs ZooKeeper and Java 8.
    V0_10_2,
}

impl Version {
    /// Every version, newest first.
    pub const ALL: [Self; 3] = [Self::V4_3, Self::V3_9, Self::V0_10_2];

    /// The exact release that is run.
    pub fn release(self) -> &'static str {
        match self {
            Self::V4_3 => "4.3.2",
            Self::V3_9 => "3.9.2",
            Self::V0_10_2 => "0.10.2.2",
        }
    }

    /// The port that `cargo xtask kafka up` takes unless told otherwise.
    pub fn default_port(self) -> u16 {
        match self {
            Self::V4_3 => 19492,
            Self::V3_9 => 19392,
            Self::V0_10_2 => 19292,
        }
    }

    /// Whether it is older than record batches and KRaft.
    pub fn is_legacy(self) -> bool {
        self == Self::V0_10_2
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V4_3 => "4.3",
            Self::V3_9 => "3.9",
            Self::V0_10_2 => "0.10.2",
        })
    }
}

impl FromStr for Version {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        let known = Self::ALL.into_iter().find(|v| name == v.to_string() || name == v.release());
        known.ok_or_else(|| anyhow::anyhow!("the Kafka versions are 4.3, 3.9 and 0.10.2"))
    }
}
