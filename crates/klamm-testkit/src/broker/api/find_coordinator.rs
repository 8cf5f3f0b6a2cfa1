//! FindCoordinator. v1 has other keys than groups, and v4 takes many at once.

use klamm_protocol::find_coordinator::{
    Coordinator, FindCoordinatorRequest, FindCoordinatorResponse,
};
use klamm_protocol::{ApiVersion, BrokerId, ErrorCode};

use super::{Api, Call};
use crate::broker::{Broker, HOST, State};

const MANY_KEYS_FROM: ApiVersion = 4;
const GROUP: i8 = 0;

impl Api for FindCoordinatorRequest {
    fn answer(&self, state: &mut State, call: &Call) -> FindCoordinatorResponse {
        let describe = |key: &String| {
            let coordinator = Coordinator::default().key(key.clone()).error_message(None);
            match find(state, call, self.key_type, key) {
                Ok(broker) => {
                    coordinator.node_id(broker.id).host(HOST.into()).port(broker.port.into())
                }
                Err(code) => coordinator.error_code(code).node_id(BrokerId::NONE).port(-1),
            }
        };
        let response =
            FindCoordinatorResponse::default().throttle_time_ms(call.effect.throttle_time_ms());
        if call.version >= MANY_KEYS_FROM {
            return response.coordinators(self.coordinator_keys.iter().map(describe).collect());
        }
        let found = describe(&self.key);
        response
            .error_code(found.error_code)
            .error_message(found.error_message)
            .node_id(found.node_id)
            .host(found.host)
            .port(found.port)
    }
}

fn find<'a>(
    state: &'a State,
    call: &Call,
    key_type: i8,
    key: &str,
) -> Result<&'a Broker, ErrorCode> {
    if let Some(code) = call.effect.error() {
        return Err(code);
    }
    let broker = state.broker(state.placement.coordinator(key));
    // No broker here coordinates transactions or share groups.
    let is_available = key_type == GROUP && broker.running;
    is_available.then_some(broker).ok_or(ErrorCode::COORDINATOR_NOT_AVAILABLE)
}
