//! InitProducerId: gives a producer the id and epoch under which brokers recognise its retries.
//!
//! Kafka 4.3 marks v6 as unstable and does not offer it, so it is left out.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, ProducerId, Request, VersionRange};

impl Request for InitProducerIdRequest {
    const KEY: ApiKey = ApiKey::INIT_PRODUCER_ID;
    const VERSIONS: VersionRange = VersionRange::new(0, 5);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(2);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(1);
    type Response<'r> = InitProducerIdResponse;
}

impl_message!(InitProducerIdRequest, InitProducerIdResponse);

schema! {
    /// Asks for a producer id. Without a transactional id, any broker answers.
    pub struct InitProducerIdRequest {
        /// The id of a transactional producer. Unlike in Kafka's schema, the default is null:
        /// brokers refuse the empty string.
        transactional_id: Option<String> [0..],
        /// How long a transaction may stay open. It means nothing without a transactional id.
        transaction_timeout_ms: i32 [0..],
        /// The id that the producer has had so far.
        producer_id: ProducerId [3..] = ProducerId::NONE,
        /// The epoch that it has had so far, or -1.
        producer_epoch: i16 [3..] = -1,
    }

    /// The id to produce under.
    pub struct InitProducerIdResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [0..],
        /// Why there is none.
        error_code: ErrorCode [0..],
        /// The id.
        producer_id: ProducerId [0..] = ProducerId::NONE,
        /// Its epoch.
        producer_epoch: i16 [0..],
    }
}
