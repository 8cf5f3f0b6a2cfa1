//! A second source of records beside the brokers, such as an archive of old segments.
//!
//! A feed's records go through the same queue as a broker's. So order, seeks, pauses, streams, marks
//! and the budget hold across a hand-over as they do without one.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use klamm_chunk::{Offset, ProducerId, RecordSet, TopicPartition};
use klamm_cluster::Cluster;
use klamm_protocol::Uuid;

use crate::driver::{Shared, aborted_across};
use crate::machine::{FeedId, Step};
use crate::{Error, ErrorKind};

/// Where a partition looks first for its records, when there are both brokers and feeds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Preference {
    /// At its broker. The feed is asked only for what lies before the broker's first offset.
    Broker,
    /// At its feed, until that passes it on to the broker.
    Feed,
}

/// Gives a [`Feed`] for each partition that a client is assigned. Dropping it closes the client, which
/// could no longer be served.
#[derive(Debug)]
pub struct Feeds {
    pub(crate) shared: Arc<Shared>,
    pub(crate) cluster: Option<Cluster>,
}

/// One partition's demands. Serve it on a task of its own, for as long as it has any.
#[derive(Debug)]
pub struct Feed {
    shared: Arc<Shared>,
    cluster: Option<Cluster>,
    partition: TopicPartition,
    id: FeedId,
}

/// What a partition wants of its feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// An offset. Answer with [`Supply::Offset`].
    Locate {
        /// Which one.
        landmark: Landmark,
        /// What the broker has answered to the same question, if anything.
        at_broker: Option<Offset>,
        /// The topic's id at the brokers.
        topic_id: Option<Uuid>,
    },
    /// The next records.
    Read {
        /// Where they start.
        from: Offset,
        /// Where they end, if anywhere.
        until: Option<Offset>,
        /// The broker's first offset, if it has refused a position before that.
        broker_start: Option<Offset>,
        /// The topic's id at the brokers.
        topic_id: Option<Uuid>,
    },
    /// Nothing for now, so the feed should free what it holds. Any answer is ignored.
    Rest,
}

/// A place in a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Landmark {
    /// Its first offset.
    First,
    /// The offset after its last.
    End,
    /// The first offset with this time or a later one, in milliseconds since the Unix epoch.
    Time(i64),
}

/// A feed's answer to a [`Demand`].
#[derive(Debug)]
pub enum Supply {
    /// The offset, from the feed and the broker together. Only a time may have none.
    Offset(Option<Offset>),
    /// Whole batches from the demanded offset on, and the offset at which they end.
    Records(RecordSet, Offset),
    /// The feed has no records between the demanded offset and this one, and none from here on.
    Dry(Offset, WhenDry),
}

/// What a partition does when its feed has run dry and all that it gave is delivered.
#[derive(Debug)]
pub enum WhenDry {
    /// Takes this for its end, and unless it stops there, asks again after a while.
    Wait(Duration),
    /// Tries its broker again after a while, which shows where that is and starts by then.
    Retry(Duration),
    /// Reads from its broker, for good or up to an offset at which the feed has records again.
    Broker(Option<Offset>),
    /// Applies the reset policy.
    Reset,
    /// Reports this, with an offset to skip to, and asks again in a second.
    Fail(ErrorKind, String, Option<Offset>),
}

impl Demand {
    /// The topic's id at the brokers, if that is known and matters.
    pub fn topic_id(&self) -> Option<Uuid> {
        match self {
            Self::Locate { topic_id, .. } | Self::Read { topic_id, .. } => *topic_id,
            Self::Rest => None,
        }
    }
}

impl Feeds {
    /// The feed of a partition that has been assigned, or `None` once the client is closed.
    pub async fn next(&mut self) -> Option<Feed> {
        let (partition, id) = self.shared.until(|it, waker, _| it.poll_new_feed(waker)).await?;
        Some(Feed { shared: self.shared.clone(), cluster: self.cluster.clone(), partition, id })
    }
}

impl Drop for Feeds {
    fn drop(&mut self) {
        self.shared.lock().close();
    }
}

impl Feed {
    /// The partition.
    pub fn partition(&self) -> &TopicPartition {
        &self.partition
    }

    /// The next demand, or `None` once the partition is unassigned. It does not allocate.
    pub async fn demand(&self) -> Option<Demand> {
        self.shared.until(|it, waker, now| it.poll_demand(self.id, waker, now)).await
    }

    /// Waits until the last demand no longer needs an answer, as after a seek.
    pub async fn withdrawn(&self) {
        poll_fn(|cx| match self.shared.lock().poll_withdrawn(self.id, cx.waker()) {
            Step::Wait(_) => Poll::Pending,
            _ => Poll::Ready(()),
        })
        .await;
    }

    /// Answers the last demand. If that has been withdrawn, the answer is dropped.
    pub fn supply(&self, supply: Supply) {
        self.shared.lock().handle_supply(self.id, supply);
    }

    /// Asks the partition's leader about the transactions that begin before `offset` and end at or
    /// after it. Returns the producer and first offset of at least those that were aborted, or `None`
    /// if some may be open still or the broker has no records there.
    pub async fn aborted_across(
        &self,
        offset: Offset,
    ) -> Result<Option<Vec<(ProducerId, Offset)>>, Error> {
        let leader = self.shared.lock().leader_of(self.id);
        let (Some(cluster), Some(leader)) = (&self.cluster, leader) else { return Ok(None) };
        Ok(aborted_across(&self.shared, cluster, &leader, &self.partition, offset).await?)
    }
}
