//! What must hold whatever happens.
//!
//! The protocols leave a member no defence against three things, so for a session after each it is
//! excused from being a partition's only reader, and its commits from going forward:
//!
//! - Another process takes its classic instance id. It learns of that only from its next request.
//! - A JoinGroup or KIP-848 heartbeat that it gave up is served after a later one, and speaks for it.
//! - A broker up to 2.6.0 that has not had its SyncGroup answers a heartbeat and renews no session.
//!
//! A commit that is overtaken in the same way may take an offset back. Nothing excuses a lost record.

mod offsets;
mod ownership;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use klamm_group::{Error, ErrorKind, Settings};
use klamm_protocol::ErrorCode;
use klamm_protocol::consumer_protocol::ConsumerProtocolSubscription;
use klamm_protocol::join_group::JoinGroupRequest;
use klamm_testkit::GroupState;

use self::offsets::Stored;
use self::ownership::{Announced, Tenure};
use super::cluster::{Slot, Wish};
use super::process::Shelf;
use super::setup::{GROUP, SESSION};
use super::world::World;
use crate::journal::note;

/// Per member and second, besides those that its application calls for.
const MAX_REQUESTS: u32 = 60;

pub(super) struct Oracle {
    /// Those that are alive.
    pub(super) members: BTreeMap<usize, Member>,
    /// Whether a static member has returned in a way that hides a change from the classic leader:
    /// with another subscription, or as that leader, who does not learn what was assigned.
    pub(super) owes_rebalance: bool,
    pub(super) source_calls: u64,
    pub(super) changed_at: Instant,
    stored: BTreeMap<Slot, Stored>,
    commits_seen: usize,
    /// Until when each member is excused. It outlives the member, as its requests may.
    excuses: BTreeMap<usize, Instant>,
    /// The partitions that each member has ever moved back by hand.
    seeks: BTreeSet<(usize, Slot)>,
    admitted: usize,
}

pub(super) struct Member {
    pub(super) wish: Wish,
    /// When its last suspension ends.
    pub(super) resumes_at: Instant,
    settings: Settings,
    shelf: Shelf,
    tenures: BTreeMap<Slot, Tenure>,
    announced: BTreeMap<Slot, Announced>,
    /// Since when it has handed partitions over, which go to nobody until it joins again.
    owes_join: Option<Instant>,
    /// Since when its heartbeats have named a generation that is over.
    behind_since: Option<Instant>,
    /// The start of a second, and how many requests are left for it.
    allowance: (Instant, u32),
}

impl Oracle {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            members: BTreeMap::new(),
            owes_rebalance: false,
            source_calls: 0,
            changed_at: now,
            stored: BTreeMap::new(),
            commits_seen: 0,
            excuses: BTreeMap::new(),
            seeks: BTreeSet::new(),
            admitted: 0,
        }
    }

    pub(super) fn member(&mut self, id: usize) -> &mut Member {
        self.members.get_mut(&id).expect("a member that is alive")
    }
}

impl World {
    /// Returns the new member's number.
    pub(super) fn admit(&mut self, settings: &Settings, shelf: Shelf) -> usize {
        let (oracle, now) = (&mut self.oracle, self.journal.now);
        let member = Member {
            wish: Wish::default(),
            resumes_at: now,
            settings: settings.clone(),
            shelf,
            tenures: BTreeMap::new(),
            announced: BTreeMap::new(),
            owes_join: None,
            behind_since: None,
            allowance: (now, MAX_REQUESTS),
        };
        oracle.admitted += 1;
        oracle.members.insert(oracle.admitted, member);
        oracle.admitted
    }

    /// Within a session the member either hears from the coordinator or gives up.
    pub(super) fn excuse(&mut self, id: usize) {
        self.oracle.excuses.insert(id, self.journal.now + SESSION);
    }

