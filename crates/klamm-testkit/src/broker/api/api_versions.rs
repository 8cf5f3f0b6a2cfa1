//! ApiVersions. From v3 the client names its software (KIP-511).

use std::time::Instant;

use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse, SupportedApi};
use klamm_protocol::{ApiKey, ErrorCode, RequestHeader};

use super::{Api, Call, Incoming, Outcome};
use crate::broker::State;

impl Api for ApiVersionsRequest {
    fn answer(&self, state: &mut State, call: &Call) -> ApiVersionsResponse {
        let response =
            ApiVersionsResponse::default().throttle_time_ms(call.effect.throttle_time_ms());
        let software = [&self.client_software_name, &self.client_software_version];
        if let Some(code) = call.effect.error() {
            response.error_code(code)
        } else if call.version >= 3 && !software.into_iter().all(|label| is_valid(label)) {
            response.error_code(ErrorCode::INVALID_REQUEST)
        } else {
            response.api_keys(supported(state).collect())
        }
    }
}

/// Answers a version that the broker does not speak, without reading its body.
pub(super) fn refuse(
    state: &mut State,
    incoming: Incoming<'_>,
    header: RequestHeader<'_>,
    now: Instant,
    out: &mut Vec<u8>,
) -> Option<Outcome> {
    let effect = state.script.take(ApiKey::API_VERSIONS, incoming.broker, |_, _| false);
    let call = Call::new(incoming.broker, header, effect, now);
    // Only since v3 exists does a broker say which version to try instead.
    let hint = supported(state)
        .filter(|api| api.api_key == ApiKey::API_VERSIONS && api.max_version >= 3)
        .collect();
    let code = call.effect.error().unwrap_or(ErrorCode::UNSUPPORTED_VERSION);
    let response = ApiVersionsResponse::default().error_code(code).api_keys(hint);
    call.reply::<ApiVersionsRequest>(&response, out)?;
    Some(call.delivery::<ApiVersionsRequest>().into())
}

fn supported(state: &State) -> impl Iterator<Item = SupportedApi> {
    state.settings.versions.iter().map(|(&api, versions)| {
        SupportedApi::default().api_key(api).min_version(versions.min).max_version(versions.max)
    })
}

fn is_valid(label: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    label.starts_with(is_plain)
        && label.ends_with(is_plain)
        && label.chars().all(|c| is_plain(c) || c == '-' || c == '.')
}
