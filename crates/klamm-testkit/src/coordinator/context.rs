//! What an answer depends on besides the request and the groups.

use std::fmt;
use std::time::Instant;

use klamm_protocol::{ApiVersion, ErrorCode, PartitionId, Uuid};

/// The circumstances of one request.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The time.
    pub now: Instant,
    /// The request's version. Its other fields must have their defaults, as after decoding.
    pub version: ApiVersion,
    /// The broker that it came to.
    pub host: &'a dyn Host,
}

/// The broker round the coordinator. The defaults are those of a lone broker without faults, which
/// has every topic but knows no topic ids. `()` is such a broker.
pub trait Host {
    /// Fails all that a request asks about a group, such as with `NOT_COORDINATOR`. The coordinator
    /// puts the code where Kafka does.
    fn admit(&self, _group: &str) -> Result<(), ErrorCode> {
        Ok(())
    }

    /// Fails one partition of an OffsetCommit or OffsetFetch.
    fn admit_partition(&self, _topic: &str, _partition: PartitionId) -> Result<(), ErrorCode> {
        Ok(())
    }

    /// Whether a partition exists.
    fn has_partition(&self, _topic: &str, _partition: PartitionId) -> bool {
        true
    }

    /// The name of the topic with this id.
    fn topic_name(&self, _id: Uuid) -> Option<&str> {
        None
    }

    /// The id of the topic with this name.
    fn topic_id(&self, _name: &str) -> Option<Uuid> {
        None
    }
}

impl Host for () {}

/// In both OffsetCommit and OffsetFetch.
const TOPIC_IDS_FROM: ApiVersion = 10;

impl<'a> Context<'a> {
    /// The topic that a request means, by whichever of the two its version has.
    pub(super) fn topic(self, name: &'a str, id: Uuid) -> Result<&'a str, ErrorCode> {
        if self.version < TOPIC_IDS_FROM {
            return Ok(name);
        }
        self.host.topic_name(id).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut context = f.debug_struct("Context");
        context.field("now", &self.now).field("version", &self.version).finish_non_exhaustive()
    }
}
