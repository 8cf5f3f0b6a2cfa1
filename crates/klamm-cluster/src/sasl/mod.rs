//! SASL: the mechanisms, as state machines without I/O.

mod settings;
mod token;

pub use settings::Sasl;
pub use token::{Token, TokenError};
