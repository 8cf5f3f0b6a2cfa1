//! OAUTHBEARER with unsigned tokens, as Java and librdkafka set it up for tests.

use std::future;
use std::time::Duration;

use super::jaas::{Jaas, Module};
use crate::properties::entry::Entry;
use crate::properties::table::OIDC;
use crate::{Error, Sasl, Token};

const DEFAULT_LIFETIME: Duration = Duration::from_secs(3600);

/// What each client calls the options.
struct Dialect {
    principal: &'static str,
    lifetime: &'static str,
    extension: &'static str,
    principal_claim: &'static str,
}

const JAVA: Dialect = Dialect {
    principal: "unsecuredLoginStringClaim_sub",
    lifetime: "unsecuredLoginLifetimeSeconds",
    extension: "unsecuredLoginExtension_",
    principal_claim: "unsecuredLoginPrincipalClaimName",
};

const LIBRDKAFKA: Dialect = Dialect {
    principal: "principal",
    lifetime: "lifeSeconds",
    extension: "extension_",
    principal_claim: "principalClaimName",
};

pub(super) fn from_jaas(jaas: &Jaas<'_>) -> Result<Sasl, Error> {
    if jaas.module != Module::OAuthBearer {
        return Err(jaas.entry.error("OAUTHBEARER needs OAuthBearerLoginModule"));
    }
    // Without these, the module is set up for an identity server.
    if !jaas.options().any(|(name, _)| name.starts_with("unsecuredLogin")) {
        return Err(jaas.entry.error(OIDC));
    }
    JAVA.read(jaas.entry, jaas.options())
}

pub(super) fn from_config(entry: &Entry) -> Result<Sasl, Error> {
    let pairs = entry.text().split_whitespace();
    LIBRDKAFKA.read(entry, pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))))
}

impl Dialect {
    fn read<'a>(
        &self,
        entry: &Entry,
        options: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Sasl, Error> {
        let (mut principal, mut lifetime, mut extensions) = ("", DEFAULT_LIFETIME, Vec::new());
        for (name, value) in options {
            if name == self.principal {
                principal = value;
            } else if name == self.lifetime {
                let seconds = value.parse::<u32>().ok().filter(|seconds| *seconds > 0);
                let bad = || entry.error(format_args!("{name} must be a whole number above 0"));
                lifetime = Duration::from_secs(seconds.ok_or_else(bad)?.into());
            } else if let Some(key) = name.strip_prefix(self.extension) {
                extensions.push((key.to_owned(), value.to_owned()));
            } else if (name, value) != (self.principal_claim, "sub") {
                return Err(entry.error(format_args!(
                    "klamm's unsigned tokens take only {}, {} and {}KEY; for other claims, give \
                     Sasl::oauth_bearer to the builder",
                    self.principal, self.lifetime, self.extension
                )));
            }
        }
        if principal.is_empty() {
            return Err(entry.error(format_args!("it needs {}=NAME", self.principal)));
        }
        let principal = principal.to_owned();
        let token = move || {
            let token = Token::unsecured(&principal, lifetime);
            let extend =
                |token: Token, (key, value): &(String, String)| token.extension(key, value);
            extensions.iter().fold(token, extend)
        };
        token().check().map_err(|why| entry.error(why))?;
        // A new token each time, since a consumer can outlive one.
        Ok(Sasl::oauth_bearer(move || future::ready(Ok(token()))))
    }
}
