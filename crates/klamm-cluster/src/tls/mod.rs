//! TLS, through rustls. Without the `tls` feature there are only the settings, and a client that
//! cannot be made.

#[cfg_attr(not(feature = "tls"), path = "disabled.rs")]
mod client;
#[cfg(feature = "tls")]
mod config;
#[cfg(feature = "tls")]
mod failure;
#[cfg(feature = "tls")]
pub(crate) mod key;
#[cfg(feature = "tls")]
pub(crate) mod pem;
#[cfg(feature = "tls")]
mod read_ahead;
mod settings;
#[cfg(feature = "tls")]
mod verifier;

pub(crate) use client::{Client, Stream, poll_read, read};
pub use settings::{Pem, Tls, TlsVersion};
