//! SASL: the settings, and the mechanisms as state machines without I/O.

mod mechanism;
mod oauth;
mod plain;
mod scram;
mod settings;
mod token;

pub(crate) use mechanism::Mechanism;
pub use settings::Sasl;
pub use token::{Token, TokenError};

use crate::{Error, ErrorKind};

/// `why` is often the broker's own text, so it may not move a terminal's cursor or split a log line.
pub(crate) fn refused(mechanism: &str, why: &str) -> Error {
    let why = why.replace(char::is_control, " ");
    Error::new(
        ErrorKind::Authentication,
        format_args!("cannot authenticate with {mechanism}: {why}"),
    )
}
