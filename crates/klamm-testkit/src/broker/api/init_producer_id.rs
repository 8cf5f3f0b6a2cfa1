//! InitProducerId. Without a transactional id, each request gets a new id in epoch 0.

use klamm_protocol::init_producer_id::{InitProducerIdRequest, InitProducerIdResponse};
use klamm_protocol::{ErrorCode, ProducerId};

use super::{Api, Call};
use crate::broker::State;

/// Clear of the small ids that tests pick for their own transactions.
const FIRST_ID: i64 = 1_000_000;

impl Api for InitProducerIdRequest {
    fn answer(&self, state: &mut State, call: &Call) -> InitProducerIdResponse {
        let response =
            InitProducerIdResponse::default().throttle_time_ms(call.effect.throttle_time_ms());
        let refusal = match self.transactional_id.as_deref() {
            None => None,
            Some("") => Some(ErrorCode::INVALID_REQUEST),
            Some(_) => Some(ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED),
        };
        if let Some(code) = call.effect.error().or(refusal) {
            return response.error_code(code).producer_epoch(-1);
        }
        let id = ProducerId(FIRST_ID + state.producer_ids);
        state.producer_ids += 1;
        response.producer_id(id)
    }
}
