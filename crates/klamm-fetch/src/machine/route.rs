//! Which broker a partition is read from.

use std::time::Instant;

use klamm_chunk::{BrokerId, LeaderEpoch, Offset};
use klamm_cluster::shared::OlderReports;

#[derive(Debug, Default)]
pub(super) struct Route {
    leader: Option<BrokerId>,
    /// The last real epoch. A report without one does not erase it.
    epoch: Option<LeaderEpoch>,
    lower_reports: OlderReports,
    replica: Option<Replica>,
}

/// The follower that the leader sent us to.
#[derive(Debug, Clone, Copy)]
struct Replica {
    broker: BrokerId,
    until: Instant,
    leaders_end: Option<Offset>,
}

/// What a report did to a route.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Change {
    None,
    /// The leader is another, but the log is the same as far as anyone can tell.
    Leader,
    /// There has been an election, so the position has to be checked against the new log.
    Epoch,
}

impl Route {
    pub(super) fn source(&self) -> Option<BrokerId> {
        self.replica().or(self.leader)
    }

    pub(super) fn epoch(&self) -> Option<LeaderEpoch> {
        self.epoch
    }

    pub(super) fn replica(&self) -> Option<BrokerId> {
        self.replica.map(|replica| replica.broker)
    }

    /// Where the leader's log ended when it sent us to the follower, which may lag behind that.
    pub(super) fn leaders_end(&self) -> Option<Offset> {
        self.replica?.leaders_end
    }

    pub(super) fn prefer(&mut self, broker: BrokerId, until: Instant, leaders_end: Option<Offset>) {
        self.replica = Some(Replica { broker, until, leaders_end });
    }

    pub(super) fn replica_expired(&self, now: Instant) -> bool {
        self.replica.is_some_and(|replica| now >= replica.until)
    }

    /// Goes back to the leader. Returns whether that is a move.
    pub(super) fn forget_replica(&mut self) -> bool {
        self.replica.take().is_some()
    }

    /// Takes in what metadata or a leader hint says. `failing` is whether the present route is.
    pub(super) fn report(
        &mut self,
        leader: Option<BrokerId>,
        epoch: Option<LeaderEpoch>,
        failing: bool,
    ) -> Change {
        if !self.lower_reports.believes(epoch.is_some() && epoch < self.epoch, failing) {
            return Change::None;
        }
        let change = match epoch {
            Some(_) if epoch != self.epoch => Change::Epoch,
            _ if leader != self.leader => Change::Leader,
            _ => Change::None,
        };
        self.replica.take_if(|_| change != Change::None);
        (self.leader, self.epoch) = (leader, epoch.or(self.epoch));
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(route: &mut Route, leader: i32, epoch: i32, failing: bool) -> Change {
        route.report(Some(BrokerId(leader)), LeaderEpoch(epoch).known(), failing)
    }

    #[test]
    fn reports_without_an_epoch_do_not_hide_the_election_that_follows() {
        let mut route = Route::default();
        report(&mut route, 1, 5, false);
        for _ in 0..10 {
            assert_eq!(report(&mut route, 1, -1, true), Change::None);
            assert_eq!(route.epoch(), Some(LeaderEpoch(5)));
        }
        assert_eq!(report(&mut route, 1, 6, true), Change::Epoch);
    }

    #[test]
    fn a_lasting_lower_epoch_is_believed_but_only_while_reading_fails() {
        let mut route = Route::default();
        report(&mut route, 1, 5, false);
        assert!((0..100).all(|_| report(&mut route, 2, 4, false) == Change::None));
        let believed = (1..100).find(|_| report(&mut route, 2, 4, true) == Change::Epoch);
        assert_eq!((believed, route.source()), (Some(10), Some(BrokerId(2))));
    }
}
