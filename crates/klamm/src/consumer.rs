//! The consumer that applications hold.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use klamm_fetch::FetchClient;
use klamm_group::{Group, Member};

use crate::archive::Feeding;
use crate::event::{Polled, only_chunks};
use crate::{
    Assignment, Chunk, Commit, Committed, ConsumerBuilder, Control, Error, ErrorKind, Event,
    Offset, PartitionStream, Position, Start, Stats, Stream, Subscription, TopicPartition,
};

/// Reads the partitions that its group or the application assigns, fetching ahead and inside one
/// memory budget.
///
/// Network, leader and coordinator faults are retried without limit and logged through `tracing`.
/// Dropping a consumer never blocks, and releases its tasks, sockets and buffers; but only
/// [`close`](Self::close) commits and leaves the group.
#[derive(Debug)]
pub struct Consumer {
    client: FetchClient,
    member: Option<Member>,
    feeding: Option<Feeding>,
    control: Control,
}

impl Consumer {
    /// Starts setting up a consumer. `bootstrap` is one or more `host:port`, separated by commas.
    ///
    /// A prefix such as `SSL://` turns on TLS with the system's roots.
    pub fn builder(bootstrap: impl AsRef<str>) -> ConsumerBuilder {
        ConsumerBuilder::new(bootstrap.as_ref())
    }

    /// Starts setting up a consumer that reads an archive and talks to no broker.
    ///
    /// As at a broker, reading starts at the end unless a [`Start`] or the reset policy says otherwise.
    #[cfg(feature = "archive")]
    pub fn archive_builder(archive: crate::Archive) -> ConsumerBuilder {
        let mut builder = ConsumerBuilder::new("").archive(archive);
        builder.bootstrap = Ok(Vec::new());
        builder
    }

    pub(crate) fn new(
        client: FetchClient,
        member: Option<Member>,
        feeding: Option<Feeding>,
    ) -> Self {
        let group = member.as_ref().map(|member| member.group().clone());
        Self {
            control: Control { fetch: client.control().clone(), group },
            client,
            member,
            feeding,
        }
    }

