//! The coordinator of one KIP-848 group.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use klamm_protocol::consumer_group_heartbeat::{
    Assignment, ConsumerGroupHeartbeatRequest as Request,
    ConsumerGroupHeartbeatResponse as Response, TopicPartitions,
};
use klamm_protocol::{ErrorCode, PartitionId};

use super::logs::{Logs, Slot, Wish, topic_id, topic_of};
use crate::group::setup::SESSION;
use crate::journal::{Journal, note};

const STEPPED_OUT: i32 = -2;

pub(super) struct Modern {
    members: BTreeMap<String, Member>,
    epoch: i32,
    /// Whose each partition should be, as of `epoch`.
    target: BTreeMap<Slot, String>,
    /// What the target was worked out from.
    basis: (Vec<(String, Wish)>, usize),
    is_sticky: bool,
    interval: Duration,
}

struct Member {
    instance_id: Option<String>,
    epoch: i32,
    previous_epoch: i32,
    wish: Wish,
    assigned: BTreeSet<Slot>,
    /// What it has been told to give up, and by when.
    revoking: Option<(BTreeSet<Slot>, Instant)>,
    rebalance_timeout: Duration,
    heard_at: Instant,
}

impl Modern {
    pub(super) fn new(is_sticky: bool, interval: Duration) -> Self {
        let (members, target, basis) = Default::default();
        Self { members, epoch: 0, target, basis, is_sticky, interval }
    }

    /// Whether it has this many members, all of them where they should be.
    pub(super) fn is_stable_with(&self, members: usize) -> bool {
        self.members.len() == members && self.members.values().all(|it| it.epoch == self.epoch)
    }

    /// A new coordinator has everything but the timers.
    pub(super) fn load(&mut self, now: Instant) {
        for member in self.members.values_mut() {
            member.heard_at = now;
            member.revoking.iter_mut().for_each(|(_, due)| *due = now + member.rebalance_timeout);
        }
    }

    pub(super) fn expire(&mut self, journal: &mut Journal) {
        self.members.retain(|id, member| {
            let is_late = member.revoking.as_ref().is_some_and(|(_, due)| *due <= journal.now);
            if is_late {
                note!(journal, "revocation overdue", "{id}");
            }
            !is_late && journal.now < member.heard_at + SESSION
        });
    }

