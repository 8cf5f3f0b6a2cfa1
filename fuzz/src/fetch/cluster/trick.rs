//! Ways in which brokers misbehave for a while.

use std::time::{Duration, Instant};

use klamm_cluster::ErrorKind;
use klamm_protocol::ErrorCode;

use super::{Cluster, Slot};
use crate::dice::Dice;
use crate::journal::{Journal, note};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::fetch) enum Trick {
    PartitionError(Slot, ErrorCode),
    /// Full replies and lookups leave this partition out.
    Omit(Slot),
    FetchError(ErrorCode),
    Throttle(i32),
    Delay(Duration),
    /// Connections fail after the broker has acted on the request.
    Fail(ErrorKind),
    /// Metadata comes from this earlier view.
    Stale(usize),
    HideEpochs,
    /// Metadata has epochs that the brokers never reach, as after a restore from a backup.
    InflateEpochs,
}

/// The tricks in force, and when each ends.
#[derive(Default)]
pub(in crate::fetch) struct Tricks(Vec<(Trick, Instant)>);

const PARTITION_ERRORS: [ErrorCode; 8] = [
    ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
    ErrorCode::UNKNOWN_SERVER_ERROR,
    ErrorCode::UNKNOWN_LEADER_EPOCH,
    ErrorCode::KAFKA_STORAGE_ERROR,
    ErrorCode::OFFSET_NOT_AVAILABLE,
    ErrorCode::TOPIC_AUTHORIZATION_FAILED,
    ErrorCode(999),
];
const FETCH_ERRORS: [ErrorCode; 3] = [
    ErrorCode::FETCH_SESSION_ID_NOT_FOUND,
    ErrorCode::INVALID_FETCH_SESSION_EPOCH,
    ErrorCode::UNKNOWN_SERVER_ERROR,
];

impl Cluster {
    pub(in crate::fetch) fn play_trick(&mut self, dice: &mut Dice, journal: &mut Journal) {
        let slot = dice.below(self.partitions.len());
        let (kind, trick) = match dice.below(14) {
            0..=2 => ("partition error", Trick::PartitionError(slot, dice.pick(&PARTITION_ERRORS))),
            3 => ("omission", Trick::Omit(slot)),
            4 => ("fetch error", Trick::FetchError(dice.pick(&FETCH_ERRORS))),
            5 => ("throttle", Trick::Throttle(dice.pick(&[30, 700]))),
            6 | 7 => ("delay", Trick::Delay(dice.millis(&[20, 300, 1500]))),
            8 => ("hang-up", Trick::Fail(ErrorKind::Unreachable)),
            9 => ("refusal", Trick::Fail(ErrorKind::Authentication)),
            10 | 11 => ("stale metadata", Trick::Stale(dice.below(self.views.len()))),
            12 => ("hidden epochs", Trick::HideEpochs),
            _ => ("inflated epochs", Trick::InflateEpochs),
        };
        let lasts = dice.millis(&[5, 100, 600, 3000]);
        note!(journal, kind, "{trick:?} for {lasts:?}");
        self.tricks.0.push((trick, journal.now + lasts));
    }

    pub(super) fn omits(&self, slot: Option<Slot>) -> bool {
        slot.is_some_and(|slot| self.tricks.has(Trick::Omit(slot)))
    }
}

impl Tricks {
    pub(in crate::fetch) fn expire(&mut self, now: Instant) {
        self.0.retain(|(_, until)| now < *until);
    }

    pub(in crate::fetch) fn find<T>(&self, pick: impl Fn(Trick) -> Option<T>) -> Option<T> {
        self.0.iter().find_map(|(trick, _)| pick(*trick))
    }

    pub(super) fn has(&self, wanted: Trick) -> bool {
        self.0.iter().any(|(trick, _)| *trick == wanted)
    }

    pub(super) fn error_for(&self, slot: Slot) -> Option<ErrorCode> {
        self.find(|trick| match trick {
            Trick::PartitionError(victim, code) if victim == slot => Some(code),
            _ => None,
        })
    }

    pub(super) fn throttle_ms(&self) -> i32 {
        self.find(|it| if let Trick::Throttle(ms) = it { Some(ms) } else { None }).unwrap_or(0)
    }
}
