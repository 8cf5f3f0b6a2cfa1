//! Carries a SASL mechanism's messages to a broker and back.

use std::time::Duration;

use klamm_protocol::sasl_authenticate::{self, SaslAuthenticateRequest};
use klamm_protocol::sasl_handshake::SaslHandshakeRequest;
use klamm_protocol::{ApiVersion, ErrorCode, Request};
use tokio::time::{Instant, timeout};

use crate::channel::Channel;
use crate::sasl::{Mechanism, refused};
use crate::transport::silence;
use crate::{Error, ErrorKind, Outbox, mismatch};

/// A broker refuses a renewal that comes sooner than this after the last one.
const MIN_RENEWAL_GAP: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Round {
    First,
    Renewal,
}

/// Authenticates if the settings say so, within the connect timeout from `started`, and returns when
/// to do it again.
pub(crate) async fn authenticate(
    channel: &mut Channel,
    outbox: &Outbox,
    round: Round,
    started: Instant,
) -> Result<Option<Instant>, Error> {
    let Some(sasl) = &channel.settings().sasl else { return Ok(None) };
    let (name, patience) = (sasl.mechanism(), channel.settings().connect_timeout);
    let left = || patience.saturating_sub(started.elapsed());
    let (mechanism, first) = timeout(left(), sasl.start()).await.map_err(|_| {
        let message = format!("the token provider gave no answer within {patience:?}");
        Error::new(ErrorKind::TimedOut, message)
    })??;

    // An outbox of its own spares the request that is waiting, and takes the secrets with it.
    let exchange = Exchange { channel, outbox: outbox.aside(), name, round };
    // The broker's clock for the session starts later than this, which errs on the safe side.
    let asked = Instant::now();
    let lifetime = timeout(left(), exchange.run(mechanism, first)).await;
    let lifetime = lifetime.map_err(|_| silence(patience))??;
    tracing::debug!(mechanism = name, ?round, ?lifetime, "authenticated");

    // Spread out, so that connections which opened together do not renew together.
    let due = lifetime.and_then(|all| asked.checked_add(all / 1000 * fastrand::u32(850..=950)));
    Ok(match round {
        Round::First => due,
        Round::Renewal => due.map(|due| due.max(Instant::now() + MIN_RENEWAL_GAP)),
    })
}

struct Exchange<'a> {
    channel: &'a mut Channel,
    outbox: Outbox,
    name: &'static str,
    round: Round,
}

impl Exchange<'_> {
    /// Returns the session's lifetime, if it has an end.
    async fn run(
        mut self,
        mut mechanism: Mechanism,
        mut message: Vec<u8>,
    ) -> Result<Option<Duration>, Error> {
        let handshake = self.propose().await?;
        loop {
            let (answer, lifetime) = match handshake {
                0 => (self.send_bare(&message).await?, None),
                _ => self.send_wrapped(message).await?,
            };
            match mechanism.handle(&answer)? {
                Some(next) => message = next,
                None => return Ok(lifetime),
            }
        }
    }

    /// Agrees on the mechanism, and returns the handshake's version.
    async fn propose(&mut self) -> Result<ApiVersion, Error> {
        let Ok(version) =
            self.outbox.version::<SaslHandshakeRequest>(SaslHandshakeRequest::VERSIONS)
        else {
            return Err(mismatch::not_sasl(self.channel.settings()));
        };
        let request = SaslHandshakeRequest::default().mechanism(self.name.to_owned());
        let response = self.channel.handshake(&mut self.outbox, version, &request).await?;
        match (response.error_code, self.round) {
            (ErrorCode::NONE, _) => Ok(version),
            (ErrorCode::UNSUPPORTED_SASL_MECHANISM, _) => {
                let enabled = response.mechanisms.join(", ");
                let why = format!(
                    "the listener has not enabled it; set sasl.mechanism to one of: {enabled}"
                );
                Err(refused(self.name, &why))
            }
            (ErrorCode::ILLEGAL_SASL_STATE, Round::First) => {
                Err(mismatch::not_sasl(self.channel.settings()))
            }
            // The credentials are not in question, so a new connection will do.
            (ErrorCode::ILLEGAL_SASL_STATE, Round::Renewal) => {
                Err(Error::new(ErrorKind::Unreachable, "it would not renew the SASL session"))
            }
            (code, _) => Err(self.failure(code, None)),
        }
    }

    /// Before Kafka 1.0 a message has only its size in front, and no answer can carry an error.
    async fn send_bare(&mut self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let frame = [&(message.len() as u32).to_be_bytes(), message].concat();
        self.channel.handshake_frame(&frame).await.map_err(|error| match error.is_hang_up() {
            true => Error::hang_up(format_args!("{error} during {} authentication", self.name)),
            false => error,
        })
    }

    async fn send_wrapped(
        &mut self,
        message: Vec<u8>,
    ) -> Result<(Vec<u8>, Option<Duration>), Error> {
        let version =
            self.outbox.version::<SaslAuthenticateRequest>(SaslAuthenticateRequest::VERSIONS)?;
        let request =
            SaslAuthenticateRequest::default().auth_bytes(sasl_authenticate::Token(message));
        let response = self.channel.handshake(&mut self.outbox, version, &request).await?;
        if !response.error_code.is_ok() {
            return Err(self.failure(response.error_code, response.error_message));
        }
        let millis = u64::try_from(response.session_lifetime_ms).ok().filter(|millis| *millis > 0);
        Ok((response.auth_bytes.0, millis.map(Duration::from_millis)))
    }

    fn failure(&self, code: ErrorCode, message: Option<String>) -> Error {
        let why = message.filter(|message| !message.is_empty()).unwrap_or_else(|| code.to_string());
        let error = refused(self.name, &why);
        if code.is_retriable() { Error::new(ErrorKind::Unreachable, error) } else { error }
    }
}
