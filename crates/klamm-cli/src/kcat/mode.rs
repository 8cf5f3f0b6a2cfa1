//! kcat's five modes.

use super::getopt::Line;
use crate::exit::Usage;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Consume,
    Group,
    Produce,
    List,
    Query,
}

impl Mode {
    /// The mode that the flags name, if any.
    pub(super) fn given(line: &Line) -> Result<Option<Self>, Usage> {
        let mut given = line.flags().filter_map(|flag| Some((flag, Self::of(flag)?)));
        let Some((flag, mode)) = given.next() else { return Ok(None) };
        match given.find(|(_, other)| *other != mode) {
            Some((other, _)) => {
                Err(Usage(format!("-{flag} and -{other} are modes; give only one")))
            }
            None => Ok(Some(mode)),
        }
    }

    fn of(flag: char) -> Option<Self> {
        Some(match flag {
            'C' => Self::Consume,
            'G' => Self::Group,
            'P' => Self::Produce,
            'L' => Self::List,
            'Q' => Self::Query,
            _ => return None,
        })
    }

    /// The native command.
    pub(super) fn command(self) -> &'static str {
        match self {
            Self::Consume | Self::Group => "consume",
            Self::Produce => "produce",
            Self::List => "metadata",
            Self::Query => "offsets",
        }
    }

    /// Where librdkafka's defaults make it behave unlike klamm, apart from `check.crcs`.
    pub(super) fn defaults(self) -> &'static [&'static str] {
        match self {
            Self::Produce => &[
                "partitioner=consistent_random",
                "enable.idempotence=false",
                "delivery.timeout.ms=300000",
            ],
            _ => &[
                "isolation.level=read_committed",
                "partition.assignment.strategy=range,roundrobin",
            ],
        }
    }
}
