//! Just enough of Kafka's side of a connection. `None` closes it.

use std::io::{Read, Write};
use std::net::SocketAddr;
use std::sync::Mutex;

use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse, SupportedApi};
use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::metadata::{MetadataRequest, MetadataResponse, MetadataResponseBroker};
use klamm_protocol::sasl_authenticate::{SaslAuthenticateRequest, SaslAuthenticateResponse, Token};
use klamm_protocol::sasl_handshake::{SaslHandshakeRequest, SaslHandshakeResponse};
use klamm_protocol::{
    ApiKey, BrokerId, ErrorCode, Request, RequestHeader, decode_request, encode_response,
};

use super::{HangUp, PASSWORD, SaslListener, Script, TOKEN};

const MAX_REQUEST_BYTES: usize = 100 << 20;

pub(super) struct Session<'a> {
    socket: SocketAddr,
    script: &'a Mutex<Script>,
    expects_bare_token: bool,
    authenticated: bool,
}

impl<'a> Session<'a> {
    pub(super) fn new(socket: SocketAddr, script: &'a Mutex<Script>) -> Self {
        Self { socket, script, expects_bare_token: false, authenticated: false }
    }

    pub(super) fn run(mut self, mut stream: impl Read + Write) -> Option<()> {
        loop {
            let mut size = [0; 4];
            stream.read_exact(&mut size).ok()?;
            let len =
                Some(u32::from_be_bytes(size) as usize).filter(|len| *len <= MAX_REQUEST_BYTES)?;
            let mut frame = vec![0; len];
            stream.read_exact(&mut frame).ok()?;
            stream.write_all(&self.answer(&frame)?).and_then(|()| stream.flush()).ok()?;
        }
    }

    fn answer(&mut self, frame: &[u8]) -> Option<Vec<u8>> {
        let bare = std::mem::take(&mut self.expects_bare_token);
        let api =
            if bare { ApiKey::SASL_AUTHENTICATE } else { RequestHeader::peek(frame)?.api_key };
        let mut script = self.script.lock().unwrap();
        script.log.push(api);
        match (api, script.sasl) {
            _ if script.hang_up == Some(HangUp::At(api)) => None,
            (ApiKey::API_VERSIONS, sasl) => reply::<ApiVersionsRequest>(frame, &versions(sasl)),
            (ApiKey::SASL_HANDSHAKE, sasl) => self.handshake(frame, sasl),
            (ApiKey::SASL_AUTHENTICATE, Some(sasl)) if bare => {
                self.log_in(frame, sasl).then(|| vec![0; 4])
            }
            (ApiKey::SASL_AUTHENTICATE, Some(sasl)) => self.authenticate(frame, sasl),
            (_, Some(_)) if !self.authenticated => None,
            (ApiKey::METADATA, _) => self.metadata(frame),
            _ => fetch(frame),
        }
    }

    fn handshake(&mut self, frame: &[u8], sasl: Option<SaslListener>) -> Option<Vec<u8>> {
        let (header, request) = decode_request::<SaslHandshakeRequest>(frame).ok()?;
        let enabled = vec!["PLAIN".to_owned(), "OAUTHBEARER".to_owned()];
        let code = match sasl {
            None => ErrorCode::ILLEGAL_SASL_STATE,
            Some(_) if enabled.contains(&request.mechanism) => ErrorCode::NONE,
            Some(_) => ErrorCode::UNSUPPORTED_SASL_MECHANISM,
        };
        self.expects_bare_token = header.api_version == 0;
        let response = SaslHandshakeResponse::default().error_code(code).mechanisms(enabled);
        reply::<SaslHandshakeRequest>(frame, &response)
    }

    fn authenticate(&mut self, frame: &[u8], sasl: SaslListener) -> Option<Vec<u8>> {
        let Token(message) = decode_request::<SaslAuthenticateRequest>(frame).ok()?.1.auth_bytes;
        let response = SaslAuthenticateResponse::default();
        let response = if self.log_in(&message, sasl) {
            response.session_lifetime_ms(sasl.lifetime_ms)
        } else if message.starts_with(b"n,,") {
            response.auth_bytes(Token(b"{}".to_vec()))
        } else {
            let why = if message == b"\x01" { "bad token" } else { "bad\npassword" };
            response
                .error_code(ErrorCode::SASL_AUTHENTICATION_FAILED)
                .error_message(Some(why.into()))
        };
        reply::<SaslAuthenticateRequest>(frame, &response)
    }

    fn log_in(&mut self, message: &[u8], sasl: SaslListener) -> bool {
        let message = String::from_utf8_lossy(message);
        let is_right = message == format!("\0alice\0{PASSWORD}")
            || message.starts_with(&format!("n,,\x01auth=Bearer {TOKEN}\x01"));
        self.authenticated = is_right && !sasl.refuses_all;
        self.authenticated
    }

    fn metadata(&self, frame: &[u8]) -> Option<Vec<u8>> {
        let broker = MetadataResponseBroker::default()
            .node_id(BrokerId(1))
            .host(self.socket.ip().to_string())
            .port(self.socket.port().into());
        reply::<MetadataRequest>(frame, &MetadataResponse::default().brokers(vec![broker]))
    }
}

fn versions(sasl: Option<SaslListener>) -> ApiVersionsResponse {
    let apis = [
        (ApiKey::METADATA, 12),
        (ApiKey::SASL_HANDSHAKE, sasl.unwrap_or_default().handshake),
        (ApiKey::SASL_AUTHENTICATE, 2),
    ];
    let apis = apis.map(|(api, max)| SupportedApi::default().api_key(api).max_version(max));
    ApiVersionsResponse::default().api_keys(apis.to_vec())
}

/// As many bytes as the request's `max_bytes`: the correlation id, and then sevens.
fn fetch(frame: &[u8]) -> Option<Vec<u8>> {
    let (header, request) = decode_request::<FetchRequest>(frame).ok()?;
    let mut reply = [request.max_bytes, header.correlation_id].map(i32::to_be_bytes).concat();
    reply.resize(4 + request.max_bytes as usize, 7);
    Some(reply)
}

fn reply<R: Request>(request: &[u8], response: &R::Response<'_>) -> Option<Vec<u8>> {
    let (header, mut reply) = (RequestHeader::peek(request)?, Vec::new());
    encode_response::<R>(&mut reply, header.api_version, header.correlation_id, response).ok()?;
    Some(reply)
}
