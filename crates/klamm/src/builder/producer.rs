//! The typed way to set up a producer.

use std::time::Duration;

use klamm_cluster::Cluster;

use super::Bootstrap;
use super::connection::{self, connection_methods};
use crate::properties::Given;
use crate::{Acks, Codec, Error, Partitioner, Producer};

/// Settings for a [`Producer`]. Each method names the property that does the same.
#[derive(Debug, Clone)]
#[must_use]
pub struct ProducerBuilder {
    bootstrap: Bootstrap,
    cluster: klamm_cluster::Settings,
    given: Given,
    pub(crate) produce: klamm_produce::Settings,
}

impl ProducerBuilder {
    pub(crate) fn new(bootstrap: &str) -> Self {
        let (bootstrap, cluster, given) = connection::defaults(bootstrap);
        Self { bootstrap, cluster, given, produce: klamm_produce::Settings::default() }
    }

    /// Reaches the cluster. It fails within seconds if no broker answers, the credentials are
    /// refused, or the settings contradict each other.
    ///
    /// Cancel safe. It must run on a tokio runtime with I/O and time enabled, which then does the
    /// sending.
    pub async fn connect(mut self) -> Result<Producer, Error> {
        self.check()?;
        self.cluster.bootstrap = self.bootstrap?;
        let cluster = Cluster::connect(self.cluster).await?;
        Ok(Producer(klamm_produce::Producer::new(cluster, self.produce).await?))
    }

    /// Finds the contradictions that [`connect`](Self::connect) would, without contacting a broker.
    pub fn check(&self) -> Result<(), Error> {
        Ok(self.produce.check()?)
    }

    /// Who must have a record before it counts as delivered (`acks`). By default all in-sync
    /// replicas must.
    pub fn acks(mut self, acks: Acks) -> Self {
        self.produce.acks = acks;
        self
    }

    /// Whether brokers are to drop a batch that they already have (`enable.idempotence`). By default
    /// they do wherever they and the other settings allow it. With `true`, anything else is an error.
    pub fn idempotence(mut self, enabled: bool) -> Self {
        self.produce.idempotence = Some(enabled);
        self
    }

    /// How batches are compressed (`compression.type`). By default they are not.
    pub fn compression(mut self, codec: Codec) -> Self {
        self.produce.compression = codec;
        self
    }

    /// The size at which a batch is full, before compression (`batch.size`). The default is 16 KiB.
    pub fn batch_bytes(mut self, bytes: usize) -> Self {
        self.produce.batch_bytes = bytes;
        self
    }

    /// How long a batch that is not full waits for more records (`linger.ms`). The default is 5 ms.
    pub fn linger(mut self, linger: Duration) -> Self {
        self.produce.linger = linger;
        self
    }

    /// The budget for records that are not yet delivered (`buffer.memory`). The default is 32 MiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.produce.memory = bytes;
        self
    }

    /// How long [`Producer::send`] waits for metadata and for room (`max.block.ms`). The default is
    /// 60 s.
    pub fn max_block(mut self, wait: Duration) -> Self {
        self.produce.max_block = wait;
        self
    }

    /// How long a record may take to be delivered, retries included (`delivery.timeout.ms`). The
    /// default is 2 minutes, and `Duration::MAX` is no limit.
    pub fn delivery_timeout(mut self, timeout: Duration) -> Self {
        self.produce.delivery_timeout = timeout;
        self
    }

    /// The largest request, and so the largest record (`max.request.size`). The default is 1 MiB.
    pub fn max_request_bytes(mut self, bytes: usize) -> Self {
        self.produce.max_request_bytes = bytes;
        self
    }

    /// How many requests one broker may have unanswered (`max.in.flight.requests.per.connection`).
    /// The default is 5, which is the most that idempotence allows. Without idempotence, setting more
    /// than 1 lets a retry be overtaken.
    pub fn max_in_flight(mut self, requests: usize) -> Self {
        self.produce.max_in_flight = Some(requests);
        self
    }

    /// How often a batch is sent again (`retries`). By default only the delivery timeout limits it.
    pub fn retries(mut self, retries: u32) -> Self {
        self.produce.retries = retries;
        self
    }

    /// How a key picks its partition (`partitioner`). By default it does as in Java.
    pub fn partitioner(mut self, partitioner: Partitioner) -> Self {
        self.produce.partitioner = partitioner;
        self
    }
}

connection_methods!(ProducerBuilder);
