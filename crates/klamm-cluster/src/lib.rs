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
mod older;
mod outbox;
mod pipeline;
mod retry_log;
mod sasl;
mod secret;
mod settings;
mod time;
mod tls;
mod transport;

pub use address::Address;
pub use backoff::Backoff;
pub use cluster::Cluster;
pub use connection::Connection;
pub use error::{Error, ErrorKind};
pub use klamm_protocol as protocol;
pub use metadata::{BrokerMetadata, Metadata, PartitionMetadata, TopicMetadata};
pub use outbox::Outbox;
pub use sasl::{Sasl, Token, TokenError};
pub use settings::Settings;
pub use tls::{Pem, Tls, TlsVersion};

/// What klamm's own clients share. It is not part of the API.
#[doc(hidden)]
pub mod shared {
    pub use crate::older::OlderReports;
    pub use crate::pipeline::{Pipeline, Progress};
    pub use crate::retry_log::RetryLog;
    pub use crate::secret::looks_secret;
    pub use crate::time::{LONGEST_DELAY, later, now, throttled_until};
}
