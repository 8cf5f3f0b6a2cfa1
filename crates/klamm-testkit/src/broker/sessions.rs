//! One broker's incremental fetch sessions (KIP-227).

use std::collections::HashMap;
use std::sync::Arc;

use klamm_protocol::fetch::{FetchPartition, PartitionData};
use klamm_protocol::{BrokerId, ErrorCode, Offset, PartitionId, Uuid};

pub(crate) struct Sessions {
    by_id: HashMap<i32, Session>,
    last_id: i32,
    slots: usize,
}

struct Session {
    next_epoch: i32,
    uses_topic_ids: bool,
    members: Vec<Member>,
}

/// A topic as a request names it. One that goes by name has no id, and an unknown id has no name.
#[derive(Clone)]
pub(super) struct TopicRef {
    pub(super) name: Arc<str>,
    pub(super) id: Uuid,
}

impl TopicRef {
    /// What tells topics apart: the id if there is one, or else the name.
    pub(super) fn key(&self) -> (Uuid, &str) {
        (self.id, if self.id == Uuid::NONE { &self.name } else { "" })
    }
}

/// A partition that is being fetched, with what the client was last told about it.
#[derive(Clone)]
pub(super) struct Member {
    pub(super) topic: TopicRef,
    pub(super) wanted: FetchPartition,
    told: Option<(Offset, Offset)>,
    had_records: bool,
}

impl Member {
    pub(super) fn new(topic: TopicRef, wanted: FetchPartition) -> Self {
        Self { topic, wanted, told: None, had_records: false }
    }

    /// Notes a result, and says whether an incremental response has to include it. A change of the
    /// last stable offset alone is not news, as in Kafka.
    pub(super) fn tell(&mut self, data: &PartitionData<'_>) -> bool {
        let told = data.error_code.is_ok().then_some((data.high_watermark, data.log_start_offset));
        let changed = std::mem::replace(&mut self.told, told) != told;
        self.had_records = data.records.is_some_and(|records| !records.is_empty());
        changed || self.had_records || is_urgent(data)
    }

    fn key(&self) -> ((Uuid, &str), PartitionId) {
        (self.topic.key(), self.wanted.partition)
    }
}

/// Whether a result ends a fetch's wait however few bytes there are.
pub(super) fn is_urgent(data: &PartitionData<'_>) -> bool {
    !data.error_code.is_ok()
        || data.preferred_read_replica.known().is_some()
        || data.diverging_epoch.end_offset.known().is_some()
}

impl Sessions {
    pub(super) fn new(broker: BrokerId, slots: usize) -> Self {
        // Far apart, so that a client which takes an id to the wrong broker is found out.
        Self { by_id: HashMap::new(), last_id: broker.0.wrapping_mul(1_000_000), slots }
    }

    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn clear(&mut self) {
        self.by_id.clear();
    }

    pub(super) fn close(&mut self, id: i32) {
        self.by_id.remove(&id);
    }

    pub(super) fn members(&self, id: i32) -> &[Member] {
        self.by_id.get(&id).map_or(&[], |session| &session.members)
    }

    /// The id that [`Self::open`] would give, or `None` if there is no room.
    pub(super) fn next_id(&self) -> Option<i32> {
        (self.len() < self.slots).then(|| successor(self.last_id))
    }

    pub(super) fn open(&mut self, members: Vec<Member>, uses_topic_ids: bool) {
        if let Some(id) = self.next_id() {
            self.last_id = id;
            self.by_id.insert(id, Session { next_epoch: 1, uses_topic_ids, members });
        }
    }

    /// Applies an incremental request, and returns all that is now to be fetched. If that is
    /// nothing, the session is closed.
    pub(super) fn advance(
        &mut self,
        (id, epoch): (i32, i32),
        uses_topic_ids: bool,
        listed: Vec<Member>,
        forgotten: &[(TopicRef, PartitionId)],
    ) -> Result<Vec<Member>, ErrorCode> {
        let session = self.by_id.get_mut(&id).ok_or(ErrorCode::FETCH_SESSION_ID_NOT_FOUND)?;
        if epoch != session.next_epoch {
            return Err(ErrorCode::INVALID_FETCH_SESSION_EPOCH);
        }
        if uses_topic_ids != session.uses_topic_ids {
            return Err(ErrorCode::FETCH_SESSION_TOPIC_ID_ERROR);
        }
        session.next_epoch = successor(epoch);

        let mut members = session.members.clone();
        let places: HashMap<_, _> =
            session.members.iter().map(Member::key).zip(0_usize..).collect();
        for update in listed {
            match places.get(&update.key()) {
                Some(&place) => members[place].wanted = update.wanted,
                None => members.push(update),
            }
        }
        members.retain(|member| {
            forgotten.iter().all(|(topic, id)| member.key() != (topic.key(), *id))
        });
        session.members.clone_from(&members);
        if members.is_empty() {
            self.close(id);
        }
        Ok(members)
    }

    /// Keeps what the response to `epoch` told the client, unless the session has moved on.
    pub(super) fn remember(&mut self, (id, epoch): (i32, i32), mut members: Vec<Member>) {
        if let Some(session) = self.by_id.get_mut(&id)
            && session.next_epoch == successor(epoch)
        {
            // Those that got records go to the back, so that the others cannot starve.
            members.sort_by_key(|member| member.had_records);
            session.members = members;
        }
    }
}

/// Ids and epochs wrap round to 1, since 0 and -1 have meanings of their own.
fn successor(number: i32) -> i32 {
    number.checked_add(1).unwrap_or(1)
}