    /// Whether a request for offsets may be made under this epoch.
    pub(super) fn admit(&self, id: &str, epoch: i32) -> Result<(), ErrorCode> {
        let member = self.members.get(id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if member.epoch == epoch { Ok(()) } else { Err(ErrorCode::STALE_MEMBER_EPOCH) }
    }

    pub(super) fn heartbeat(
        &mut self,
        request: &Request,
        logs: &Logs,
        journal: &mut Journal,
    ) -> Result<Response, ErrorCode> {
        let (id, epoch, now) = (&request.member_id, request.member_epoch, journal.now);
        let owned = request.topic_partitions.as_deref().map(slots);
        let is_full = request.rebalance_timeout_ms >= 0
            && request.subscribed_topic_names.is_some()
            && owned.is_some();
        if epoch == 0 {
            assert!(is_full && owned == Some(BTreeSet::new()), "an invalid join: {request:?}");
            self.join(request, now)?;
        }
        let holder = self.holder(request);
        if holder.as_ref().is_some_and(|holder| holder != id) {
            return Err(ErrorCode::FENCED_INSTANCE_ID);
        }
        let member = self.members.get_mut(id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        let response = Response::default().member_id(Some(id.clone()));
        if epoch == STEPPED_OUT {
            note!(journal, "stepped out", "{id}");
            (member.epoch, member.revoking) = (STEPPED_OUT, None);
            return Ok(response.member_epoch(epoch));
        } else if epoch < 0 {
            self.members.remove(id);
            return Ok(response.member_epoch(epoch));
        } else if epoch != 0 && epoch != member.epoch {
            let fits = owned.as_ref().is_some_and(|owned| owned.is_subset(&member.assigned));
            if epoch != member.previous_epoch || !fits || member.epoch == STEPPED_OUT {
                note!(journal, "epoch fenced", "{id}");
                return Err(ErrorCode::FENCED_MEMBER_EPOCH);
            }
            note!(journal, "previous epoch", "{id}");
        }
        member.update(request, now);
        let before = member.assigned.clone();
        self.assign(logs);
        self.reconcile(id, owned.as_ref(), journal);
        let member = &self.members[id];
        let assignment = (is_full || member.assigned != before).then(|| listed(&member.assigned));
        Ok(response
            .member_epoch(member.epoch)
            .heartbeat_interval_ms(self.interval.as_millis() as i32)
            .assignment(assignment))
    }

    /// The member that has the request's instance id.
    fn holder(&self, request: &Request) -> Option<String> {
        request.instance_id.as_ref()?;
        let found = self.members.iter().find(|(_, it)| it.instance_id == request.instance_id);
        found.map(|(id, _)| id.clone())
    }

    fn join(&mut self, request: &Request, now: Instant) -> Result<(), ErrorCode> {
        let id = &request.member_id;
        if let Some(holder) = self.holder(request) {
            if self.members[&holder].epoch != STEPPED_OUT {
                return Err(ErrorCode::UNRELEASED_INSTANCE_ID);
            }
            let member = self.members.remove(&holder).expect("it was just found");
            self.members.insert(id.clone(), Member { epoch: 0, previous_epoch: 0, ..member });
            self.target.values_mut().filter(|it| **it == holder).for_each(|it| it.clone_from(id));
        }
        self.members.entry(id.clone()).or_insert_with(|| Member {
            instance_id: request.instance_id.clone(),
            epoch: 0,
            previous_epoch: 0,
            wish: Wish::default(),
            assigned: BTreeSet::new(),
            revoking: None,
            rebalance_timeout: Duration::ZERO,
            heard_at: now,
        });
        Ok(())
    }

    /// Starts a new epoch if the members, their subscriptions or the partitions have changed.
    fn assign(&mut self, logs: &Logs) {
        let wishes = self.members.iter().map(|(id, member)| (id, &member.wish));
        let known = self.basis.0.iter().map(|(id, wish)| (id, wish));
        if logs.0.len() == self.basis.1 && wishes.clone().eq(known) {
            return;
        }
        self.basis = (wishes.map(|(id, it)| (id.clone(), it.clone())).collect(), logs.0.len());
        self.epoch += 1;
        let earlier = std::mem::take(&mut self.target);
        for &slot in logs.0.keys() {
            let cost = |id: &&String| {
                let moves = self.is_sticky && earlier.get(&slot) != Some(id);
                (self.target.values().filter(|owner| owner == id).count(), moves)
            };
            let willing = self.members.iter().filter(|(_, member)| member.wish.covers(slot));
            if let Some(id) = willing.map(|(id, _)| id).min_by_key(cost) {
                self.target.insert(slot, id.clone());
            }
        }
    }

    /// Moves one member a step towards the target. A null `owned` gives nothing up.
    fn reconcile(&mut self, id: &str, owned: Option<&BTreeSet<Slot>>, journal: &mut Journal) {
        let owns_any = |slots: &BTreeSet<Slot>| owned.is_none_or(|it| !it.is_disjoint(slots));
        let due = self.target.iter().filter(|(_, owner)| *owner == id).map(|(slot, _)| *slot);
        let is_held = |slot: &Slot| {
            self.members.iter().any(|(other, member)| other != id && member.holds(slot))
        };
        let (withheld, free): (BTreeSet<_>, BTreeSet<_>) = due.partition(is_held);
        let member = self.members.get_mut(id).expect("it has been admitted");
        if member.revoking.as_ref().is_some_and(|(slots, _)| owns_any(slots)) {
            return;
        }
        let going = &member.assigned - &free;
        if !going.is_empty() && owns_any(&going) {
            member.assigned = &member.assigned - &going;
            member.revoking = Some((going, journal.now + member.rebalance_timeout));
            return;
        }
        if !withheld.is_empty() {
            note!(journal, "withheld", "{withheld:?} from {id}");
        }
        if member.epoch != self.epoch {
            (member.previous_epoch, member.epoch) = (member.epoch, self.epoch);
        }
        (member.assigned, member.revoking) = (free, None);
    }
}

impl Member {
    fn holds(&self, slot: &Slot) -> bool {
        self.assigned.contains(slot) || self.revoking.iter().any(|(it, _)| it.contains(slot))
    }

    fn update(&mut self, request: &Request, now: Instant) {
        self.heard_at = now;
        if let Some(names) = &request.subscribed_topic_names {
            self.wish.names.clone_from(names);
        }
        if let Some(pattern) = &request.subscribed_topic_regex {
            self.wish.has_pattern = !pattern.is_empty();
        }
        if let Ok(millis) = request.rebalance_timeout_ms.try_into() {
            self.rebalance_timeout = Duration::from_millis(millis);
        }
    }
}

pub(super) fn slots(topics: &[TopicPartitions]) -> BTreeSet<Slot> {
    let mut slots = BTreeSet::new();
    for topic in topics {
        slots.extend(topic.partitions.iter().map(|id| Slot(topic_of(topic.topic_id), id.0)));
    }
    slots
}

fn listed(slots: &BTreeSet<Slot>) -> Assignment {
    let slots = Vec::from_iter(slots);
    let topics = slots.chunk_by(|a, b| a.0 == b.0).map(|run| {
        let partitions = run.iter().map(|slot| PartitionId(slot.1)).collect();
        TopicPartitions::default().topic_id(topic_id(run[0].0)).partitions(partitions)
    });
    Assignment::default().topic_partitions(topics.collect())
}
