//! One broker's port.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_protocol::BrokerId;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, JoinSet};

use super::{Shared, connection};

/// The task that accepts a broker's connections and owns them.
pub(crate) struct Listener {
    /// Each message asks it to drop its connections. Closing the channel stops it.
    drops: mpsc::UnboundedSender<oneshot::Sender<()>>,
    task: JoinHandle<()>,
}

impl Listener {
    /// Binds the port and marks the broker as running.
    pub(crate) fn start(shared: &Arc<Shared>, broker: BrokerId, port: u16) -> io::Result<Self> {
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on 127.0.0.1:{port}: {error}"))
        })?;
        socket.set_nonblocking(true)?;
        let port = socket.local_addr()?.port();
        let socket = {
            let _runtime = shared.runtime().enter();
            TcpListener::from_std(socket)?
        };
        shared.lock_to_change().start_broker(broker, port, Instant::now());
        // Its groups have deadlines again.
        drop(shared.lock_to_report());
        let (drops, requests) = mpsc::unbounded_channel();
        let task = shared.spawn(accept(Arc::clone(shared), broker, socket, requests));
        Ok(Self { drops, task })
    }

    /// Returns once the connections are closed.
    pub(crate) fn drop_connections(&self, shared: &Shared) {
        let (done, dropped) = oneshot::channel();
        _ = self.drops.send(done);
        shared.block_on(dropped);
    }

    /// Returns once the port and the connections are closed.
    pub(crate) fn stop(self, shared: &Shared) {
        drop(self.drops);
        shared.block_on(self.task);
    }
}

async fn accept(
    shared: Arc<Shared>,
    broker: BrokerId,
    socket: TcpListener,
    mut drops: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = socket.accept() => match accepted {
                Ok((stream, _)) => {
                    connections.spawn(connection::serve(Arc::clone(&shared), broker, stream));
                }
                // Out of file descriptors, most likely. Trying again at once would only spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            },
            Some(_) = connections.join_next() => {}
            request = drops.recv() => {
                let Some(done) = request else { break };
                connections.shutdown().await;
                _ = done.send(());
            }
        }
    }
    drop(socket);
    connections.shutdown().await;
}
