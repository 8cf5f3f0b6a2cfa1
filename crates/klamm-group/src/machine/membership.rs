//! What the rest of the machine needs of a group protocol.

use std::fmt::Debug;
use std::time::Duration;

use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::DecodeError;

use super::{Core, Lane};

pub(super) trait Membership: Debug + Send {
    /// Moves towards the group or out of it, and tells `core` which partitions to hold.
    fn advance(&mut self, core: &mut Core);

    /// Puts its next request for the lane in `outbox`, and says how long the broker may hold it.
    fn request(
        &mut self,
        lane: Lane,
        core: &mut Core,
        outbox: &mut Outbox,
    ) -> Result<Option<Duration>, LinkError>;

    fn reply(&mut self, lane: Lane, frame: &[u8], core: &mut Core) -> Result<(), DecodeError>;

    /// The connections are gone, and the requests on them may or may not have been served.
    fn interrupt(&mut self, core: &Core);

    /// The partitions have been given up, though the coordinator has not said so.
    fn forfeit(&mut self, core: &mut Core);

    /// A commit or a look-up was turned away as stale. A heartbeat will tell why.
    fn beat_now(&mut self);

    /// Its id and its generation or epoch, if it may commit under them just now.
    fn identity(&self) -> Option<(&str, i32)>;

    fn needs_join_lane(&self) -> bool;

    /// Whether it is outside the group, with nothing to send.
    fn is_out(&self) -> bool;
}
