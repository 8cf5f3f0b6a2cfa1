//! Enough of S3 to read from, in this process.

pub(super) mod bucket;
mod http;
mod session;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use self::session::Session;
use super::sockets::{Acceptor, Traffic, lock};

/// The bucket of an [`S3Mock`] or a [`Minio`](super::Minio).
pub const S3_BUCKET: &str = "tier";
/// The access key id that both accept.
pub const S3_KEY_ID: &str = "lab-key-id";
/// Its secret.
pub const S3_SECRET: &str = "lab-secret";

/// Serves a folder as the bucket [`S3_BUCKET`] in `us-east-1`, on a free loopback port.
///
/// It has paged listings, ranges and `If-Match`, and sees changes to the folder at once. It checks
/// a request's key id and region, but not its signature.
#[derive(Debug)]
pub struct S3Mock {
    acceptor: Acceptor,
    script: Arc<Mutex<Script>>,
}

/// What an [`S3Mock`] does in place of a proper answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum S3Fault {
    /// Refuses with this status and S3 error code, such as 503 and `SlowDown`.
    Refuse(u16, &'static str),
    /// Hangs up after so many bytes of the body.
    CutAfter(u64),
    /// Falls silent after so many bytes of the body, until the client hangs up.
    StallAfter(u64),
    /// Serves the object whatever `If-Match` says.
    IgnoreIfMatch,
    /// Sends these bytes and hangs up.
    Raw(Vec<u8>),
}

/// A request for an object that an [`S3Mock`] began to answer with its bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct S3Download {
    /// The object's key.
    pub key: String,
    /// The bytes that were to be sent, less any that a fault kept back.
    pub range: Range<u64>,
}

#[derive(Debug, Default)]
struct Script {
    page_len: Option<usize>,
    is_reversed: bool,
    is_public: bool,
    list_faults: VecDeque<S3Fault>,
    get_faults: VecDeque<S3Fault>,
    downloads: Vec<S3Download>,
}

impl S3Mock {
    /// Serves the files below `folder`, with their relative paths as keys.
    pub fn start(folder: impl Into<PathBuf>) -> Result<Self> {
        let (folder, script) = (folder.into(), Arc::<Mutex<Script>>::default());
        let shared = script.clone();
        let acceptor = Acceptor::start(move |client, meter| {
            Session { folder: &folder, script: &shared, client, meter }.serve()
        })?;
        Ok(Self { acceptor, script })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.acceptor.address
    }

    /// Its address as an S3 endpoint.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address())
    }

    /// Puts at most `len` entries on a page of a listing. The default is 1,000.
    pub fn set_page_len(&self, len: usize) {
        lock(&self.script).page_len = Some(len.max(1));
    }

    /// Lists keys in falling order.
    pub fn reverse_listings(&self) {
        lock(&self.script).is_reversed = true;
    }

    /// Serves unsigned requests too.
    pub fn make_public(&self) {
        lock(&self.script).is_public = true;
    }

    /// Queues a fault for one listing.
    pub fn on_next_list(&self, fault: S3Fault) {
        lock(&self.script).list_faults.push_back(fault);
    }

    /// Queues a fault for one request for an object.
    pub fn on_next_get(&self, fault: S3Fault) {
        lock(&self.script).get_faults.push_back(fault);
    }

    /// Hangs up on every client.
    pub fn disconnect(&self) {
        self.acceptor.meter.disconnect();
    }

    /// All that has passed so far, listings included.
    pub fn traffic(&self) -> Traffic {
        self.acceptor.meter.traffic()
    }

    /// The connections that are open now.
    pub fn open_connections(&self) -> usize {
        self.acceptor.meter.open_connections()
    }

    /// Every download so far, in order.
    pub fn downloads(&self) -> Vec<S3Download> {
        lock(&self.script).downloads.clone()
    }
}
