//! Who the client is.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use super::{Token, TokenError};
use crate::secret::Secret;

/// How to authenticate (`security.protocol` `SASL_PLAINTEXT` or `SASL_SSL`, and `sasl.mechanism`).
///
/// `Debug` shows the mechanism and the user, but no password or token.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Sasl(pub(super) Method);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Method {
    Plain(Login),
    Scram { hash: Hash, login: Login, delegation_token: bool },
    OAuthBearer(Token),
    OAuthBearerProvider(Provider),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Login {
    pub(super) user: String,
    pub(super) password: Secret,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hash {
    Sha256,
    Sha512,
}

impl Sasl {
    /// `PLAIN`. The password travels as it is, so use it with TLS.
    pub fn plain(user: impl Into<String>, password: impl Into<String>) -> Self {
        Self(Method::Plain(Login::new(user, password)))
    }

    /// `SCRAM-SHA-256`.
    pub fn scram_sha_256(user: impl Into<String>, password: impl Into<String>) -> Self {
        let login = Login::new(user, password);
        Self(Method::Scram { hash: Hash::Sha256, login, delegation_token: false })
    }

    /// `SCRAM-SHA-512`.
    pub fn scram_sha_512(user: impl Into<String>, password: impl Into<String>) -> Self {
        let login = Login::new(user, password);
        Self(Method::Scram { hash: Hash::Sha512, login, delegation_token: false })
    }

    /// Whether SCRAM's user and password are a delegation token's id and HMAC (`tokenauth` in
    /// `sasl.jaas.config`). Other mechanisms ignore it.
    pub fn delegation_token(mut self, is_token: bool) -> Self {
        if let Method::Scram { delegation_token, .. } = &mut self.0 {
            *delegation_token = is_token;
        }
        self
    }

    /// `OAUTHBEARER`, with tokens from `provider`.
    ///
    /// It is called for every new connection and every re-authentication, possibly several times at
    /// once, so it should keep a token while that is fresh. It has
    /// [`Settings::connect_timeout`](crate::Settings::connect_timeout) to answer, and its future may be
    /// dropped.
    ///
    /// ```
    /// use klamm_cluster::{Sasl, Token, TokenError};
    ///
    /// # async fn ask_identity_server() -> std::io::Result<String> { unreachable!() }
    /// let sasl = Sasl::oauth_bearer(|| async {
    ///     let token = ask_identity_server().await.map_err(TokenError::retriable)?;
    ///     Ok(Token::new(token).extension("logicalCluster", "billing"))
    /// });
    /// ```
    pub fn oauth_bearer<F>(provider: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Token, TokenError>> + Send + 'static,
    {
        Self(Method::OAuthBearerProvider(Provider(Arc::new(move || Box::pin(provider())))))
    }

    /// `OAUTHBEARER`, always with this token. Authentication fails once it has expired.
    pub fn oauth_bearer_token(token: Token) -> Self {
        Self(Method::OAuthBearer(token))
    }

    /// The mechanism's name, as in `sasl.mechanism`.
    pub fn mechanism(&self) -> &'static str {
        match self.0 {
            Method::Plain(_) => "PLAIN",
            Method::Scram { hash, .. } => hash.mechanism(),
            Method::OAuthBearer(_) | Method::OAuthBearerProvider(_) => "OAUTHBEARER",
        }
    }

    pub(crate) fn has_provider(&self) -> bool {
        matches!(self.0, Method::OAuthBearerProvider(_))
    }
}

impl Hash {
    pub(super) fn mechanism(self) -> &'static str {
        match self {
            Self::Sha256 => "SCRAM-SHA-256",
            Self::Sha512 => "SCRAM-SHA-512",
        }
    }
}

impl Login {
    pub(super) fn new(user: impl Into<String>, password: impl Into<String>) -> Self {
        Self { user: user.into(), password: Secret::new(password) }
    }
}

type PendingToken = Pin<Box<dyn Future<Output = Result<Token, TokenError>> + Send>>;

/// Equal only to its own clones.
#[derive(Clone)]
pub(super) struct Provider(pub(super) Arc<dyn Fn() -> PendingToken + Send + Sync>);

impl PartialEq for Provider {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Provider {}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
