//! What went wrong with a request, in one line.
//!
//! A server's own message is never repeated, since it may quote the key id or the session token.

use std::error::Error;
use std::{io, iter};

use http::response::Parts;
use rustls::AlertDescription::{CloseNotify, InternalError, UserCanceled};

use crate::store::StoreError;
use crate::store::StoreErrorKind::{Denied, NotFound, Other, Settings, Transient};

/// Regions from 2019 on give the last, in place of a redirect.
const WRONG_REGION: [&str; 3] =
    ["AuthorizationHeaderMalformed", "InvalidRegion", "IllegalLocationConstraintException"];
/// These can come with status 400. All but the first two are from the service that gives out roles.
const BUSY: [&str; 5] =
    ["RequestTimeout", "SlowDown", "Throttling", "ThrottlingException", "IDPCommunicationError"];

/// Finds the transport's error in `error`, or else names what `object_store` objected to.
pub(super) fn explain(error: object_store::Error) -> StoreError {
    if let Some(ours) = causes(&error).find_map(|cause| cause.downcast_ref::<StoreError>()) {
        return ours.clone();
    }
    unusable(last_cause(&error).lines().next().unwrap_or(""))
}

pub(super) fn unusable(why: &str) -> StoreError {
    StoreError::new(Other, format!("the server's answer cannot be used: {why:.200}"))
}

/// For a failure to get a role's credentials.
pub(super) fn no_role(error: object_store::Error) -> StoreError {
    let cause = explain(error);
    let kind = if cause.kind() == Transient { Transient } else { Denied };
    let message = "AWS_ACCESS_KEY_ID is not set, and no role could be had from the platform";
    match cause.kind() {
        // That advice is about the bucket's endpoint. A host without a role just answers 404.
        Settings => StoreError::new(kind, message),
        _ => StoreError::new(kind, format!("{message}: {cause}")),
    }
}

/// For a status other than success.
pub(crate) fn refusal(head: &Parts, body: &str) -> StoreError {
    let (status, code) = (head.status.as_u16(), element(body, "Code"));
    let region = head.headers.get("x-amz-bucket-region").and_then(|it| word(it.to_str().ok()?));
    let is_elsewhere = code.is_some_and(|code| WRONG_REGION.contains(&code));
    let (kind, problem) = match (status, code, region.or(element(body, "Region"))) {
        (307, Some(_), _) => {
            (Transient, "the bucket is elsewhere for now; if that lasts, check the region")
        }
        (.., Some(region)) if status == 301 || is_elsewhere => {
            return StoreError::new(
                Settings,
                format!("the bucket is in the region {region}: set that"),
            );
        }
        (_, Some(_), _) if is_elsewhere || head.status.is_redirection() => {
            (Settings, "the region or the endpoint is not the bucket's")
        }
        (_, Some("NoSuchBucket"), _) => (NotFound, "there is no such bucket"),
        (_, Some("InvalidAccessKeyId"), _) => (Denied, "the server does not know the access key"),
        (_, Some("SignatureDoesNotMatch"), _) => (Denied, "the secret does not fit the access key"),
        (_, Some("ExpiredToken" | "InvalidToken" | "InvalidTokenId"), _) => {
            (Denied, "the session token is wrong or has expired")
        }
        (_, Some("RequestTimeTooSkewed"), _) => (Denied, "this machine's clock is too far off"),
        (_, Some("InvalidObjectState"), _) => (Other, "it is archived, and must be restored first"),
        _ if matches!(status, 408 | 429 | 500 | 502..)
            || code.is_some_and(|it| BUSY.contains(&it)) =>
        {
            (Transient, "the server is busy or failing")
        }
        (412 | 416, ..) => return StoreError::changed(),
        (401 | 403, ..) => (Denied, "access is denied"),
        (404, Some(_), _) => (NotFound, "it does not exist any more"),
        (_, None, _) => return not_s3(&format!("HTTP {status}")),
        _ => (Other, "the server refused the request"),
    };
    let code = code.map(|code| format!(" {code}")).unwrap_or_default();
    StoreError::new(kind, format!("{problem} (HTTP {status}{code})"))
}

pub(super) fn not_s3(answer: &str) -> StoreError {
    let advice = "check its port, and whether it is http:// or https://";
    StoreError::new(
        Settings,
        format!("the endpoint answers with {answer}, not as S3 does: {advice}"),
    )
}

pub(super) fn unreachable(host: &str, port: u16, error: &io::Error) -> StoreError {
    match error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
        Some(rustls::Error::InvalidMessage(_)) => not_s3("something other than TLS"),
        Some(rustls::Error::AlertReceived(CloseNotify | UserCanceled | InternalError)) => {
            StoreError::new(Transient, format!("{host}:{port} hung up in the TLS handshake"))
        }
        Some(error) => StoreError::new(Settings, format!("TLS with {host}:{port} failed: {error}")),
        None => StoreError::new(Transient, format!("cannot connect to {host}:{port}: {error}")),
    }
}

pub(super) fn broken(error: &hyper::Error) -> StoreError {
    if error.is_parse() {
        return not_s3("something other than HTTP");
    }
    StoreError::new(Transient, format!("the connection broke: {}", last_cause(error)))
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

fn last_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// The text of the first element `name`, if it is one short word.
fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    word(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

fn word(text: &str) -> Option<&str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    (is_plain && (1..=64).contains(&text.len())).then_some(text)
}

#[cfg(test)]
mod tests {
    use rustls::AlertDescription::HandshakeFailure;

    use super::*;

    #[test]
    fn a_host_without_a_role_is_not_told_to_check_the_endpoint() {
        let source = Box::new(not_s3("HTTP 404"));
        let error = no_role(object_store::Error::Generic { store: "S3", source });
        assert_eq!(error.kind(), Denied);
        assert!(error.to_string().ends_with("no role could be had from the platform"), "{error}");
    }

    #[test]
    fn only_an_alert_that_refuses_the_client_is_final() {
        let kinds = [InternalError, HandshakeFailure].map(|alert| {
            unreachable("host", 443, &io::Error::other(rustls::Error::AlertReceived(alert))).kind()
        });
        assert_eq!(kinds, [Transient, Settings]);
    }
}
