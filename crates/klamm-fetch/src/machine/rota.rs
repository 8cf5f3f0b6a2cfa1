//! Which of many partitions that are behind a fetch names.
//!
//! A broker reads from the log of each, though only a few fit in the reply. So while replies come
//! back full, they take turns. Those that have caught up are always named.

use super::fetch::Limits;
use super::session::{Member, Session};
use super::topics::Key;

/// The backlog that is named would fill this many replies, as its size is only a guess.
const COVER: u64 = 2;

#[derive(Debug, Default)]
pub(super) struct Rota {
    /// Of the last reply, if that was at least half full. After any other, every partition is named.
    bytes_per_offset: Option<u64>,
    /// The partition whose turn came last.
    last: Option<Key>,
    /// Whether the last fetch left any out.
    has_turns: bool,
}

impl Rota {
    pub(super) fn note_reply(&mut self, bytes: usize, offsets: u64, limits: Limits) {
        let is_full = offsets > 0 && bytes >= limits.reply / 2;
        self.bytes_per_offset = is_full.then(|| (bytes as u64).div_ceil(offsets));
    }

    /// Drops the members whose turn it is not, and returns whether there were any. A turn lasts until
    /// the partition has got records.
    pub(super) fn thin(
        &mut self,
        members: &mut Vec<Member>,
        previous: &Session,
        limits: Limits,
    ) -> bool {
        let (had_turns, count) = (std::mem::take(&mut self.has_turns), members.len());
        let Some(bytes_per_offset) = self.bytes_per_offset else { return false };
        let bytes =
            |it: &Member| it.lag.saturating_mul(bytes_per_offset).min(limits.partition as u64);
        let mut room = COVER * limits.reply as u64;
        for member in members.iter_mut().filter(|it| it.lag > 0) {
            member.waits = !(had_turns && previous.asked_for(member));
            room = room.saturating_sub(if member.waits { 0 } else { bytes(member) });
        }
        let next = members.partition_point(|member| Some(member.key) <= self.last);
        let (later, first) = members.split_at_mut(next);
        // Always one, so that partitions that the broker never serves cannot hold up the rest.
        for member in first.iter_mut().chain(later).filter(|it| it.waits) {
            (member.waits, self.last) = (false, Some(member.key));
            room = room.saturating_sub(bytes(member));
            if room == 0 {
                break;
            }
        }
        members.retain(|member| !member.waits);
        self.has_turns = members.len() < count;
        self.has_turns
    }
}
