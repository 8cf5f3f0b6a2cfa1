//! Where each leader epoch of a log begins (KIP-101).

use klamm_protocol::{LeaderEpoch, Offset};

/// Never empty, and rising in both the epoch and its first offset.
pub(crate) struct Epochs(Vec<(LeaderEpoch, Offset)>);

impl Default for Epochs {
    fn default() -> Self {
        Self(vec![(LeaderEpoch(0), Offset(0))])
    }
}

impl Epochs {
    pub(crate) fn current(&self) -> LeaderEpoch {
        self.0[self.0.len() - 1].0
    }

    /// Notes a newer epoch. Those that have no records before `offset` are forgotten.
    pub(super) fn begin(&mut self, epoch: LeaderEpoch, offset: Offset) {
        if epoch > self.current() {
            self.0.retain(|&(_, start)| start < offset);
            self.0.push((epoch, offset));
        }
    }

    /// The epoch that `offset` was written in.
    pub(crate) fn at(&self, offset: Offset) -> LeaderEpoch {
        let found = self.0.iter().rfind(|&&(_, start)| start <= offset);
        found.map_or(LeaderEpoch::NONE, |&(epoch, _)| epoch)
    }

    /// The newest epoch that is not above `wanted`, and where it ends.
    pub(crate) fn end_of(
        &self,
        wanted: LeaderEpoch,
        log_end: Offset,
    ) -> Option<(LeaderEpoch, Offset)> {
        if wanted.known()? == self.current() {
            return Some((wanted, log_end));
        }
        let (up_to, later) = self.0.split_at(self.0.partition_point(|&(epoch, _)| epoch <= wanted));
        Some((up_to.last().map_or(wanted, |&(epoch, _)| epoch), later.first()?.1))
    }
}
