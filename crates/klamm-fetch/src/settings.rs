//! How to fetch.

use std::time::Duration;

use klamm_chunk::{Decoder, Memory};
use klamm_protocol::IsolationLevel;

/// How to fetch. Each field names the property that sets it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The one budget over replies, inflated bytes, idle buffers and the chunks that the
    /// application holds (`memory.max.bytes`). The default is 64 MiB and the least is 1 MiB.
    pub memory: usize,
    /// Whether aborted and unfinished transactions are hidden (`isolation.level`). As in Java, by
    /// default they are not.
    pub isolation_level: IsolationLevel,
    /// Whether each batch's CRC is checked (`check.crcs`). By default it is.
    pub check_crcs: bool,
    /// Where to go when there is no usable position (`auto.offset.reset`).
    pub reset_policy: ResetPolicy,
    /// How much data a broker collects before it answers (`fetch.min.bytes`). The default is 1.
    pub fetch_min_bytes: usize,
    /// How long a broker waits for that much (`fetch.max.wait.ms`). The default is 500 ms.
    pub fetch_max_wait: Duration,
    /// The most to ask of one broker at once (`fetch.max.bytes`). By default it is 2 MB, and grows
    /// up to 16-fold while the reader waits for a broker that is 3 ms or more away.
    ///
    /// The budget can lower it: three replies from every broker, or two from such a one, must fit in
    /// three quarters of it.
    pub fetch_max_bytes: Option<usize>,
    /// The most to ask of one partition at once (`max.partition.fetch.bytes`). By default it is 1 MiB,
    /// and grows likewise. A larger batch still gets through.
    pub partition_max_bytes: Option<usize>,
    /// The most that one batch may inflate to (`max.inflated.bytes`). The default is 128 MiB.
    pub max_inflated_bytes: usize,
    /// The client's rack, so that brokers can send it to a nearby replica (`client.rack`).
    pub rack: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            memory: Memory::DEFAULT_LIMIT,
            isolation_level: IsolationLevel::ReadUncommitted,
            check_crcs: true,
            reset_policy: ResetPolicy::default(),
            fetch_min_bytes: 1,
            fetch_max_wait: Duration::from_millis(500),
            fetch_max_bytes: None,
            partition_max_bytes: None,
            max_inflated_bytes: Decoder::DEFAULT_MAX_INFLATED_BYTES,
            rack: None,
        }
    }
}

/// Where a partition goes when it has no start, or when its position is no longer in the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResetPolicy {
    /// To the first record that is still there.
    Earliest,
    /// To the end, skipping whatever lies between. It is the default, as in Java.
    #[default]
    Latest,
    /// To the first record that is at most this old, or to the end if there is none.
    ByDuration(Duration),
    /// Nowhere: the partition returns an error about once a second until the application seeks.
    Fail,
}
