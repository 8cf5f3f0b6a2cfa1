//! One face for all mechanisms.

use super::oauth::OAuthBearer;
use super::scram::{self, Scram};
use super::settings::{Login, Method};
use super::{Sasl, TokenError, plain, refused};
use crate::{Error, ErrorKind};

/// An exchange in which the client has sent its first message.
pub(crate) enum Mechanism {
    Plain,
    Scram(Scram),
    OAuthBearer(OAuthBearer),
}

impl Mechanism {
    /// Takes the broker's answer, and returns the next message, or none once both sides are content.
    pub(crate) fn handle(&mut self, answer: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        match self {
            Self::Plain => Ok(None),
            Self::Scram(scram) => scram.handle(answer).map_err(|why| refused(scram.name(), &why)),
            Self::OAuthBearer(oauth) => {
                oauth.handle(answer).map_err(|why| refused("OAUTHBEARER", &why))
            }
        }
    }
}

impl Sasl {
    /// Finds credentials that no broker could accept.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let checked = match &self.0 {
            Method::Plain(login) | Method::Scram { login, .. } => check_login(login),
            Method::OAuthBearer(token) => OAuthBearer::start(token).map(drop),
            Method::OAuthBearerProvider(_) => Ok(()),
        };
        let unusable = |why| format!("cannot use {}: {why}", self.mechanism());
        checked.map_err(|why| Error::new(ErrorKind::Settings, unusable(why)))
    }

    /// Begins an exchange, and returns its first message. It waits only for a token provider.
    pub(crate) async fn start(&self) -> Result<(Mechanism, Vec<u8>), Error> {
        let token = match &self.0 {
            Method::Plain(login) => return Ok((Mechanism::Plain, plain::message(login))),
            Method::Scram { hash, login, delegation_token } => {
                let (scram, first) = Scram::start(*hash, login, *delegation_token, scram::nonce()?);
                return Ok((Mechanism::Scram(scram), first));
            }
            Method::OAuthBearer(token) => token.clone(),
            Method::OAuthBearerProvider(provider) => provider.0().await.map_err(no_token)?,
        };
        let (oauth, first) =
            OAuthBearer::start(&token).map_err(|why| refused(self.mechanism(), why))?;
        Ok((Mechanism::OAuthBearer(oauth), first))
    }
}

fn check_login(login: &Login) -> Result<(), &'static str> {
    match [login.user.as_str(), login.password.expose()] {
        ["", _] => Err("the user name is empty"),
        [_, ""] => Err("the password is empty"),
        both if both.iter().any(|text| text.contains('\0')) => {
            Err("the user name or the password holds a NUL")
        }
        _ => Ok(()),
    }
}

fn no_token(error: TokenError) -> Error {
    let kind = if error.retriable { ErrorKind::Unreachable } else { ErrorKind::Authentication };
    Error::new(kind, format_args!("the token provider failed: {error}"))
}
