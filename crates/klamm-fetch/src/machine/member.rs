//! A partition as a request saw it.

use klamm_chunk::{LeaderEpoch, Offset};

use super::partition::{Partition, Ticket};
use super::topics::Key;

/// One partition of a request.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    pub(super) key: Key,
    pub(super) ticket: Ticket,
    pub(super) offset: Offset,
    pub(super) leader_epoch: Option<LeaderEpoch>,
    /// The offsets that it is known to be behind by, if it may be made to wait for its turn.
    pub(super) lag: u64,
    /// Whether it is to be left out, while the request is planned.
    pub(super) waits: bool,
    /// Whether the reply lists it.
    pub(super) answered: bool,
}

impl Member {
    pub(super) fn of(key: Key, partition: &Partition) -> Self {
        Self {
            key,
            ticket: partition.ticket,
            offset: partition.fetched,
            leader_epoch: partition.route.epoch(),
            lag: 0,
            waits: false,
            answered: false,
        }
    }
}
