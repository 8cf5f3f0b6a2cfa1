//! What the consumer's builder and the producer's have in common.

use klamm_cluster::{Address, Settings};

use crate::Tls;
use crate::properties::{Given, asks_for_tls};

/// A bad address is reported by `connect`, so that a builder's methods need not fail.
pub(crate) type Bootstrap = Result<Vec<Address>, klamm_cluster::Error>;

/// A builder that reaches a cluster.
pub(crate) trait Connects {
    fn connection(&self) -> (&Bootstrap, &Settings, &Given);
    fn connection_mut(&mut self) -> (&mut Bootstrap, &mut Settings, &mut Given);
}

/// The defaults, with TLS if a prefix in `bootstrap` asks for it.
pub(super) fn defaults(bootstrap: &str) -> (Bootstrap, Settings, Given) {
    let mut cluster = Settings::new([]);
    cluster.tls = asks_for_tls(bootstrap).then(Tls::new);
    (Address::parse_list(bootstrap), cluster, Given::default())
}

/// Gives these methods to a builder with the fields `bootstrap`, `cluster` and `given`. A public
/// trait would have to be imported by every caller.
macro_rules! connection_methods {
    ($builder:ty) => {
        const _: () = {
            use klamm_cluster::Settings;

            use crate::builder::{Bootstrap, Connects};
            use crate::properties::Given;

            impl Connects for $builder {
                fn connection(&self) -> (&Bootstrap, &Settings, &Given) {
                    (&self.bootstrap, &self.cluster, &self.given)
                }

                fn connection_mut(&mut self) -> (&mut Bootstrap, &mut Settings, &mut Given) {
                    (&mut self.bootstrap, &mut self.cluster, &mut self.given)
                }
            }
        };

        /// Connections.
        impl $builder {
            /// The largest reply, or archived batch, that is accepted (`receive.message.max.bytes`).
            /// The default is 128 MiB.
            pub fn max_frame_bytes(mut self, bytes: usize) -> Self {
                self.cluster.max_frame_bytes = bytes;
                self
            }

            /// The client's name in broker logs and quotas (`client.id`). The default is `klamm`.
            pub fn client_id(mut self, id: impl Into<String>) -> Self {
                self.cluster.client_id = id.into();
                self
            }

            /// Speaks TLS to every broker. It needs the `tls` feature.
            pub fn tls(mut self, tls: crate::Tls) -> Self {
                self.cluster.tls = Some(tls);
                self.given.forget("ssl.");
                self
            }

            /// Authenticates to every broker.
            pub fn sasl(mut self, sasl: crate::Sasl) -> Self {
                self.cluster.sasl = Some(sasl);
                self.given.forget("sasl.");
                self
            }

            /// How long [`connect`](Self::connect) waits for any broker to answer (`bootstrap.timeout.ms`).
            /// The default is 5 s.
            pub fn first_contact_timeout(mut self, timeout: std::time::Duration) -> Self {
                self.cluster.first_contact_timeout = timeout;
                self
            }

            /// How long one connection may take to open, handshakes included
            /// (`socket.connection.setup.timeout.ms`). The default is 10 s.
            pub fn connect_timeout(mut self, timeout: std::time::Duration) -> Self {
                self.cluster.connect_timeout = timeout;
                self
            }

            /// How long a broker may stay silent, on top of the fetch wait (`request.timeout.ms`). The
            /// default is 30 s.
            pub fn request_timeout(mut self, timeout: std::time::Duration) -> Self {
                self.cluster.request_timeout = timeout;
                self
            }

            /// The wait before a request is tried again (`retry.backoff.ms`, `retry.backoff.max.ms`). The
            /// default is 100 ms, up to 1 s.
            pub fn retry_backoff(mut self, backoff: crate::Backoff) -> Self {
                self.cluster.retry_backoff = backoff;
                self
            }

            /// The wait before a broker is dialled again (`reconnect.backoff.ms`,
            /// `reconnect.backoff.max.ms`). The default is 50 ms, up to 1 s.
            pub fn reconnect_backoff(mut self, backoff: crate::Backoff) -> Self {
                self.cluster.reconnect_backoff = backoff;
                self
            }

            /// How often metadata is refreshed when nothing calls for it, and so how soon a new partition is
            /// found (`metadata.max.age.ms`). The default is 5 minutes.
            pub fn metadata_max_age(mut self, age: std::time::Duration) -> Self {
                self.cluster.metadata_max_age = age;
                self
            }

            /// The socket's receive buffer (`receive.buffer.bytes`). By default the OS sizes it.
            pub fn receive_buffer_bytes(mut self, bytes: u32) -> Self {
                self.cluster.receive_buffer_bytes = Some(bytes);
                self
            }

            /// The socket's send buffer (`send.buffer.bytes`). By default the OS sizes it.
            pub fn send_buffer_bytes(mut self, bytes: u32) -> Self {
                self.cluster.send_buffer_bytes = Some(bytes);
                self
            }
        }
    };
}

pub(super) use connection_methods;
