//! The member that the application holds.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use klamm_cluster::Cluster;
use tokio::task::JoinHandle;
use tokio::time;

use crate::driver::{self, Shared, now};
use crate::machine::Machine;
use crate::{Error, Event, Group, Settings, Source};

/// One member of a group. A task of its own sends its heartbeats and commits, however busy the
/// application is, and tells a [`Source`] which partitions to deliver.
///
/// Dropping it never blocks. It then neither commits nor leaves, so the group waits for its session
/// to run out.
#[derive(Debug)]
pub struct Member {
    group: Group,
    task: JoinHandle<()>,
}

impl Member {
    /// A member with no subscription. Until it has one, it only commits for the source's partitions.
    ///
    /// # Panics
    /// Panics outside a tokio runtime.
    pub fn new(cluster: Cluster, settings: Settings, source: impl Source) -> Result<Self, Error> {
        settings.check()?;
        let seed = fastrand::u64(..);
        let machine = Machine::new(settings, cluster.settings(), Box::new(source), now(), seed);
        let shared = Arc::new(Shared::new(machine));
        Ok(Self { task: tokio::spawn(driver::run(shared.clone(), cluster)), group: Group(shared) })
    }

    /// The handle that subscribes and commits. Clone it to use it from other tasks.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The next event. It can be called again after an error.
    ///
    /// Waiting here shows that the application is alive, and coming back shows that it has dealt with
    /// the events before. Cancel safe.
    pub async fn next_event(&mut self) -> Result<Event, Error> {
        poll_fn(|cx| self.poll_event(cx)).await
    }

    /// Polls for what [`next_event`](Self::next_event) returns. With no event, it does not allocate.
    pub fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Result<Event, Error>> {
        self.group.0.poll_event(cx)
    }

    /// Halts every partition, commits what is marked by now, and leaves the group, all within
    /// `timeout`. It fails if that commit does.
    ///
    /// Cancel safe: cancelling it is the same as dropping the member.
    pub async fn close(mut self, timeout: Duration) -> Result<(), Error> {
        self.group.0.with(Machine::close);
        if time::timeout(timeout, &mut self.task).await.is_err() {
            tracing::warn!("closing before the group's coordinator has answered");
        }
        self.group.0.with(|machine, _| machine.close_outcome())
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.group.0.with(|machine, _| machine.end());
        self.task.abort();
    }
}
