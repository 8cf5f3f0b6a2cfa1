//! Subscribing and committing from anywhere.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::driver::Shared;
use crate::machine::Machine;
use crate::{Commit, Committed, Error, Subscription, TopicPartition};

/// A handle to a [`Member`](crate::Member). It is cheap to clone and does not keep the member alive.
///
/// Its async methods retry passing faults for `request.timeout.ms`, and are served in the order in
/// which they are first polled. A commit that is cancelled may still be stored.
#[derive(Clone)]
pub struct Group(pub(crate) Arc<Shared>);

impl Group {
    /// Replaces the subscription. With an empty one, the member hands its partitions over and leaves.
    pub fn subscribe(
        &self,
        topics: impl IntoIterator<Item = impl Into<Subscription>>,
    ) -> Result<(), Error> {
        let topics = topics.into_iter().map(Into::into).collect();
        self.0.with(|machine, now| machine.subscribe(topics, now))
    }

    /// Commits what is marked as done, now.
    pub async fn commit(&self) -> Result<(), Error> {
        let reply = self.0.with(Machine::commit_marks);
        reply.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    /// Commits these offsets. With a subscription, the member must own their partitions. After an
    /// error, some of them may have been stored.
    pub async fn commit_offsets(
        &self,
        commits: impl IntoIterator<Item = Commit>,
    ) -> Result<(), Error> {
        let commits = commits.into_iter().collect();
        let reply = self.0.with(|machine, now| machine.commit_offsets(commits, now));
        reply.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    /// Everything that the group has committed, as the coordinator has it.
    pub async fn committed(&self) -> Result<BTreeMap<TopicPartition, Committed>, Error> {
        let reply = self.0.with(Machine::read_committed);
        reply.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    /// Whether the group decides the source's partitions: there is a subscription, or the member has
    /// not finished leaving.
    pub fn is_subscribed(&self) -> bool {
        self.0.with(|machine, _| !machine.is_standalone())
    }

    /// Whether the source's partitions are in flux, or none though some are wanted. Its having
    /// nothing more to deliver is then no end.
    pub fn awaits_partitions(&self) -> bool {
        self.0.with(|machine, _| machine.awaits_partitions())
    }

    /// Tells the member that the source has taken a mark, which a revocation may be waiting for.
    pub fn notify_marked(&self) {
        self.0.with(|machine, _| machine.handle_mark());
    }

    /// Tells a member without a subscription that the source has new partitions to commit for.
    pub fn notify_assigned(&self) {
        self.0.with(Machine::input);
    }

    /// Gives up the partitions now if the session has run out. Call it before delivering records
    /// other than after a poll of the member: a process that was suspended wakes in no set order.
    pub fn check_session(&self) {
        self.0.with(Machine::check_session);
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group").finish_non_exhaustive()
    }
}
