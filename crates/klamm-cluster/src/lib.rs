#![doc = include_str!("../README.md")]

mod address;
mod authenticate;
mod backoff;
mod channel;
mod cluster;
mod connection;
mod connector;
mod error;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod internals;
mod metadata;
mod mismatch;
mod outbox;
mod pipeline;
mod retry_log;
mod sasl;
mod secret;
mod settings;
mod tls;
mod transport;

pub use address::Address;
pub use backoff::Backoff;
pub use cluster::Cluster;
pub use connection::Connection;
pub use error::{Error, ErrorKind};
pub use metadata::{Broker, Metadata, Partition, Topic};
pub use outbox::Outbox;
pub use pipeline::{Pipeline, Progress};
pub use retry_log::RetryLog;
pub use sasl::{Sasl, Token, TokenError};
pub use secret::looks_secret;
pub use settings::Settings;
pub use tls::{Pem, Tls, TlsVersion};
