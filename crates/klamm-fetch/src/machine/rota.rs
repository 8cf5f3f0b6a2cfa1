//! Which of many partitions that are behind a fetch names.
//!
//! A broker reads from the log of each, though only a few fit in the reply. So while replies come
//! back full, they take turns, and the link does not even look at those that rest until theirs.
//! Partitions that have caught up or have a stream are always named.

use klamm_chunk::Offset;

use super::fetch::Limits;
use super::member::Member;
use super::topics::Key;

/// The backlog that is named would fill this many replies, as its size is only a guess.
const COVER: u64 = 2;

#[derive(Debug, Default)]
pub(super) struct Rota {
    /// Only after a reply that was at least half full. After any other, every partition is named.
    scale: Option<Scale>,
    /// One for each of the link's keys.
    places: Vec<Place>,
    /// Whether any may be resting.
    has_turns: bool,
    /// The partition whose turn came last.
    last: Option<Key>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Awake,
    /// Its turn began at this offset, and lasts until it has got records. It is kept here, since
    /// fetches that leave the partition out, such as those for streams alone, may come between.
    Turn(Offset),
    /// It rests, this many offsets behind.
    Resting(u64),
    /// It has been read to its stop, so it is looked at once a round and takes no room.
    Finished,
}

/// Turns a lag into bytes of a reply.
#[derive(Debug, Clone, Copy)]
struct Scale {
    bytes_per_offset: u64,
    limits: Limits,
}

impl Rota {
    /// The link has new keys, and this many.
    pub(super) fn restart(&mut self, places: usize) {
        self.places.clear();
        self.places.resize(places, Place::Awake);
        self.has_turns = false;
    }

    pub(super) fn is_resting(&self, place: usize) -> bool {
        matches!(self.places[place], Place::Resting(_) | Place::Finished)
    }

    pub(super) fn last(&self) -> Option<Key> {
        self.last
    }

    /// Ends every rest, and returns whether there may have been any.
    pub(super) fn rouse_all(&mut self) -> bool {
        if self.has_turns {
            self.places.fill(Place::Awake);
        }
        std::mem::take(&mut self.has_turns)
    }

    pub(super) fn rouse(&mut self, keys: &[Key], key: Key) {
        if let Ok(place) = keys.binary_search(&key) {
            self.places[place].rouse();
        }
    }

    pub(super) fn note_finished(&mut self, place: usize) {
        if self.has_turns {
            self.places[place] = Place::Finished;
        }
    }

    /// Rouses those whose turn is next.
    pub(super) fn note_reply(&mut self, keys: &[Key], bytes: usize, offsets: u64, limits: Limits) {
        let is_full = offsets > 0 && bytes >= limits.reply / 2;
        self.scale =
            is_full.then(|| Scale { bytes_per_offset: (bytes as u64).div_ceil(offsets), limits });
        let Some(scale) = self.scale.filter(|_| self.has_turns) else {
            self.rouse_all();
            return;
        };
        let (next, mut room) = (keys.partition_point(|key| Some(*key) <= self.last), scale.room());
        let (later, first) = self.places.split_at_mut(next);
        for place in first.iter_mut().chain(later) {
            room = room.saturating_sub(scale.bytes(place.rouse()));
            if room == 0 {
                break;
            }
        }
    }

    /// Drops the members whose turn it is not, and returns whether any partition may be left out.
    pub(super) fn thin(&mut self, keys: &[Key], members: &mut Vec<Member>) -> bool {
        let Some(scale) = self.scale else { return false };
        let place = |member: &Member| keys.partition_point(|key| *key < member.key);
        let mut room = scale.room();
        for member in members.iter_mut().filter(|it| it.lag > 0) {
            member.waits = self.places[place(member)] != Place::Turn(member.offset);
            room = room.saturating_sub(if member.waits { 0 } else { scale.bytes(member.lag) });
        }
        let next = members.partition_point(|member| Some(member.key) <= self.last);
        let (later, first) = members.split_at_mut(next);
        // Always one, so that partitions that the broker never serves cannot hold up the rest.
        for member in first.iter_mut().chain(later).filter(|it| it.waits) {
            (member.waits, self.last) = (false, Some(member.key));
            self.places[place(member)] = Place::Turn(member.offset);
            room = room.saturating_sub(scale.bytes(member.lag));
            if room == 0 {
                break;
            }
        }
        for member in members.extract_if(.., |member| member.waits) {
            self.places[place(&member)] = Place::Resting(member.lag);
            self.has_turns = true;
        }
        self.has_turns
    }
}

impl Place {
    /// Ends a rest, and returns the lag that it began with.
    fn rouse(&mut self) -> u64 {
        let lag = match *self {
            Self::Awake | Self::Turn(_) => return 0,
            Self::Resting(lag) => lag,
            Self::Finished => 0,
        };
        *self = Self::Awake;
        lag
    }
}

impl Scale {
    fn room(self) -> u64 {
        COVER * self.limits.reply as u64
    }

    fn bytes(self, lag: u64) -> u64 {
        lag.saturating_mul(self.bytes_per_offset).min(self.limits.partition as u64)
    }
}
