//! The typed way to set up a consumer, and in `producer` a producer.

#[cfg(feature = "archive")]
mod archive;
mod connection;
mod group;
mod producer;

use std::time::Duration;

use klamm_cluster::Cluster;
use klamm_group::Member;

use self::connection::connection_methods;
pub(crate) use self::connection::{Bootstrap, Connects};
pub use self::producer::ProducerBuilder;
use crate::control::no_group;
use crate::properties::Given;
use crate::source::Fetching;
use crate::{
    Assignment, Consumer, Error, ErrorKind, IsolationLevel, ResetPolicy, Stop, Subscription,
};

/// Settings for a [`Consumer`]. Each method names the property that does the same.
#[derive(Debug, Clone)]
#[must_use]
pub struct ConsumerBuilder {
    pub(crate) bootstrap: Bootstrap,
    pub(crate) cluster: klamm_cluster::Settings,
    given: Given,
    pub(crate) fetch: klamm_fetch::Settings,
    /// Its own `group_id` is filled in by `connect`.
    pub(crate) group: klamm_group::Settings,
    pub(crate) group_id: Option<String>,
    pub(crate) archive: crate::archive::Settings,
    assignments: Vec<Assignment>,
    subscriptions: Vec<Subscription>,
    subscribed_stop: Stop,
}

impl ConsumerBuilder {
    pub(crate) fn new(bootstrap: &str) -> Self {
        let (bootstrap, cluster, given) = connection::defaults(bootstrap);
        Self {
            bootstrap,
            cluster,
            given,
            fetch: klamm_fetch::Settings::default(),
            group: klamm_group::Settings::new(""),
            group_id: None,
            archive: crate::archive::Settings::default(),
            assignments: Vec::new(),
            subscriptions: Vec::new(),
            subscribed_stop: Stop::Never,
        }
    }

    /// Adds topics or partitions to read, whatever other consumers do. See [`Consumer::assign`].
    pub fn assign(mut self, assignments: impl IntoIterator<Item = impl Into<Assignment>>) -> Self {
        self.assignments.extend(assignments.into_iter().map(Into::into));
        self
    }

    /// Reaches the cluster and starts fetching, or joining. It fails within seconds if no broker
    /// answers, the credentials are refused, or something assigned does not exist.
    ///
    /// Cancel safe. It must run on a tokio runtime with I/O and time enabled.
    pub async fn connect(mut self) -> Result<Consumer, Error> {
        let group = self.group_settings()?;
        self.cluster.bootstrap = self.bootstrap?;
        let max_batch_bytes = self.cluster.max_frame_bytes;
        let cluster = match (self.cluster.bootstrap.is_empty(), self.archive.has_archive(), &group)
        {
            (true, true, None) => None,
            (true, true, Some(_)) => {
                let why = "a group needs brokers, even if the records come from an archive";
                return Err(Error::new(ErrorKind::Settings, why));
            }
            _ => Some(Cluster::connect(self.cluster).await?),
        };
        let (client, feeding) =
            self.archive.start(cluster.clone(), self.fetch, max_batch_bytes).await?;
        let source = Fetching { control: client.control().clone(), stop: self.subscribed_stop };
        let member = cluster.zip(group).map(|(cluster, it)| Member::new(cluster, it, source));
        let consumer = Consumer::new(client, member.transpose()?, feeding);
        if !self.subscriptions.is_empty() {
            consumer.subscribe(self.subscriptions)?;
        } else if !self.assignments.is_empty() {
            consumer.assign(self.assignments).await?;
        }
        Ok(consumer)
    }

    fn group_settings(&self) -> Result<Option<klamm_group::Settings>, Error> {
        if !self.subscriptions.is_empty() && !self.assignments.is_empty() {
            let why = "a consumer either subscribes or has partitions assigned, not both";
            return Err(Error::new(ErrorKind::Settings, why));
        }
        if self.subscribed_stop != Stop::Never && !self.assignments.is_empty() {
            let why = "stop_subscribed_at is for subscriptions; give each assignment its own stop";
            return Err(Error::new(ErrorKind::Settings, why));
        }
        let Some(group_id) = &self.group_id else {
            return if self.subscriptions.is_empty() { Ok(None) } else { Err(no_group()) };
        };
        let mut settings = self.group.clone();
        (settings.group_id, settings.rack) = (group_id.clone(), self.fetch.rack.clone());
        settings.check()?;
        Ok(Some(settings))
    }

    /// The one budget over replies, inflated bytes, idle buffers and the chunks that the application
    /// holds (`memory.max.bytes`). The default is 64 MiB and the least is 1 MiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.fetch.memory = bytes;
        self
    }

    /// Whether aborted and unfinished transactions are hidden (`isolation.level`). As in Java, by
    /// default they are not.
    pub fn isolation_level(mut self, level: IsolationLevel) -> Self {
        self.fetch.isolation_level = level;
        self
    }

    /// Whether each batch's CRC is checked (`check.crcs`). By default it is.
    pub fn check_crcs(mut self, check: bool) -> Self {
        self.fetch.check_crcs = check;
        self
    }

    /// Where to go when there is no usable position (`auto.offset.reset`). As in Java, the default is
    /// the end.
    pub fn reset_policy(mut self, policy: ResetPolicy) -> Self {
        self.fetch.reset_policy = policy;
        self
    }

    /// How much data a broker collects before it answers (`fetch.min.bytes`). The default is 1.
    pub fn fetch_min_bytes(mut self, bytes: usize) -> Self {
        self.fetch.fetch_min_bytes = bytes;
        self
    }

    /// How long a broker waits for that much (`fetch.max.wait.ms`). The default is 500 ms.
    ///
    /// A seek or a resume can wait this long behind a fetch that is in flight to the same broker.
    pub fn fetch_max_wait(mut self, wait: Duration) -> Self {
        self.fetch.fetch_max_wait = wait;
        self
    }

    /// The most to ask of one broker at once (`fetch.max.bytes`). By default it is 2 MB, and grows
    /// for a distant broker. A small budget lowers it.
    pub fn fetch_max_bytes(mut self, bytes: usize) -> Self {
        self.fetch.fetch_max_bytes = Some(bytes);
        self
    }

    /// The most to ask of one partition at once (`max.partition.fetch.bytes`). By default it is 1 MiB,
    /// and grows for a distant broker. A larger batch still gets through.
    pub fn partition_max_bytes(mut self, bytes: usize) -> Self {
        self.fetch.partition_max_bytes = Some(bytes);
        self
    }

    /// The most that one batch may inflate to (`max.inflated.bytes`). The default is 128 MiB.
    pub fn max_inflated_bytes(mut self, bytes: usize) -> Self {
        self.fetch.max_inflated_bytes = bytes;
        self
    }

    /// The client's rack, so that brokers can send it to a nearby replica (`client.rack`).
    pub fn rack(mut self, rack: impl Into<String>) -> Self {
        self.fetch.rack = Some(rack.into());
        self
    }
}

connection_methods!(ConsumerBuilder);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_that_asks_for_tls_never_gets_plain_text() {
        let brokers = ["a:1", "PLAINTEXT://a:1", "a:1,ssl://b:2", "SASL_SSL://a:1"];
        let uses_tls = brokers.map(|brokers| ConsumerBuilder::new(brokers).cluster.tls.is_some());
        assert_eq!(uses_tls, [false, false, true, true]);
    }
}
