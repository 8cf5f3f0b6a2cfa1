//! How to batch and deliver.

use std::time::Duration;

use klamm_records::Codec;

use crate::machine::Plan;
use crate::{Error, Partitioner};

/// How to batch and deliver. Each field names the Java or librdkafka property that it matches.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Who must have a record before it counts as delivered (`acks`). The default is all.
    pub acks: Acks,
    /// Whether brokers drop the repeats that retries cause (`enable.idempotence`).
    ///
    /// It needs Kafka 0.11, [`Acks::All`], retries and at most five requests in flight. By default
    /// it is on where those hold, and `Some(true)` makes it an error if they do not.
    pub idempotence: Option<bool>,
    /// The compression (`compression.type`). The default is none. zstd needs Kafka 2.1.
    pub compression: Codec,
    /// The size at which a batch is full, before compression (`batch.size`). The default is 16 KiB.
    ///
    /// A larger record gets a batch of its own. A batch takes only as much memory as it is likely
    /// to need, and is held to `max_request_bytes` and to half of `memory`.
    pub batch_bytes: usize,
    /// How long a batch that is not full waits for more records (`linger.ms`). The default is 5 ms.
    pub linger: Duration,
    /// The memory for batches (`buffer.memory`). The default is 32 MiB and the least is 16 KiB.
    pub memory: usize,
    /// How long `send` waits for memory or for a topic's metadata (`max.block.ms`). The default is
    /// 60 s. A topic that the brokers have not known for 30 s fails sooner.
    pub max_block: Duration,
    /// How long after its batch was started a record fails (`delivery.timeout.ms`). The default is
    /// 2 minutes, and it must be longer than `linger`.
    pub delivery_timeout: Duration,
    /// The most bytes of batches in one request, and so the largest record (`max.request.size`),
    /// both before compression. The default is 1 MiB and the most is 1 GiB.
    pub max_request_bytes: usize,
    /// How many requests one connection has in flight (`max.in.flight.requests.per.connection`).
    ///
    /// The default is five. Without idempotence it is then only one for each partition, so that
    /// retries keep the order. Setting it lifts that, and lets a retry be overtaken, as in Java.
    pub max_in_flight: Option<usize>,
    /// How often a batch is sent again (`retries`). By default only `delivery_timeout` limits that.
    pub retries: u32,
    /// Where a record with a key goes (`partitioner`). The default is where Java sends it.
    pub partitioner: Partitioner,
}

/// Who must have a record before it counts as delivered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Acks {
    /// Nobody (`acks=0`). The socket has taken it, and a loss goes unnoticed.
    None,
    /// The leader (`acks=1`). It is lost if the leader fails before a follower has copied it.
    Leader,
    /// Every replica that is in sync (`acks=all`).
    #[default]
    All,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            acks: Acks::All,
            idempotence: None,
            compression: Codec::None,
            batch_bytes: 16 << 10,
            linger: Duration::from_millis(5),
            memory: 32 << 20,
            max_block: Duration::from_secs(60),
            delivery_timeout: Duration::from_secs(120),
            max_request_bytes: 1 << 20,
            max_in_flight: None,
            retries: u32::MAX,
            partitioner: Partitioner::Murmur2,
        }
    }
}

impl Settings {
    /// Finds the mistakes that need no broker to see. [`Producer::new`](crate::Producer::new) does
    /// this too.
    pub fn check(&self) -> Result<(), Error> {
        Plan::check(self)
    }

    /// Whether the producer is idempotent, on brokers that allow it.
    pub fn is_idempotent(&self) -> bool {
        Plan::is_idempotent(self)
    }
}
