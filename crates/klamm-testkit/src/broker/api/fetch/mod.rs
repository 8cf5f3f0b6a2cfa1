//! Fetch. v3 has a limit on the response, v4 isolation, v7 sessions, v9 leader epochs, v11 racks,
//! v12 diverging epochs, v13 topic ids and v16 leader hints.

mod read;
mod reply;
mod request;

use std::time::Instant;

use klamm_protocol::fetch::{FetchRequest, FetchResponse};
use klamm_protocol::{ApiKey, ApiVersion, IsolationLevel, PartitionId, Request, decode_request};
pub(super) use request::describe;

use super::{Call, Incoming, Outcome, Waiting};
use crate::broker::sessions::{self, Member};
use crate::broker::{Effect, State};

const SESSIONS_FROM: ApiVersion = 7;
const TOPIC_IDS_FROM: ApiVersion = 13;

/// A fetch that has been taken in but not yet answered.
pub(crate) struct WaitingFetch {
    call: Call,
    session: Session,
    members: Vec<Member>,
    deadline: Instant,
    min_bytes: usize,
    max_bytes: usize,
    isolation: IsolationLevel,
    rack: String,
}

/// What a fetch has to do with a session.
#[derive(Clone, Copy)]
enum Session {
    None,
    Wanted,
    Incremental { id: i32, epoch: i32 },
}

/// Takes a request in. It is answered here only if it fails as a whole or is throttled.
pub(super) fn begin(
    state: &mut State,
    incoming: Incoming<'_>,
    now: Instant,
    out: &mut Vec<u8>,
) -> Option<Outcome> {
    let (header, request) = decode_request::<FetchRequest<'_>>(incoming.frame).ok()?;
    let listed = request::listed(&state.topics, &request);
    let forgotten = request::forgotten(&state.topics, &request);
    let (id, epoch) = (request.session_id, request.session_epoch);
    let is_full = matches!(epoch, -1 | 0);

    let State { script, brokers, .. } = state;
    let sessions = &mut brokers.iter_mut().find(|broker| broker.id == incoming.broker)?.sessions;
    let effect = script.take(ApiKey::FETCH, incoming.broker, |topic: &str, id: PartitionId| {
        let kept = if is_full { &[] } else { sessions.members(request.session_id) };
        listed.iter().chain(kept).any(|m| *m.topic.name == *topic && m.wanted.partition == id)
            && !forgotten.iter().any(|(gone, gone_id)| *gone.name == *topic && *gone_id == id)
    });
    let call = Call::new(incoming.broker, header, effect, now);
    let delivery = call.delivery::<FetchRequest<'_>>();
    if call.is_lost() {
        return Some(delivery.into());
    }

    let taken_in = match call.effect.error() {
        Some(code) if call.version >= SESSIONS_FROM => Err(code),
        _ if is_full => {
            sessions.close(id);
            Ok((if epoch == 0 { Session::Wanted } else { Session::None }, listed))
        }
        _ => sessions.advance((id, epoch), call.version >= TOPIC_IDS_FROM, listed, &forgotten).map(
            |members| match members.is_empty() {
                true => (Session::None, members),
                false => (Session::Incremental { id, epoch }, members),
            },
        ),
    };
    let is_throttled = matches!(call.effect, Effect::Throttle(_))
        && FetchRequest::throttles_on_client(call.version);
    let empty = FetchResponse::default().throttle_time_ms(call.effect.throttle_time_ms());
    let response = match taken_in {
        Err(code) => empty.error_code(code),
        Ok((Session::Incremental { id, .. }, _)) if is_throttled => empty.session_id(id),
        Ok(_) if is_throttled => empty,
        Ok((session, members)) => {
            let fetch = WaitingFetch {
                call,
                session,
                members,
                deadline: now + request::max_wait(&request),
                min_bytes: request.min_bytes.try_into().unwrap_or(0),
                max_bytes: request.max_bytes.try_into().unwrap_or(0),
                isolation: request.isolation_level,
                rack: request.rack_id.to_owned(),
            };
            return Some(Outcome { waiting: Some(Waiting::Fetch(fetch)), delivery });
        }
    };
    call.reply::<FetchRequest<'_>>(&response, out)?;
    Some(delivery.into())
}

impl WaitingFetch {
    /// When to poll again if nothing changes before then.
    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Appends the reply to `out` and returns true, or returns false to wait on.
    pub(crate) fn poll(&mut self, state: &mut State, now: Instant, out: &mut Vec<u8>) -> bool {
        let results = read::all(state, self);
        let bytes: usize = results.iter().map(|result| result.records.len()).sum();
        let is_ready = now >= self.deadline
            || bytes >= self.min_bytes
            || results.is_empty()
            || results.iter().any(|result| sessions::is_urgent(&result.status));
        if !is_ready {
            return false;
        }

        let mut members = std::mem::take(&mut self.members);
        let is_incremental = matches!(self.session, Session::Incremental { .. });
        let news = members.iter_mut().zip(results).filter_map(|(member, result)| {
            (member.tell(&result.to_data()) || !is_incremental)
                .then(|| (member.topic.clone(), result))
        });
        let news = Vec::from_iter(news);
        let session_id = match self.session {
            Session::None => 0,
            Session::Wanted => state.broker(self.call.broker).sessions.next_id().unwrap_or(0),
            Session::Incremental { id, .. } => id,
        };
        reply::write(state, &self.call, session_id, &news, out);

        let sessions = &mut state.broker_mut(self.call.broker).sessions;
        match self.session {
            Session::None => {}
            Session::Wanted => sessions.open(members, self.call.version >= TOPIC_IDS_FROM),
            Session::Incremental { id, epoch } => sessions.remember((id, epoch), members),
        }
        true
    }
}
