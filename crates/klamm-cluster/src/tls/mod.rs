//! TLS, through rustls.

mod settings;

pub use settings::{Pem, Tls, TlsVersion};