    /// Notes the joins that the protocol leaves a member no defence against.
    pub(super) fn see_join(&mut self, id: usize, request: &JoinGroupRequest, is_overtaken: bool) {
        if is_overtaken {
            self.excuse(id);
        }
        let (Some(instance), "") = (&request.group_instance_id, &*request.member_id) else {
            return;
        };
        self.supplant(instance, id);
        let Some(view) = self.cluster.classic.view(GROUP) else { return };
        let earlier = view.members.iter().find(|it| it.instance_id.as_ref() == Some(instance));
        let Some(earlier) = earlier else { return };
        note!(self.journal, "static return", "{instance}");
        let wish = ConsumerProtocolSubscription::from_bytes(&request.protocols[0].metadata);
        self.oracle.owes_rebalance |= view.leader.as_ref() == Some(&earlier.id)
            || wish.expect("a subscription").topics != earlier.subscribed;
    }

    /// A heartbeat has been answered with "rebalancing", which may not have renewed the session.
    pub(super) fn see_rebalancing(&mut self, id: usize, member_id: &str) {
        let Some(view) = self.cluster.classic.view(GROUP) else { return };
        let is_idle = view.members.iter().any(|it| it.id == member_id && !it.is_waiting);
        if view.state == GroupState::CompletingRebalance && is_idle && !self.setup.is_gentle {
            self.excuse(id);
        }
    }

    /// A member whose JoinGroup answer was lost cannot renew its session until it has joined again.
    /// That may cost it its partitions, so the run is no longer gentle.
    pub(super) fn see_generation(&mut self, id: usize, generation: i32) {
        let (view, now) = (self.cluster.classic.view(GROUP), self.journal.now);
        let Some(member) = self.oracle.members.get_mut(&id) else { return };
        let is_behind = view.is_some_and(|it| generation < it.generation);
        member.behind_since = is_behind.then(|| member.behind_since.unwrap_or(now));
        self.setup.is_gentle &= member.behind_since.is_none_or(|since| now < since + SESSION / 6);
    }

    /// A loading coordinator has accepted a heartbeat, so one that is out already still cannot know.
    pub(super) fn see_blind_answer(&mut self, id: usize) {
        if self.is_excused(id) {
            self.excuse(id);
        }
    }

    /// `successor` claims a classic instance id.
    fn supplant(&mut self, instance: &str, successor: usize) {
        for (&id, member) in self.oracle.members.iter().filter(|(id, _)| **id != successor) {
            if member.settings.instance_id.as_deref() == Some(instance) {
                self.oracle.excuses.insert(id, self.journal.now + SESSION);
            }
        }
    }

    pub(super) fn count_request(&mut self, id: usize) {
        let (allowance, now) = (&mut self.oracle.member(id).allowance, self.journal.now);
        if now >= allowance.0 + Duration::from_secs(1) {
            *allowance = (now, MAX_REQUESTS);
        }
        assert!(allowance.1 > 0, "member {id} floods its brokers");
        allowance.1 -= 1;
    }

    /// Over a slow line, retries without a pause would stay within the allowance.
    pub(super) fn count_refusal(&mut self, id: usize) {
        if self.oracle.members.contains_key(&id) {
            (0..2).for_each(|_| self.count_request(id));
        }
    }

    pub(super) fn allow_request(&mut self, id: usize) {
        self.oracle.member(id).allowance.1 += 1;
    }

    /// The only errors that these brokers give cause for come of sharing an instance id.
    pub(super) fn check_error(&mut self, id: usize, error: &Error) {
        let kind = match error.kind() {
            ErrorKind::Fenced => "fenced",
            ErrorKind::JoinRefused(ErrorCode::UNRELEASED_INSTANCE_ID) => "instance unreleased",
            _ => panic!("member {id}: {error}"),
        };
        note!(self.journal, kind, "member {id}: {error}");
        let is_static = self.oracle.member(id).settings.instance_id.is_some();
        assert!(is_static && !self.setup.is_gentle, "member {id}: {error}");
    }

    fn is_excused(&self, id: usize) -> bool {
        self.oracle.excuses.get(&id).is_some_and(|until| self.journal.now <= *until)
    }
}
