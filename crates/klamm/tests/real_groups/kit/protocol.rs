//! The ways in which a group can share partitions out.

use std::time::Duration;

use klamm::{Assignor, Consumer, ConsumerBuilder, GroupProtocol, ResetPolicy};

/// Long enough for a busy machine, and for a coordinator to fail over.
pub(crate) const SESSION: Duration = Duration::from_secs(40);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Range,
    RoundRobin,
    CooperativeSticky,
    Kip848,
}

impl Protocol {
    /// The value of `partition.assignment.strategy`, or else of `group.protocol`.
    pub(crate) fn name(self) -> &'static str {
        self.assignor().map_or("consumer", Assignor::name)
    }

    pub(crate) fn is_cooperative(self) -> bool {
        matches!(self, Self::CooperativeSticky | Self::Kip848)
    }

    /// It never commits in the background, so a hand-over rests on the last commit alone.
    pub(crate) fn consumer(self, bootstrap: &str, group: &str) -> ConsumerBuilder {
        let builder = Consumer::builder(bootstrap)
            .group(group)
            .reset_policy(ResetPolicy::Earliest)
            .first_contact_timeout(Duration::from_secs(60))
            .fetch_max_wait(Duration::from_millis(100))
            .session_timeout(SESSION)
            .heartbeat_interval(Duration::from_millis(200))
            .commit_interval(Duration::from_secs(3600));
        match self.assignor() {
            Some(assignor) => builder.assignors([assignor]),
            None => builder.group_protocol(GroupProtocol::Consumer),
        }
    }

    fn assignor(self) -> Option<Assignor> {
        match self {
            Self::Range => Some(Assignor::Range),
            Self::RoundRobin => Some(Assignor::RoundRobin),
            Self::CooperativeSticky => Some(Assignor::CooperativeSticky),
            Self::Kip848 => None,
        }
    }
}
