//! One connection to one broker, with one request in flight.

use std::time::Duration;

use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse};
use klamm_protocol::{ApiKey, ApiVersion, ErrorCode, Message, Request};
use tokio::time::{Instant, timeout};

use crate::authenticate::{Round, authenticate};
use crate::channel::Channel;
use crate::connector::Connector;
use crate::mismatch::Step;
use crate::transport::{Transport, silence};
use crate::{Address, Error, ErrorKind, Outbox};

/// A connection that is ready for requests.
///
/// A broker serves a connection's requests one at a time, so this type does too. Use [`call`], or
/// for a reply that goes into the caller's own buffer: [`outbox`], [`send`], [`reply_len`] and
/// [`read_reply`], none of which allocates. Under TLS, rustls does: once for each record.
///
/// When a SASL session nears its end, [`call`] and [`send`] first authenticate again (KIP-368).
///
/// The async methods are not cancel safe. After a cancelled call or an error, drop the connection.
///
/// [`call`]: Self::call
/// [`outbox`]: Self::outbox
/// [`send`]: Self::send
/// [`reply_len`]: Self::reply_len
/// [`read_reply`]: Self::read_reply
#[derive(Debug)]
pub struct Connection {
    address: Address,
    pub(crate) channel: Channel,
    pub(crate) outbox: Outbox,
    /// When the SASL session is to be renewed.
    renew_at: Option<Instant>,
}

impl Connection {
    pub(crate) async fn open(address: Address, connector: &Connector) -> Result<Self, Error> {
        // Boxed, so that a caller's future does not carry the handshakes' state for good.
        Box::pin(Self::shake_hands(&address, connector)).await.map_err(|error| error.at(&address))
    }

    /// The address that was dialled.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The broker's versions, and the place for the next request.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// Sends a request whose response owns its data, and waits for that response.
    pub async fn call<'a, R, T>(&mut self, version: ApiVersion, request: &R) -> Result<T, Error>
    where
        R: for<'r> Request<Response<'r> = T> + Message<'a>,
    {
        self.outbox.put(version, request).map_err(|error| error.at(&self.address))?;
        self.send().await?;
        let response = self.channel.response::<R, T>(&self.outbox, version).await;
        response.map_err(|error| error.at(&self.address))
    }

    /// Sends what is in the outbox.
    pub async fn send(&mut self) -> Result<(), Error> {
        self.renew_if_due().await?;
        self.channel.send(self.outbox.frame()).await.map_err(|error| error.at(&self.address))
    }

    /// Waits for the reply to start, and returns its length. `wait` is how long the request lets the
    /// broker hold it.
    ///
    /// The reply stays in the socket, with no timer running, until [`read_reply`](Self::read_reply).
    pub async fn reply_len(&mut self, wait: Duration) -> Result<usize, Error> {
        self.channel.reply_len(wait).await.map_err(|error| error.at(&self.address))
    }

    /// Reads the reply, as `decode_response` takes it.
    ///
    /// # Panics
    /// May panic if `frame` does not have the length that [`reply_len`](Self::reply_len) returned.
    pub async fn read_reply(&mut self, frame: &mut [u8]) -> Result<(), Error> {
        let read = self.channel.read_reply(&self.outbox, frame).await;
        read.map_err(|error| error.at(&self.address))
    }

    async fn shake_hands(address: &Address, connector: &Connector) -> Result<Self, Error> {
        let (started, patience) = (Instant::now(), connector.settings.connect_timeout);
        let greeted = timeout(patience, Self::greet(address, connector)).await;
        let mut connection = greeted.map_err(|_| silence(patience))??;
        let Self { channel, outbox, renew_at, .. } = &mut connection;
        let session = authenticate(channel, outbox, Round::First, started).await;
        *renew_at = session.map_err(|error| connector.diagnose(Step::Sasl, error))?;
        Ok(connection)
    }

    async fn greet(address: &Address, connector: &Connector) -> Result<Self, Error> {
        let transport = Transport::connect(address, connector).await;
        let transport = transport.map_err(|error| connector.diagnose(Step::TlsHandshake, error))?;
        let mut connection = Self {
            address: address.clone(),
            channel: Channel::new(transport),
            outbox: Outbox::new(&connector.settings.client_id, ApiVersionsResponse::default()),
            renew_at: None,
        };
        let negotiated = connection.negotiate().await;
        negotiated.map_err(|error| connector.diagnose(Step::ApiVersions, error))?;
        Ok(connection)
    }

    /// Starts with the newest ApiVersions, and steps down if the broker says that it is too new.
    async fn negotiate(&mut self) -> Result<(), Error> {
        let request = ApiVersionsRequest::default()
            .client_software_name("klamm".to_owned())
            .client_software_version(env!("CARGO_PKG_VERSION").to_owned());
        let mut version = ApiVersionsRequest::VERSIONS.max;
        loop {
            let response = self.channel.handshake(&mut self.outbox, version, &request).await;
            let response = response.map_err(|error| match error.kind() {
                ErrorKind::Protocol => {
                    Error::new(ErrorKind::Protocol, "its answer is not Kafka's; check the port")
                }
                _ => error,
            })?;
            match response.error_code {
                ErrorCode::NONE => {
                    self.outbox.set_versions(response);
                    return Ok(());
                }
                ErrorCode::UNSUPPORTED_VERSION if version > 0 => {
                    let theirs =
                        response.versions(ApiKey::API_VERSIONS).map_or(0, |range| range.max);
                    version = theirs.clamp(0, version - 1);
                }
                code => {
                    let kind = if code.is_retriable() {
                        ErrorKind::Unreachable
                    } else {
                        ErrorKind::Protocol
                    };
                    return Err(Error::new(kind, format_args!("it refused ApiVersions: {code}")));
                }
            }
        }
    }

    /// The broker checks the session when a request arrives, not while it holds one.
    pub(crate) fn is_renewal_due(&self) -> bool {
        self.renew_at.is_some_and(|due| Instant::now() >= due)
    }

    pub(crate) async fn renew_if_due(&mut self) -> Result<(), Error> {
        if self.is_renewal_due() {
            Box::pin(self.renew()).await.map_err(|error| error.at(&self.address))?;
        }
        Ok(())
    }

    async fn renew(&mut self) -> Result<(), Error> {
        let session = authenticate(&mut self.channel, &self.outbox, Round::Renewal, Instant::now());
        self.renew_at = session.await.map_err(Error::excuse)?;
        Ok(())
    }
}
