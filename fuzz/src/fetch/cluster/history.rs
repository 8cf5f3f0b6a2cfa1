//! What befalls the cluster.

use super::{Cluster, Log, Slot};
use crate::dice::Dice;
use crate::journal::{Journal, note};

const MAX_PARTITIONS: usize = 8;

impl Cluster {
    pub(in crate::fetch) fn produce(&mut self, slot: Slot, count: usize, journal: &mut Journal) {
        for _ in 0..count {
            let kind = self.append_any(slot, journal.timestamp());
            let partition = &self.partitions[slot];
            note!(journal, kind, "{} to {}", partition.name, partition.log().end());
        }
    }

    pub(in crate::fetch) fn change(&mut self, dice: &mut Dice, journal: &mut Journal) {
        let (slot, broker) = (dice.below(self.partitions.len()), dice.below(self.brokers.len()));
        let kind = match dice.below(16) {
            0..=2 => {
                self.elect(slot);
                "clean election"
            }
            3..=6 => self.elect_unclean(slot, dice),
            7 | 8 => self.expire(slot, dice),
            9 | 10 if self.brokers[broker].up => self.stop(broker, dice.one_in(2)),
            9 | 10 => self.start_brokers(),
            11 | 12 if self.setup.release.shows_recreation() => self.recreate(slot, dice.one_in(3)),
            13 if self.partitions.len() < MAX_PARTITIONS => {
                self.add_partition(self.partitions[slot].topic);
                "partition created"
            }
            14 => {
                self.partitions[slot].follower_end = Some(self.partitions[slot].log().end());
                "follower stuck"
            }
            _ => {
                self.brokers[broker].sessions.clear();
                "sessions evicted"
            }
        };
        self.publish(kind, slot, journal);
    }

    /// An unclean election, with new records at the lost offsets before the client can look.
    pub(in crate::fetch) fn truncate(&mut self, dice: &mut Dice, journal: &mut Journal) {
        let slot = dice.below(self.partitions.len().min(2));
        let kind = self.elect_unclean(slot, dice);
        self.publish(kind, slot, journal);
        self.produce(slot, dice.below(5), journal);
    }

    /// Ends every fault and every transaction.
    pub(in crate::fetch) fn heal(&mut self, journal: &mut Journal) {
        self.tricks = Default::default();
        self.topics.iter_mut().for_each(|topic| topic.deleted = false);
        self.start_brokers();
        for slot in 0..self.partitions.len() {
            self.partitions[slot].follower_end = None;
            self.end_transactions(slot, journal.timestamp());
        }
    }

    pub(super) fn elect(&mut self, slot: Slot) {
        let epoch = self.partitions[slot].log().epoch().0 + 1;
        self.install_leader(slot, epoch);
    }

    fn publish(&mut self, kind: &'static str, slot: Slot, journal: &mut Journal) {
        let (partition, log) = (&self.partitions[slot], self.partitions[slot].log());
        let up = self.brokers.iter().map(|broker| broker.up).collect::<Vec<_>>();
        let state = (partition.leader, log.epoch(), log.start..log.end());
        note!(journal, kind, "{} is now {state:?}, and brokers are up: {up:?}", partition.name);
        self.views.push(self.view());
    }

    fn install_leader(&mut self, slot: Slot, epoch: i32) {
        let up: Vec<_> = (0..self.brokers.len()).filter(|id| self.brokers[*id].up).collect();
        let mut any = || (!up.is_empty()).then(|| self.dice.pick(&up));
        let partition = &mut self.partitions[slot];
        partition.leader = any();
        partition.follower = any().filter(|follower| Some(*follower) != partition.leader);
        partition.follower_end = None;
        partition.log_mut().begin_epoch(epoch);
    }

    /// Elects a replica that is behind, or one that led before an earlier unclean election.
    fn elect_unclean(&mut self, slot: Slot, dice: &mut Dice) -> &'static str {
        let partition = &mut self.partitions[slot];
        let (epoch, deletions) = (partition.log().epoch().0 + 1, partition.log().deletions);
        // A legacy entry at the end of a read leaves a client no epoch to ask about.
        let legacy = partition.log().entries.iter().rfind(|entry| entry.legacy);
        let eligible =
            |log: &&Log| log.deletions == deletions && legacy.is_none_or(|it| log.holds(it));
        let replicas: Vec<_> = partition.logs.iter().filter(eligible).collect();
        let mut log = dice.pick(&replicas).clone();
        log.cut(dice.below(5));
        partition.logs.push(log);
        self.install_leader(slot, epoch);
        "unclean election"
    }

    fn expire(&mut self, slot: Slot, dice: &mut Dice) -> &'static str {
        let partition = &mut self.partitions[slot];
        partition.follower_end = None;
        let log = partition.log_mut();
        log.start = dice.between(log.start, log.visible_end(true));
        "retention"
    }

    fn stop(&mut self, id: usize, moves: bool) -> &'static str {
        let broker = &mut self.brokers[id];
        (broker.up, broker.stops) = (false, broker.stops + 1);
        broker.sessions.clear();
        broker.port += if moves { 10 } else { 0 };
        self.elect_where(Some(id));
        if moves { "broker moved" } else { "broker stopped" }
    }

    fn start_brokers(&mut self) -> &'static str {
        self.brokers.iter_mut().for_each(|broker| broker.up = true);
        self.elect_where(None);
        "brokers started"
    }

    fn elect_where(&mut self, leader: Option<usize>) {
        for slot in 0..self.partitions.len() {
            if self.partitions[slot].leader == leader {
                self.elect(slot);
            }
        }
    }

    /// Deletes the slot's topic, and unless it `stays_away` creates it again at once.
    fn recreate(&mut self, slot: Slot, stays_away: bool) -> &'static str {
        let index = self.partitions[slot].topic;
        let topic = &mut self.topics[index];
        (topic.deletions, topic.deleted) = (topic.deletions + 1, stays_away);
        for slot in self.slots_of(index).collect::<Vec<_>>() {
            self.partitions[slot].logs.push(Log::new(self.topics[index].deletions));
            self.elect(slot);
        }
        if stays_away { "topic deleted" } else { "topic recreated" }
    }
}
