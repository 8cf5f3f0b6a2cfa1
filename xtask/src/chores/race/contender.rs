//! Who races, and in which workloads.

use std::path::PathBuf;

use xtask::lab::Rival;

use super::log::{Log, Site};
use super::workload::{Field, Way, Workload};

pub(super) const BARE: &str = "bare";
pub(super) const SOCKET: &str = "socket";

#[derive(Debug, Clone)]
pub(super) enum Contender {
    Klamm(Klamm),
    /// A rival, or the bare loop.
    Peer(Rival),
    /// The bare loop, told only to receive.
    Socket,
}

#[derive(Debug, Clone)]
pub(super) struct Klamm {
    pub(super) label: String,
    pub(super) binary: PathBuf,
    pub(super) flags: Vec<String>,
}

impl Contender {
    pub(super) fn label(&self) -> &str {
        match self {
            Self::Klamm(klamm) => &klamm.label,
            Self::Peer(rival) => rival.name(),
            Self::Socket => SOCKET,
        }
    }

    /// Those of `all` that take part in `workload`.
    pub(super) fn field(all: &[Self], workload: &Workload) -> Vec<Self> {
        let entrants = all.iter().filter(|it| it.is_invited(workload) && it.is_able(workload));
        let with_variants = |contender: &Self| match contender {
            Self::Klamm(klamm) if workload.field == Field::Workers => {
                vec![contender.clone(), klamm.with_workers(1), klamm.with_workers(2)]
            }
            _ => vec![contender.clone()],
        };
        entrants.flat_map(with_variants).collect()
    }

    /// The topic that it reads in `workload`.
    pub(super) fn log(&self, workload: &Workload) -> Log {
        use Rival::{Krafka, Librdkafka, Rdkafka, Sarama};
        let is_slow = matches!(self, Self::Peer(Krafka | Librdkafka | Rdkafka | Sarama));
        if is_slow && workload.spares_the_slow { workload.log.quarter() } else { workload.log }
    }

    /// More fields for a peer's jobs. The exceptions are where a rival's usual settings are not its best.
    pub(super) fn fields(&self, workload: &Workload) -> &'static str {
        match (self, workload.name) {
            (Self::Socket, _) => "decode=false",
            (Self::Peer(Rival::Franz), "unbatched") => "pools=false",
            (Self::Peer(Rival::Krafka), "zstd") => "fetch.bytes=65536",
            _ => "",
        }
    }

    fn is_invited(&self, workload: &Workload) -> bool {
        matches!(
            (workload.field, self),
            (Field::All, _)
                | (_, Self::Klamm(_))
                | (Field::BareAndSarama, Self::Peer(Rival::Bare | Rival::Sarama))
                | (Field::BareAndBarnabas, Self::Peer(Rival::Bare | Rival::Barnabas))
                | (Field::Bare, Self::Peer(Rival::Bare))
        )
    }

    fn is_able(&self, workload: &Workload) -> bool {
        use Rival::{Bare, Barnabas, Java, Kacrab, Krafka};
        match self {
            Self::Peer(Bare) | Self::Socket => {
                !matches!(workload.way, Way::Tls | Way::Committed | Way::Group)
            }
            Self::Peer(Barnabas | Java | Kacrab | Krafka) => workload.log.site != Site::Legacy,
            _ => true,
        }
    }
}

impl Klamm {
    fn with_workers(&self, count: u32) -> Contender {
        let mut klamm = self.clone();
        klamm.label += &format!(" --workers {count}");
        klamm.flags.push(format!("--workers={count}"));
        Contender::Klamm(klamm)
    }
}
