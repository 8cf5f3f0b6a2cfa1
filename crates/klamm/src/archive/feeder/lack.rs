//! Where a partition goes when its archive does not have the next offset.

use klamm_fetch::ErrorKind as Fault;
use klamm_fetch::feed::{Preference, WhenDry};
use klamm_segment::StopReason;

use super::Feeder;
use crate::{Offset, TopicPartition};

/// What the archive lacks at some offset.
#[derive(Debug, Clone, Copy)]
pub(super) enum Lack {
    /// Everything up to its first offset, if it has one.
    Start(Option<Offset>),
    /// Everything up to this offset.
    Middle(Offset),
    /// Everything from there on.
    Rest(StopReason),
    /// Everything up to where it ended earlier, which may be known.
    Tail(Option<Offset>),
    /// The marker of a transaction, which comes after the broker's start if it is written at all.
    Outcome,
}

impl Feeder {
    /// Where the partition goes from `at`. `broker_start` is set if the broker lacks that offset too.
    pub(super) fn after(
        &mut self,
        partition: &TopicPartition,
        at: Offset,
        lack: Lack,
        broker_start: Option<Offset>,
    ) -> WhenDry {
        let undecided_at = self.cursor.as_ref().and_then(|(cursor, _)| cursor.undecided_at());
        let missing = |next: Offset, place| {
            let last = next.0 - 1;
            let cause = match undecided_at.filter(|first| *first < next) {
                Some(first) => format!(
                    "the outcome of the transaction here is unknown, since offsets {first} to {last} \
                     are missing from {place}"
                ),
                None => format!("offsets {at} to {last} are missing from {place}"),
            };
            WhenDry::Fail(Fault::Gap, cause, Some(next))
        };
        let both = "both the archive and the broker";
        match (self.preference, broker_start, lack) {
            (_, _, Lack::Tail(Some(end))) => missing(end, "the archive, which had them earlier"),
            (None, _, Lack::Tail(None)) => {
                WhenDry::Fail(Fault::Gap, "the archive's last segments have gone".to_owned(), None)
            }
            (_, _, Lack::Outcome) => {
                self.warn(format_args!(
                    "{partition}: the transaction at offset {at} has no outcome yet"
                ));
                WhenDry::Retry(self.poll_interval)
            }
            (None, _, Lack::Start(Some(_))) | (_, Some(_), Lack::Start(_)) => {
                // It would refuse a re-created topic again, if the reset led to the same offset.
                self.cursor = None;
                WhenDry::Reset
            }
            (None, _, Lack::Middle(next)) => {
                missing(next, "the archive; if the topic is compacted, set archive.compacted=true")
            }
            (None, _, Lack::Start(None)) => WhenDry::Wait(self.poll_interval),
            (None, _, Lack::Rest(reason)) => {
                self.note(partition, at, reason);
                WhenDry::Wait(self.poll_interval)
            }
            (_, Some(start), Lack::Middle(next)) => missing(next.min(start), both),
            (_, Some(start), Lack::Rest(_) | Lack::Tail(None)) => missing(start, both),
            (Some(Preference::Feed), None, Lack::Start(Some(next)) | Lack::Middle(next)) => {
                WhenDry::Broker(Some(next))
            }
            (_, None, _) => WhenDry::Broker(None),
        }
    }

    /// Says once that there are more bytes than records.
    fn note(&mut self, partition: &TopicPartition, at: Offset, reason: StopReason) {
        let why = match reason {
            StopReason::Undecided => "the outcome of the transaction there is not in the archive",
            StopReason::CutOff => "the batch there is not written in full",
            StopReason::HighWatermark => {
                "the broker's checkpoint does not show that the rest is replicated"
            }
            _ => return,
        };
        if self.noted_at.replace(at) != Some(at) {
            tracing::warn!("{partition}: stopping before offset {at}, since {why}");
        }
    }
}
