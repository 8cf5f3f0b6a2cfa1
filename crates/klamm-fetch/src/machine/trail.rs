//! The leader epochs of what was last delivered, to tell where a new leader's log parts from it.
//!
//! The last epoch alone will not do. If a replica that missed it is elected, that one's own older
//! epoch can reach past the position, with other records at the same offsets.

use klamm_chunk::{LeaderEpoch, Offset};

/// A replica that missed more epochs than this is taken to part at the oldest that is remembered.
const REMEMBERED: usize = 8;

/// Each epoch and the position at which it began, newest first.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Trail([Option<(LeaderEpoch, Offset)>; REMEMBERED]);

impl Trail {
    pub(super) fn last_epoch(&self) -> Option<LeaderEpoch> {
        self.0[0].map(|(epoch, _)| epoch)
    }

    /// Batches of `epoch` were passed from `from` on. Legacy ones have none, and so break the trail.
    pub(super) fn extend(&mut self, epoch: Option<LeaderEpoch>, from: Offset) {
        match epoch {
            _ if epoch == self.last_epoch() => {}
            None => *self = Self::default(),
            Some(epoch) => {
                self.0.rotate_right(1);
                self.0[0] = Some((epoch, from));
            }
        }
    }

    /// How far the trail agrees with a log in which `epoch` is the last of its epochs and ends at `end`.
    pub(super) fn agrees_up_to(&self, epoch: LeaderEpoch, end: Offset) -> Offset {
        let missed = self.0.iter().flatten().filter(|(ours, _)| *ours > epoch);
        missed.map(|(_, from)| *from).fold(end, Offset::min)
    }

    /// The part that lies before `offset`.
    pub(super) fn before(&self, offset: Offset) -> Self {
        let mut kept = self.0.into_iter().flatten().filter(|(_, from)| *from < offset);
        Self(std::array::from_fn(|_| kept.next()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_lacks_an_epoch_parts_where_that_began() {
        let mut trail = Trail::default();
        for (epoch, from) in [(1, 0), (1, 50), (3, 90), (4, 95)] {
            trail.extend(Some(LeaderEpoch(epoch)), Offset(from));
        }
        let parts = |epoch, end| trail.agrees_up_to(LeaderEpoch(epoch), Offset(end)).0;
        assert_eq!([parts(4, 120), parts(3, 120), parts(2, 120), parts(1, 80)], [120, 95, 90, 80]);
        assert_eq!(trail.before(Offset(90)).last_epoch(), Some(LeaderEpoch(1)));
    }
}
