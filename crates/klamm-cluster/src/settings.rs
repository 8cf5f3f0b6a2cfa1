//! How to reach a cluster.

use std::time::Duration;

use crate::{Address, Backoff, Sasl, Tls};

/// How to reach a cluster. Each field names the Java or librdkafka property that it matches.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The brokers to ask first, and to go back to when no known broker answers
    /// (`bootstrap.servers`).
    pub bootstrap: Vec<Address>,
    /// The client's name in broker logs and quotas (`client.id`). The default is `klamm`.
    pub client_id: String,
    /// How to encrypt connections (`security.protocol`, `ssl.*`). By default they are plain text.
    pub tls: Option<Tls>,
    /// How to authenticate (`security.protocol`, `sasl.*`). By default the client does not.
    pub sasl: Option<Sasl>,
    /// How long the first contact with the cluster may take in all, and so may the look-up of newly
    /// assigned topics (`bootstrap.timeout.ms`). The default is 5 s.
    pub first_contact_timeout: Duration,
    /// How long one connection may take to open, handshakes included
    /// (`socket.connection.setup.timeout.ms`). The default is 10 s.
    pub connect_timeout: Duration,
    /// How long a broker may stay silent, on top of any wait that the request asks for
    /// (`request.timeout.ms`). The default is 30 s. A reply that keeps arriving never times out.
    pub request_timeout: Duration,
    /// The wait before a request is tried again (`retry.backoff.ms`, `retry.backoff.max.ms`). The
    /// default is 100 ms, up to 1 s.
    pub retry_backoff: Backoff,
    /// The wait before a broker is dialled again (`reconnect.backoff.ms`,
    /// `reconnect.backoff.max.ms`). The default is 50 ms, up to 1 s.
    pub reconnect_backoff: Backoff,
    /// How often metadata is refreshed when nothing calls for it (`metadata.max.age.ms`). The default
    /// is 5 minutes.
    pub metadata_max_age: Duration,
    /// The largest reply that is accepted (`receive.message.max.bytes`). The default is 128 MiB.
    ///
    /// It is apart from the fetch sizes, since a broker sends a first batch whole however large it is.
    pub max_frame_bytes: usize,
    /// The socket's receive buffer (`receive.buffer.bytes`). By default the OS sizes it.
    pub receive_buffer_bytes: Option<u32>,
    /// The socket's send buffer (`send.buffer.bytes`). By default the OS sizes it.
    pub send_buffer_bytes: Option<u32>,
}

impl Settings {
    /// The defaults, with these brokers to ask first.
    pub fn new(bootstrap: impl IntoIterator<Item = Address>) -> Self {
        Self {
            bootstrap: bootstrap.into_iter().collect(),
            client_id: "klamm".to_owned(),
            tls: None,
            sasl: None,
            first_contact_timeout: Duration::from_secs(5),
            connect_timeout: Duration::from_secs(10),
            request_timeout: Duration::from_secs(30),
            retry_backoff: Backoff::new(Duration::from_millis(100), Duration::from_secs(1)),
            reconnect_backoff: Backoff::new(Duration::from_millis(50), Duration::from_secs(1)),
            metadata_max_age: Duration::from_secs(300),
            max_frame_bytes: 128 << 20,
            receive_buffer_bytes: None,
            send_buffer_bytes: None,
        }
    }
}
