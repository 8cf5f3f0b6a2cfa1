//! What faults are aimed at.

use xtask::lab::{Cluster, Cut, Party};

use super::Kind;
use crate::OFFSETS;
use crate::clients::Crew;

/// Some processes, of which one at a time is a victim.
pub(crate) trait Target: Send {
    fn name(&self) -> &'static str;
    /// Returns the index of a victim. Each round has one fault of each kind.
    fn choose(&mut self, kind: Kind, round: usize, dice: usize) -> usize;
    fn name_of(&self, victim: usize) -> String;
    fn party(&self, victim: usize, cut: Cut) -> Party;
    fn kill(&mut self, victim: usize);
    fn restart(&mut self, victim: usize);
    fn pause(&mut self, victim: usize);
    fn resume(&mut self, victim: usize);
    /// Returns once the next fault may come.
    fn recover(&mut self, victim: usize);
}

pub(crate) struct Brokers<'a>(pub(crate) &'a mut Cluster);

impl Brokers<'_> {
    pub(crate) const NAME: &'static str = "brokers";
}

impl Target for Brokers<'_> {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    /// The groups' coordinator gets half of the faults.
    fn choose(&mut self, _: Kind, _: usize, dice: usize) -> usize {
        match dice % 4 {
            3 => self.0.leader(OFFSETS, 0).unwrap() as usize - 1,
            index => index,
        }
    }

    fn name_of(&self, victim: usize) -> String {
        format!("broker-{}", Cluster::IDS[victim])
    }

    /// After a black hole the clients must find new leaders, and after the others the old ones.
    fn party(&self, victim: usize, cut: Cut) -> Party {
        match cut {
            Cut::BlackHole => Party::Broker(Cluster::IDS[victim]),
            Cut::LostReplies | Cut::Reset => Party::ClientsOf(Cluster::IDS[victim]),
        }
    }

    fn kill(&mut self, victim: usize) {
        self.0.kill(Cluster::IDS[victim]);
    }

    fn restart(&mut self, victim: usize) {
        self.0.restart(Cluster::IDS[victim]).unwrap();
    }

    fn pause(&mut self, victim: usize) {
        self.0.pause(Cluster::IDS[victim]).unwrap();
    }

    fn resume(&mut self, victim: usize) {
        self.0.resume(Cluster::IDS[victim]).unwrap();
    }

    fn recover(&mut self, victim: usize) {
        self.0.wait_until_in_sync(Cluster::IDS[victim]).unwrap();
    }
}

impl Target for Crew<'_> {
    fn name(&self) -> &'static str {
        self.role.name()
    }

    /// The first client is never killed, and gets all other faults of every second round.
    fn choose(&mut self, kind: Kind, round: usize, dice: usize) -> usize {
        match kind != Kind::Kill && round.is_multiple_of(2) {
            true => 0,
            false => 1 + dice % (self.clients.len() - 1),
        }
    }

    fn name_of(&self, victim: usize) -> String {
        self.clients[victim].name.clone()
    }

    fn party(&self, victim: usize, _: Cut) -> Party {
        Party::Client(self.name_of(victim))
    }

    fn kill(&mut self, victim: usize) {
        self.clients.remove(victim).assert_is_running();
    }

    fn restart(&mut self, _: usize) {
        self.add();
    }

    fn pause(&mut self, victim: usize) {
        self.clients[victim].process.pause().unwrap();
    }

    fn resume(&mut self, victim: usize) {
        self.clients[victim].process.resume().unwrap();
    }

    /// It waits for nothing, so that faults also meet the rebalances that earlier ones began.
    fn recover(&mut self, _: usize) {
        self.clients.iter_mut().for_each(|client| client.assert_is_running());
    }
}
