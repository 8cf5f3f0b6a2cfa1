//! Makes the SASL settings.

use super::jaas::{Jaas, Module};
use super::{Security, Slot, unsecured};
use crate::properties::syntax::Backslash;
use crate::properties::table::KERBEROS;
use crate::{Error, ErrorKind, Sasl};

#[derive(Clone, Copy)]
enum Mechanism {
    Password(fn(String, String) -> Sasl),
    OAuthBearer,
}

const MECHANISMS: [(&str, Mechanism); 4] = [
    ("PLAIN", Mechanism::Password(Sasl::plain)),
    ("SCRAM-SHA-256", Mechanism::Password(Sasl::scram_sha_256)),
    ("SCRAM-SHA-512", Mechanism::Password(Sasl::scram_sha_512)),
    ("OAUTHBEARER", Mechanism::OAuthBearer),
];

pub(super) fn settings(given: &Security<'_>) -> Result<Sasl, Error> {
    let jaas = given.get(Slot::Jaas).map(Jaas::parse).transpose()?;
    let jaas = jaas.as_ref();
    match mechanism(given, jaas)? {
        Mechanism::Password(login) => {
            let user = credential(given, Slot::User, jaas, "username")?;
            let password = credential(given, Slot::Password, jaas, "password")?;
            let is_token = jaas.and_then(|jaas| jaas.option("tokenauth"));
            let is_token = is_token.is_some_and(|value| value.eq_ignore_ascii_case("true"));
            Ok(login(user, password).delegation_token(is_token))
        }
        Mechanism::OAuthBearer => oauth_bearer(given, jaas),
    }
}

/// The mechanism that is named or that the login module implies, whether klamm has it or not.
pub(super) fn mechanism_name<'a>(given: &Security<'a>) -> Option<&'a str> {
    if let Some(entry) = given.get(Slot::Mechanism) {
        return Some(entry.text());
    }
    match Jaas::parse(given.get(Slot::Jaas)?).ok()?.module {
        Module::Plain => Some("PLAIN"),
        Module::OAuthBearer => Some("OAUTHBEARER"),
        Module::Scram => None,
    }
}

fn mechanism(given: &Security<'_>, jaas: Option<&Jaas<'_>>) -> Result<Mechanism, Error> {
    match (given.get(Slot::Mechanism), jaas.map(|jaas| jaas.module)) {
        (Some(entry), _) if entry.text().eq_ignore_ascii_case("GSSAPI") => {
            Err(entry.error(KERBEROS))
        }
        (Some(entry), _) => entry.choice(&MECHANISMS),
        (None, Some(Module::Plain)) => Ok(Mechanism::Password(Sasl::plain)),
        (None, Some(Module::OAuthBearer)) => Ok(Mechanism::OAuthBearer),
        // Upstream's default is Kerberos, and a guess of PLAIN would hand over a SCRAM password.
        (None, _) => Err(missing(
            "sasl.mechanism; set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER",
        )),
    }
}

/// The user or the password, from its own property or from JAAS, whichever came later.
fn credential(
    given: &Security<'_>,
    slot: Slot,
    jaas: Option<&Jaas<'_>>,
    option: &str,
) -> Result<String, Error> {
    match (given.last(&[slot, Slot::Jaas]), jaas) {
        (Some((Slot::Jaas, entry)), Some(jaas)) => {
            let value = jaas.option(option).filter(|value| !value.is_empty()).map(str::to_owned);
            value.ok_or_else(|| entry.error(format_args!("PLAIN and SCRAM need {option}=\"...\"")))
        }
        // kcat takes a backslash in its file as it stands, and Java's syntax drops it.
        (Some((_, entry)), _) if entry.backslash == Backslash::Lone => Err(entry
            .error("a backslash starts an escape in a properties file, so write each one twice")),
        (Some((_, entry)), _) if slot == Slot::User => Ok(entry.text().to_owned()),
        (Some((_, entry)), _) => Ok(entry.password().to_owned()),
        (None, _) => Err(missing(&format!("a {option}; set sasl.{option} or sasl.jaas.config"))),
    }
}

fn oauth_bearer(given: &Security<'_>, jaas: Option<&Jaas<'_>>) -> Result<Sasl, Error> {
    let enabled = given.get(Slot::UnsecuredJwt).map_or(Ok(false), |entry| entry.flag())?;
    match (given.last(&[Slot::OAuthConfig, Slot::Jaas]), jaas) {
        (Some((Slot::Jaas, _)), Some(jaas)) => unsecured::from_jaas(jaas),
        (Some((_, config)), _) if enabled => unsecured::from_config(config),
        _ => Err(missing(
            "tokens for OAUTHBEARER; in a program, set security.protocol=SSL and give \
             Sasl::oauth_bearer to the builder; for a test broker, set \
             enable.sasl.oauthbearer.unsecure.jwt=true and sasl.oauthbearer.config=principal=NAME",
        )),
    }
}

fn missing(what: &str) -> Error {
    Error::new(ErrorKind::Settings, format_args!("SASL needs {what}"))
}
