//! One listener, with a thread for each connection.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{mem, thread};

use klamm_cluster::{Cluster, Connection, Error, Sasl, Tls};
use klamm_protocol::{ApiKey, ApiVersion};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::session::Session;
use crate::common::{address, connect};

/// How the broker behaves. A test may change it at any time.
#[derive(Default)]
pub(crate) struct Script {
    pub(crate) tls: Option<Arc<ServerConfig>>,
    pub(crate) sasl: Option<SaslListener>,
    pub(crate) hang_up: Option<HangUp>,
    /// The requests so far. A bare token counts as SaslAuthenticate.
    pub(crate) log: Vec<ApiKey>,
}

/// Takes PLAIN with `PASSWORD`, and OAUTHBEARER with `TOKEN`.
#[derive(Clone, Copy)]
pub(crate) struct SaslListener {
    pub(crate) handshake: ApiVersion,
    pub(crate) lifetime_ms: i64,
    pub(crate) refuses_all: bool,
}

impl Default for SaslListener {
    fn default() -> Self {
        Self { handshake: 1, lifetime_ms: 0, refuses_all: false }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum HangUp {
    AtOnce,
    /// Answers the first bytes with these.
    Saying(&'static [u8]),
    At(ApiKey),
}

pub(crate) struct Broker {
    pub(crate) socket: SocketAddr,
    script: Arc<Mutex<Script>>,
}

impl Broker {
    pub(crate) fn start(script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let broker =
            Self { socket: listener.local_addr().unwrap(), script: Arc::new(script.into()) };
        let script = broker.script.clone();
        // The threads end with the process.
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = script.clone();
                thread::spawn(move || serve(stream, &script));
            }
        });
        broker
    }

    pub(crate) fn with_sasl(sasl: SaslListener) -> Self {
        Self::start(Script { sasl: Some(sasl), ..Script::default() })
    }

    pub(crate) fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    /// The requests since the last call.
    pub(crate) fn take_log(&self) -> Vec<ApiKey> {
        mem::take(&mut self.script().log)
    }

    pub(crate) async fn open(&self, cluster: &Cluster) -> Result<Connection, Error> {
        cluster.open(&address(self.socket)).await
    }

    /// A new connection, with the log empty.
    pub(crate) async fn connection(&self, tls: Option<Tls>, sasl: Option<Sasl>) -> Connection {
        let cluster = connect(self.socket, tls, sasl).await.unwrap();
        let connection = self.open(&cluster).await.unwrap();
        self.take_log();
        connection
    }
}

fn serve(mut stream: TcpStream, script: &Mutex<Script>) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let session = Session::new(stream.local_addr().ok()?, script);
    let tls = match &*script.lock().unwrap() {
        Script { hang_up: Some(HangUp::AtOnce), .. } => return None,
        Script { hang_up: Some(HangUp::Saying(bytes)), .. } => {
            return stream.read(&mut [0; 4096]).and_then(|_| stream.write_all(bytes)).ok();
        }
        script => script.tls.clone(),
    };
    match tls {
        Some(config) => session.run(StreamOwned::new(ServerConnection::new(config).ok()?, stream)),
        None => session.run(stream),
    }
}
