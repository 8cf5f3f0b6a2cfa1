//! JoinGroup and SyncGroup, whose replies wait for the other members.

use std::time::Instant;

use klamm_protocol::join_group::JoinGroupRequest;
use klamm_protocol::sync_group::SyncGroupRequest;
use klamm_protocol::{Message, Request, decode_request};

use super::host::coordinate;
use crate::broker::State;
use crate::broker::api::{Call, Incoming, Outcome, Waiting};
use crate::coordinator::{Context, Coordinator, Reply, Ticket};

/// A request that the coordinator has taken in.
pub(crate) struct HeldRequest {
    call: Call,
    ticket: Ticket,
}

pub(crate) fn join(state: &mut State, incoming: Incoming<'_>, now: Instant) -> Option<Outcome> {
    begin::<JoinGroupRequest>(state, incoming, now, Coordinator::join)
}

pub(crate) fn sync(state: &mut State, incoming: Incoming<'_>, now: Instant) -> Option<Outcome> {
    begin(state, incoming, now, |groups, request, _, context| groups.sync(request, context))
}

fn begin<R: Request + for<'a> Message<'a>>(
    state: &mut State,
    incoming: Incoming<'_>,
    now: Instant,
    take_in: impl FnOnce(&mut Coordinator, &R, &str, Context<'_>) -> Ticket,
) -> Option<Outcome> {
    let (header, request) = decode_request::<R>(incoming.frame).ok()?;
    let effect = state.script.take(R::KEY, incoming.broker, |_, _| false);
    let call = Call::new(incoming.broker, header, effect, now);
    let delivery = call.delivery::<R>();
    if call.is_lost() {
        return Some(delivery.into());
    }
    let client_id = header.client_id.unwrap_or_default();
    let ticket =
        coordinate(state, &call, |groups, context| take_in(groups, &request, client_id, context));
    Some(Outcome { waiting: Some(Waiting::Group(HeldRequest { call, ticket })), delivery })
}

impl HeldRequest {
    pub(crate) fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// Appends the coordinator's reply to `out`, or gives `None` if it cannot be encoded.
    pub(crate) fn finish(self, reply: Reply, out: &mut Vec<u8>) -> Option<()> {
        let throttle = self.call.effect.throttle_time_ms();
        match reply {
            Reply::Join(response) => {
                self.call.reply::<JoinGroupRequest>(&response.throttle_time_ms(throttle), out)
            }
            Reply::Sync(response) => {
                self.call.reply::<SyncGroupRequest>(&response.throttle_time_ms(throttle), out)
            }
        }
    }
}
