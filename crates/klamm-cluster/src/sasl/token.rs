//! What an OAUTHBEARER token provider returns.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::oauth::OAuthBearer;
use crate::secret::Secret;
use crate::{Error, ErrorKind};

/// A bearer token, and the SASL extensions to send with it. `Debug` shows only the extensions' keys.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Token {
    pub(super) value: Secret,
    pub(super) extensions: BTreeMap<String, Secret>,
}

impl Token {
    /// A token as the identity server issued it, without `Bearer` in front. White space around it,
    /// such as a file's last line break, is dropped.
    pub fn new(value: impl Into<String>) -> Self {
        Self { value: Secret::new(value.into().trim()), extensions: BTreeMap::new() }
    }

    /// An unsigned JWT for `principal` that is valid from now, which a broker accepts if it has no
    /// validator configured. It proves nothing, and is for tests only.
    pub fn unsecured(principal: &str, lifetime: Duration) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self::unsecured_at(principal, now, lifetime)
    }

    /// Adds an extension (KIP-342). A key is ASCII letters, and not `auth`.
    pub fn extension(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.extensions.insert(key.into(), Secret::new(value));
        self
    }

    /// Fails if the token or an extension cannot be sent. The error quotes neither.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        OAuthBearer::start(self).map(drop).map_err(|why| Error::new(ErrorKind::Settings, why))
    }

    fn unsecured_at(principal: &str, now: Duration, lifetime: Duration) -> Self {
        let escape = |c: char| match c {
            '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
            _ => c.to_string(),
        };
        let subject: String = principal.chars().map(escape).collect();
        let (issued, expires) = (now.as_secs(), now.saturating_add(lifetime).as_secs());
        let claims = format!(r#"{{"sub":"{subject}","iat":{issued},"exp":{expires}}}"#);
        let [header, claims] =
            [r#"{"alg":"none"}"#, &claims].map(|json| URL_SAFE_NO_PAD.encode(json));
        Self::new(format!("{header}.{claims}."))
    }
}

/// Why a provider has no token. Its text is shown and logged, so keep secrets out of it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TokenError {
    message: String,
    pub(super) retriable: bool,
}

impl TokenError {
    /// A failure that will not pass, such as a wrong client secret. It becomes an
    /// [`Authentication`](crate::ErrorKind::Authentication) error.
    pub fn fatal(cause: impl Display) -> Self {
        Self { message: cause.to_string(), retriable: false }
    }

    /// A failure that may pass, such as an identity server that is down. It is retried as a
    /// [`Unreachable`](crate::ErrorKind::Unreachable) fault is.
    pub fn retriable(cause: impl Display) -> Self {
        Self { message: cause.to_string(), retriable: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unsecured_token_is_a_jwt_with_the_principal_escaped() {
        let token = Token::unsecured_at("a\"é", Duration::from_secs(100), Duration::from_secs(60));
        let decode = |part| String::from_utf8(URL_SAFE_NO_PAD.decode(part).unwrap()).unwrap();
        let parts: Vec<_> = token.value.expose().split('.').map(decode).collect();
        assert_eq!(parts, [r#"{"alg":"none"}"#, r#"{"sub":"a\u0022é","iat":100,"exp":160}"#, ""]);
    }
}
