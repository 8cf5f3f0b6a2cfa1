//! A broker with TLS and SASL, which the testkit's lack, and the means to drive it.

mod broker;
mod clock;
#[cfg(feature = "tls")]
mod pki;
mod session;

use std::time::Duration;

pub(crate) use broker::{Broker, HangUp, SaslListener, Script};
pub(crate) use clock::Clock;
use klamm_cluster::{Connection, Error};
use klamm_protocol::fetch::FetchRequest;
#[cfg(feature = "tls")]
pub(crate) use pki::{Authority, Identity};

pub(crate) const PASSWORD: &str = "hunter2";
pub(crate) const TOKEN: &str = "open.sesame";

pub(crate) fn plain() -> klamm_cluster::Sasl {
    klamm_cluster::Sasl::plain("alice", PASSWORD)
}

/// Sends a request that [`Broker`] answers with `len` bytes.
pub(crate) async fn ask(connection: &mut Connection, len: usize) -> Result<(), Error> {
    connection.outbox().put(4, &FetchRequest::default().max_bytes(len as i32))?;
    connection.send().await
}

pub(crate) async fn receive(connection: &mut Connection, frame: &mut [u8]) -> Result<(), Error> {
    assert_eq!(connection.reply_len(Duration::from_secs(3600)).await?, frame.len());
    connection.read_reply(frame).await
}

pub(crate) async fn cycle(connection: &mut Connection, frame: &mut [u8]) -> Result<(), Error> {
    ask(connection, frame.len()).await?;
    receive(connection, frame).await
}