    /// The next records of any partition that has no stream of its own. They are checked and
    /// inflated here, on the caller's thread.
    ///
    /// It is `None` once every partition has reached its [`Stop`](crate::Stop), and so also when
    /// nothing is assigned; but a subscribed consumer that has no partition waits for one. It can be
    /// called again after an error, and after `None`.
    ///
    /// A position that is lost and reset is only logged here. To act on that, use
    /// [`next_event`](Self::next_event) or [`ResetPolicy::Fail`](crate::ResetPolicy::Fail).
    ///
    /// A subscribed consumer must be back here within `max.poll.interval.ms`, or it leaves its group
    /// until it is. Time spent waiting here does not count.
    ///
    /// Cancel safe: positions move only as records are returned, so a dropped call skips nothing.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        poll_fn(|cx| only_chunks(|| self.poll_event(cx))).await.transpose()
    }

    /// As [`next`](Self::next), with rebalances and other news among the records. Cancel safe.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Error> {
        poll_fn(|cx| self.poll_event(cx)).await.transpose()
    }

    /// Marks records as done, so that they are committed. See [`Control::mark_done`].
    pub fn mark_done(&self, position: Position) -> bool {
        self.control.mark_done(position)
    }

    /// Commits what is marked as done, now. See [`Control::commit`].
    pub async fn commit(&self) -> Result<(), Error> {
        self.control.commit().await
    }

    /// Commits these offsets, whatever is marked. See [`Control::commit_offsets`].
    pub async fn commit_offsets(
        &self,
        commits: impl IntoIterator<Item = Commit>,
    ) -> Result<(), Error> {
        self.control.commit_offsets(commits).await
    }

    /// Everything that the group has committed. See [`Control::committed`].
    pub async fn committed(&self) -> Result<BTreeMap<TopicPartition, Committed>, Error> {
        self.control.committed().await
    }

    /// Replaces the subscription. It needs a group, and no partitions that were assigned by hand.
    pub fn subscribe(
        &self,
        topics: impl IntoIterator<Item = impl Into<Subscription>>,
    ) -> Result<(), Error> {
        Ok(self.control.group()?.subscribe(topics)?)
    }

    /// Starts handing the partitions over and leaving the group. Polling on completes that, and then
    /// gives `None`.
    pub fn unsubscribe(&self) -> Result<(), Error> {
        self.subscribe(None::<Subscription>)
    }

    /// Adds topics or partitions to what is read. One that is assigned already starts anew.
    ///
    /// With a group, those without a start begin at their committed offsets and marks are committed,
    /// though the consumer does not join. Those with a start commit nothing before their first mark. The
    /// consumer must not be subscribed.
    ///
    /// It asks the cluster first, and fails if a topic or partition does not exist or no broker
    /// answers. Cancel safe: either all are assigned or none is.
    pub async fn assign(
        &self,
        assignments: impl IntoIterator<Item = impl Into<Assignment>>,
    ) -> Result<(), Error> {
        let mut assignments: Vec<Assignment> = assignments.into_iter().map(Into::into).collect();
        self.check_unsubscribed()?;
        if let Some(group) = &self.control.group {
            let committed = group.committed().await?;
            let stored = committed.iter().map(|(name, it)| (name.clone(), it.checkpoint()));
            for assignment in assignments.iter_mut().filter(|it| !it.has_start()) {
                *assignment = assignment.clone().resume_from(stored.clone());
            }
        }
        match self.feeding.as_ref().filter(|feeding| feeding.is_alone()) {
            Some(feeding) => feeding.assign(&self.client, &assignments).await?,
            None => self.client.assign(assignments).await?,
        }
        self.control.group.iter().for_each(Group::notify_assigned);
        Ok(())
    }

    /// Stops reading a partition that was assigned by hand. Nothing more of it is delivered, and its
    /// stream ends. To keep its latest marks, [`commit`](Self::commit) first.
    pub fn unassign(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.check_unsubscribed()?;
        Ok(self.client.unassign(partition)?)
    }

    /// The assigned partitions, by topic and index.
    pub fn assignment(&self) -> Vec<TopicPartition> {
        self.control.statuses().into_iter().map(|status| status.partition).collect()
    }

    /// The partitions that the archive has, of one topic or of all. Without an archive there are none.
    #[cfg(feature = "archive")]
    pub async fn archived_partitions(
        &self,
        topic: Option<&str>,
    ) -> Result<Vec<TopicPartition>, Error> {
        match &self.feeding {
            Some(feeding) => feeding.partitions(topic).await,
            None => Ok(Vec::new()),
        }
    }

    /// Gives a partition a stream of its own, from its present position on, to be read on another
    /// task. The consumer has to stay alive for it, and to be polled if it is subscribed.
    pub fn split(&self, partition: &TopicPartition) -> Result<PartitionStream, Error> {
        Ok(PartitionStream { inner: self.client.split(partition)?, control: self.control.clone() })
    }

    /// Moves a partition. See [`Control::seek`].
    pub fn seek(&self, partition: &TopicPartition, start: impl Into<Start>) -> Result<(), Error> {
        self.control.seek(partition, start)
    }

    /// Stops fetching and delivering a partition. See [`Control::pause`].
    pub fn pause(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.control.pause(partition)
    }

    /// Carries on from the partition's position. See [`Control::resume`].
    pub fn resume(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.control.resume(partition)
    }

    /// The offset after the last that was delivered, if the partition is assigned and has one yet.
    pub fn position(&self, partition: &TopicPartition) -> Option<Offset> {
        self.control.position(partition)
    }

    /// How many offsets the partition is behind, as of its last fetch.
    pub fn lag(&self, partition: &TopicPartition) -> Option<u64> {
        self.control.lag(partition)
    }

    /// The consumer's counters and memory use.
    pub fn stats(&self) -> Stats {
        self.control.stats()
    }

    /// The handle that marks, commits, seeks and reports. Clone it to use it from other tasks.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// Commits what is marked by now, leaves the group and takes leave of the brokers, all within
    /// `timeout`. It fails only if that commit does. It waits for no marks, so join workers first.
    /// With `enable.auto.commit=false` it commits nothing. See [`Control::commit`] for the marks
    /// that no commit covers.
    ///
    /// Cancel safe: cancelling it is the same as dropping the consumer.
    pub async fn close(self, timeout: Duration) -> Result<(), Error> {
        let started = Instant::now();
        let committed = match self.member {
            Some(member) => member.close(timeout).await,
            None => Ok(()),
        };
        self.client.close(timeout.saturating_sub(started.elapsed())).await;
        Ok(committed?)
    }

    /// The group's news goes first, so that a partition is announced before its records.
    fn poll_event(&mut self, cx: &mut Context<'_>) -> Polled<Event> {
        loop {
            let event = match self.member.as_mut().map(|member| member.poll_event(cx)) {
                Some(Poll::Ready(event)) => event.map(Event::of_group).map_err(Error::from),
                _ => match ready!(self.client.poll_event(cx)) {
                    Some(event) => event.map(Event::of_fetch).map_err(Error::from),
                    None if self.control.group.iter().any(Group::awaits_partitions) => {
                        return Poll::Pending;
                    }
                    None => return Poll::Ready(None),
                },
            };
            if let Some(event) = event.transpose() {
                return Poll::Ready(Some(event));
            }
        }
    }

    fn check_unsubscribed(&self) -> Result<(), Error> {
        if self.control.group.iter().any(Group::is_subscribed) {
            let why =
                "the group picks a subscribed consumer's partitions; they cannot be set by hand";
            return Err(Error::new(ErrorKind::Settings, why));
        }
        Ok(())
    }
}

impl Stream for Consumer {
    type Item = Result<Chunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        only_chunks(|| self.poll_event(cx))
    }
}
