//! The clients that can be members, behind one face.

mod java;
mod kcat;

use crate::broker;
use crate::kit::fact::Fact;
use crate::kit::history::{History, Name, Parser};
use crate::kit::member::Member;
use crate::kit::process::Process;
use crate::kit::protocol::Protocol;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Client {
    Klamm,
    Java,
    Kcat,
}

pub(crate) enum Running {
    Here(Member),
    Apart(Process),
}

impl Client {
    /// The member's name in the history, and its client id.
    pub(crate) fn name(self) -> Name {
        match self {
            Self::Klamm => "klamm",
            Self::Java => "java",
            Self::Kcat => "kcat",
        }
    }

    pub(crate) fn join(
        self,
        history: &History,
        group: &str,
        protocol: Protocol,
        topics: &[String],
    ) -> Running {
        let settings = [
            format!("bootstrap.servers={}", broker::address()),
            format!("group.id={group}"),
            format!("client.id={}", self.name()),
            "auto.offset.reset=earliest".to_owned(),
            "auto.commit.interval.ms=200".to_owned(),
        ];
        let (mut command, parse): (_, Parser) = match self {
            Self::Klamm => {
                let builder = broker::consumer(group, protocol).subscribe(topics);
                return Running::Here(Member::start(history, self.name(), builder));
            }
            Self::Java => (java::command(protocol, topics, &settings), Fact::parse),
            Self::Kcat => (kcat::command(group, protocol, topics, &settings), kcat::parse),
        };
        Running::Apart(Process::start(history, self.name(), &mut command, parse))
    }
}

impl Running {
    pub(crate) async fn close(self) {
        match self {
            Self::Here(member) => member.close().await,
            Self::Apart(process) => process.close().await,
        }
    }
}
