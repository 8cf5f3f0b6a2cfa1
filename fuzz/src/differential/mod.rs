//! klamm against the `kafka-protocol` crate, the judge: each must read what the other writes.
//!
//! The judge allocates by counts that it has not checked, so it gets only what klamm has accepted.

mod batches;
mod messages;

use klamm_protocol::{ApiKey, ApiVersion};

use crate::protocol::EMBEDDED;

/// No API has this key. It stands for a record batch.
const BATCH: ApiKey = ApiKey(253);

/// Takes the input of [`protocol`](crate::protocol).
pub fn run(data: &[u8]) {
    let [api, version, direction, bytes @ ..] = data else { return };
    let is_request = direction % 2 == 0;
    match ApiKey((*api).into()) {
        BATCH => batches::check(bytes),
        EMBEDDED => messages::check_embedded(is_request, bytes),
        api => messages::check(api, ApiVersion::from(*version as i8), is_request, bytes),
    }
}
