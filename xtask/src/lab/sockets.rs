//! A loopback server with a thread for each connection, and counts of what passes.

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::ports::loopback;

/// What a server has seen of its clients.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traffic {
    /// The requests received.
    pub requests: u64,
    /// The bytes sent to clients, with headers.
    pub bytes: u64,
    /// The connections accepted.
    pub connections: u64,
    /// The most connections that were open at once, idle or not.
    pub peak_connections: usize,
}

/// Stops accepting and ends every connection when it is dropped.
#[derive(Debug)]
pub(super) struct Acceptor {
    pub(super) address: SocketAddr,
    pub(super) meter: Arc<Meter>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Debug, Default)]
pub(super) struct Meter {
    traffic: Mutex<Traffic>,
    clients: Mutex<Vec<Arc<TcpStream>>>,
    is_stopping: AtomicBool,
}

impl Acceptor {
    pub(super) fn start(
        serve: impl Fn(&TcpStream, &Meter) -> io::Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::start_on(0, serve)
    }

    pub(super) fn start_on(
        port: u16,
        serve: impl Fn(&TcpStream, &Meter) -> io::Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        let listener = TcpListener::bind(loopback(port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        let (address, meter) = (listener.local_addr()?, Arc::new(Meter::default()));
        let (shared, serve) = (meter.clone(), Arc::new(serve));
        let thread = thread::spawn(move || {
            for client in listener.incoming().flatten().map(Arc::new) {
                if shared.is_stopping.load(Ordering::SeqCst) {
                    break;
                }
                shared.admit(&client);
                let (meter, serve) = (shared.clone(), serve.clone());
                thread::spawn(move || {
                    // A client that hangs up is no fault of the server's.
                    _ = client.set_nodelay(true).and_then(|()| serve(&client, &meter));
                    lock(&meter.clients).retain(|other| !Arc::ptr_eq(other, &client));
                });
            }
        });
        Ok(Self { address, meter, thread: Some(thread) })
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        self.meter.is_stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes the thread from `accept`.
        if let (Ok(_), Some(thread)) = (TcpStream::connect(self.address), self.thread.take()) {
            _ = thread.join();
        }
        self.meter.disconnect();
    }
}

impl Meter {
    pub(super) fn traffic(&self) -> Traffic {
        *lock(&self.traffic)
    }

    pub(super) fn open_connections(&self) -> usize {
        lock(&self.clients).iter().filter(|client| !has_hung_up(client)).count()
    }

    pub(super) fn disconnect(&self) {
        lock(&self.clients).drain(..).for_each(|client| _ = client.shutdown(Shutdown::Both));
    }

    pub(super) fn count_request(&self) {
        lock(&self.traffic).requests += 1;
    }

    /// Counts first, so that whoever has seen the bytes also sees them counted.
    pub(super) fn send(&self, mut client: &TcpStream, bytes: &[u8]) -> io::Result<()> {
        lock(&self.traffic).bytes += bytes.len() as u64;
        client.write_all(bytes)
    }

    fn admit(&self, client: &Arc<TcpStream>) {
        let open = self.open_connections() + 1;
        lock(&self.clients).push(client.clone());
        let mut traffic = lock(&self.traffic);
        traffic.connections += 1;
        traffic.peak_connections = traffic.peak_connections.max(open);
    }
}

/// Asks the kernel, since the connection's own thread may not have noticed yet.
fn has_hung_up(client: &TcpStream) -> bool {
    #[cfg(target_os = "linux")]
    let closed = PollFlags::RDHUP;
    #[cfg(not(target_os = "linux"))]
    let closed = PollFlags::HUP;
    poll(&mut [PollFd::new(client, closed)], Some(&Timespec::default())) == Ok(1)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
