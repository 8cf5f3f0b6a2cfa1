//! Fetch sessions as a broker keeps them. It fetches what it remembers, whatever the client meant.

use klamm_protocol::fetch::{FetchPartition, FetchRequest};
use klamm_protocol::{ApiVersion, ErrorCode, Offset, PartitionId, Uuid};

use super::{Cluster, TOPICS};

#[derive(Clone)]
pub(super) struct Session {
    /// 0 if the broker does not keep it.
    pub(super) id: i32,
    pub(super) members: Vec<Member>,
    epoch: i32,
    by_id: bool,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) topic: TopicRef,
    pub(super) asked: FetchPartition,
    /// The high watermark and log start that were last sent.
    pub(super) sent: Option<(Offset, Offset)>,
}

/// A topic as a request names it: by name or by id, and never both.
pub(super) type TopicRef = (&'static str, Uuid);

impl Cluster {
    /// The session that the request opens or continues.
    pub(super) fn join(
        &mut self,
        broker: usize,
        request: &FetchRequest<'_>,
        version: ApiVersion,
    ) -> Result<Session, ErrorCode> {
        let (sessions, by_id) = (&mut self.brokers[broker].sessions, version >= 13);
        if request.session_epoch <= 0 {
            sessions.retain(|session| session.id != request.session_id);
            let mut session = Session { id: 0, members: Vec::new(), epoch: 1, by_id };
            session.update(request);
            if request.session_epoch == 0 && self.setup.grants_sessions {
                self.serial += 1;
                session.id = self.serial;
                sessions.push(session.clone());
            }
            return Ok(session);
        }
        let session = sessions.iter_mut().find(|session| session.id == request.session_id);
        match session.ok_or(ErrorCode::FETCH_SESSION_ID_NOT_FOUND)? {
            session if session.epoch != request.session_epoch => {
                Err(ErrorCode::INVALID_FETCH_SESSION_EPOCH)
            }
            session if session.by_id != by_id => Err(ErrorCode::FETCH_SESSION_TOPIC_ID_ERROR),
            session => {
                session.epoch += 1;
                session.update(request);
                Ok(session.clone())
            }
        }
    }

    /// Keeps what a reply has changed, unless the session was evicted meanwhile.
    pub(super) fn store(&mut self, broker: usize, session: &Session) {
        let kept = self.brokers[broker].sessions.iter_mut().find(|it| it.id == session.id);
        kept.into_iter().for_each(|kept| kept.members.clone_from(&session.members));
    }
}

impl Session {
    fn update(&mut self, request: &FetchRequest<'_>) {
        for listed in request.topics {
            let topic = topic_ref(listed.topic, listed.topic_id);
            for asked in listed.partitions {
                match self.members.iter_mut().find(|it| it.is(topic, asked.partition)) {
                    Some(member) => member.asked = asked,
                    None => self.members.push(Member { topic, asked, sent: None }),
                }
            }
        }
        for forgotten in request.forgotten_topics_data {
            let topic = topic_ref(forgotten.topic, forgotten.topic_id);
            for index in forgotten.partitions {
                self.members.retain(|member| !member.is(topic, index));
            }
        }
    }
}

impl Member {
    fn is(&self, topic: TopicRef, index: PartitionId) -> bool {
        self.asked.partition == index && self.topic == topic
    }
}

fn topic_ref(name: &str, id: Uuid) -> TopicRef {
    (TOPICS.into_iter().find(|known| *known == name).unwrap_or_default(), id)
}
