//! kcat's five modes.

use super::getopt::Line;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Consume,
    Group,
    Produce,
    List,
    Query,
}

impl Mode {
    /// The mode that the flags name, if any. As in kcat, the last one counts.
    pub(super) fn given(line: &Line) -> Option<Self> {
        line.flags().rev().find_map(Self::of)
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
