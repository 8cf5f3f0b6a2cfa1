//! What a test can learn about a request that has arrived.

use std::time::{Duration, Instant};

use klamm_protocol::{
    ApiVersion, BrokerId, DecodeError, IsolationLevel, LeaderEpoch, Message, Offset, PartitionId,
    Request, decode_request,
};

/// A request as a broker received it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LoggedRequest {
    /// The broker that it went to.
    pub broker: BrokerId,
    /// The connection that it came on. They count from 1 over the whole cluster.
    pub connection: u64,
    /// Its version.
    pub version: ApiVersion,
    /// The client id in its header.
    pub client_id: Option<String>,
    /// When it came off the socket, which is before its turn if the connection was busy or
    /// throttled.
    pub received_at: Instant,
    /// What it asked for, if it is a Fetch.
    pub fetch: Option<LoggedFetch>,
    pub(crate) frame: Vec<u8>,
}

impl LoggedRequest {
    /// The whole request, as a type of `klamm-protocol`.
    pub fn decode<'a, R: Request + Message<'a>>(&'a self) -> Result<R, DecodeError> {
        decode_request(&self.frame).map(|(_, request)| request)
    }
}

/// A Fetch request, with topic ids turned into names. An unknown id has an empty name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedFetch {
    /// The session, or 0.
    pub session_id: i32,
    /// The request's number in the session. 0 asks for a new session, and -1 for none.
    pub session_epoch: i32,
    /// How long the broker may wait.
    pub max_wait: Duration,
    /// How many bytes it waits for.
    pub min_bytes: i32,
    /// The limit on the whole response.
    pub max_bytes: i32,
    /// The isolation level.
    pub isolation_level: IsolationLevel,
    /// The client's rack, or an empty string.
    pub rack: String,
    /// The partitions that the request lists, in its order. A session can hold more.
    pub partitions: Vec<LoggedPartition>,
    /// The partitions that it takes out of the session.
    pub forgotten: Vec<(String, PartitionId)>,
}

/// One partition of a Fetch request.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedPartition {
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: PartitionId,
    /// The first offset wanted.
    pub offset: Offset,
    /// The limit on this partition's records.
    pub max_bytes: i32,
    /// The leader epoch that the client knows.
    pub current_leader_epoch: LeaderEpoch,
}
