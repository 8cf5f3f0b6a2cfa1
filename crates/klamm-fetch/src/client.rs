//! The client that the application holds.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime};

use futures_core::Stream;
use klamm_chunk::{Chunk, Decoder, TopicPartition};
use klamm_cluster::Cluster;
use tokio::task::JoinHandle;
use tokio::time::{self, sleep};

use crate::driver::{Shared, now, supervise};
use crate::feed::{Feeds, Preference};
use crate::machine::{Fetcher, Reader};
use crate::{Assignment, Control, Error, ErrorKind, Event, PartitionStream, Settings};

/// A topic that was just created takes a moment to reach every broker. These pauses add up to 1.5 s.
const UNKNOWN_TOPIC_PAUSES_MS: [u64; 4] = [100, 200, 400, 800];

/// Fetches assigned partitions from all their brokers at once, ahead of the application.
///
/// Network and leader faults are retried without limit and logged through `tracing`. Dropping the
/// client never blocks; it ends its tasks, and with them their sockets and buffers.
#[derive(Debug)]
pub struct FetchClient {
    control: Control,
    cluster: Option<Cluster>,
    supervisor: JoinHandle<()>,
}

impl FetchClient {
    /// A client with nothing assigned.
    ///
    /// # Panics
    /// Panics outside a tokio runtime. The runtime may have one thread or many.
    pub fn new(cluster: Cluster, settings: Settings) -> Self {
        Self::start(Some(cluster), settings)
    }

    /// A client whose partitions each have a [`feed`](crate::feed) beside their brokers, or with no
    /// brokers, instead of them. It panics as [`new`](Self::new) does.
    #[doc(hidden)]
    pub fn with_feeds(brokers: Option<(Cluster, Preference)>, settings: Settings) -> (Self, Feeds) {
        let (cluster, preference) = brokers.unzip();
        let client = Self::start(cluster.clone(), settings);
        client.control.0.lock().use_feeds(preference);
        let shared = client.control.0.clone();
        (client, Feeds { shared, cluster })
    }

    fn start(cluster: Option<Cluster>, settings: Settings) -> Self {
        let (clock, unused) = ((now(), SystemTime::now()), klamm_cluster::Settings::new([]));
        let network = cluster.as_ref().map_or(&unused, Cluster::settings);
        let shared =
            Arc::new(Shared::new(Fetcher::new(settings, network, clock, fastrand::u64(..))));
        let supervisor = tokio::spawn(supervise(shared.clone(), cluster.clone()));
        Self { control: Control(shared), cluster, supervisor }
    }

    /// The decoder, whose memory a feed must read into so that there is one budget.
    #[doc(hidden)]
    pub fn decoder(&self) -> Decoder {
        self.control.0.lock().decoder().clone()
    }

    /// Adds topics or partitions to what is read. One that is assigned already starts anew.
    ///
    /// It asks the cluster first, and fails if a topic or partition does not exist or no broker
    /// answers. Cancel safe: either all are assigned or none is.
    pub async fn assign(
        &self,
        assignments: impl IntoIterator<Item = impl Into<Assignment>>,
    ) -> Result<(), Error> {
        let assignments: Vec<Assignment> = assignments.into_iter().map(Into::into).collect();
        let topics: Vec<String> = assignments.iter().map(|it| it.topic.clone()).collect();
        let mut pauses = UNKNOWN_TOPIC_PAUSES_MS.into_iter();
        let Some(cluster) = &self.cluster else {
            return Err(Error::new(
                ErrorKind::Settings,
                "there are no brokers to describe the topics",
            ));
        };
        let timeout = cluster.settings().first_contact_timeout;
        loop {
            let Ok(metadata) = time::timeout(timeout, cluster.metadata(topics.clone())).await
            else {
                let message = format_args!("no broker described the topics within {timeout:?}");
                return Err(Error::new(ErrorKind::Unreachable, message));
            };
            let assigned = match metadata {
                Ok(metadata) => self.control.0.lock().assign(&assignments, &metadata, now()),
                Err(error) => Err(error.into()),
            };
            match (&assigned, pauses.next()) {
                (Err(error), Some(pause)) if may_pass(error) => {
                    sleep(Duration::from_millis(pause)).await
                }
                _ => return assigned,
            }
        }
    }

    /// As [`assign`](Self::assign), for a client without brokers: `existing` are the partitions that
    /// its feeds have.
    #[doc(hidden)]
    pub fn assign_among(
        &self,
        assignments: &[Assignment],
        existing: &[TopicPartition],
    ) -> Result<(), Error> {
        self.control.0.lock().assign_among(assignments, existing, now())
    }

    /// Stops reading a partition. Nothing more of it is delivered, and its stream ends.
    pub fn unassign(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.control.unassign(partition)
    }

    /// The next records of any partition that has no stream of its own.
    ///
    /// It is `None` once every assigned partition has reached its [`Stop`](crate::Stop), and so also
    /// when nothing is assigned. It can be called again after an error, and after `None`.
    ///
    /// Cancel safe: positions move only as records are returned, so a dropped call skips nothing.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        poll_fn(|cx| self.control.0.poll_chunk(Reader::CLIENT, cx)).await.transpose()
    }

    /// As [`next`](Self::next), with news among the records. Cancel safe.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Error> {
        poll_fn(|cx| self.poll_event(cx)).await.transpose()
    }

    /// Polls for what [`next_event`](Self::next_event) returns.
    pub fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<Event, Error>>> {
        self.control.0.poll_event(Reader::CLIENT, cx)
    }

    /// Gives a partition a stream of its own, from its present position on. The client has to stay
    /// alive for it, but need not be polled.
    pub fn split(&self, partition: &TopicPartition) -> Result<PartitionStream, Error> {
        let reader = self.control.0.lock().open_stream(partition, now())?;
        Ok(PartitionStream::new(self.control.clone(), partition.clone(), reader))
    }

    /// The handle that seeks, pauses and reports. Clone it to use it from other tasks.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// Tells the brokers to drop this client's fetch sessions, and waits until its tasks have ended,
    /// for `timeout` at most. A fetch that is waiting for data has to return first.
    ///
    /// Cancel safe: cancelling it, like running out of time, is the same as dropping the client.
    pub async fn close(mut self, timeout: Duration) {
        self.control.0.lock().close();
        if time::timeout(timeout, &mut self.supervisor).await.is_err() {
            tracing::debug!("closing without a goodbye to every broker");
        }
    }
}

impl Stream for FetchClient {
    type Item = Result<Chunk, Error>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.control.0.poll_chunk(Reader::CLIENT, cx)
    }
}

impl Drop for FetchClient {
    fn drop(&mut self) {
        self.control.0.lock().close();
        self.supervisor.abort();
    }
}

fn may_pass(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::UnknownTopic | ErrorKind::Unreachable => true,
        ErrorKind::Refused(code) => code.is_retriable(),
        _ => false,
    }
}
