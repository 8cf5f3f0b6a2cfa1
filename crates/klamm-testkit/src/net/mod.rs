//! The thread and the sockets round the broker logic.

mod connection;
mod listener;
mod shared;
mod timer;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::SystemTime;
use std::{io, thread};

pub(crate) use listener::Listener;
pub(crate) use shared::Shared;
use tokio::runtime;
use tokio::sync::oneshot;

use crate::broker::State;

pub(crate) fn unix_millis() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

/// The thread that all sockets live on. Dropping it closes them.
pub(crate) struct Server {
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub(crate) fn start(state: State) -> io::Result<(Self, Arc<Shared>)> {
        let (stop, stopped) = oneshot::channel();
        let (started, handle) = std::sync::mpsc::channel();
        // The runtime is built and dropped on its own thread: async callers may do neither.
        let thread = thread::Builder::new().name("klamm-testkit".into()).spawn(move || {
            match runtime::Builder::new_current_thread().enable_io().enable_time().build() {
                Ok(runtime) => {
                    _ = started.send(Ok(runtime.handle().clone()));
                    _ = runtime.block_on(stopped);
                }
                Err(error) => _ = started.send(Err(error)),
            }
        })?;
        let server = Self { running: Some((stop, thread)) };
        let handle = handle.recv().map_err(io::Error::other)??;
        let shared = Arc::new(Shared::new(state, handle));
        shared.spawn(timer::run(Arc::clone(&shared)));
        Ok((server, shared))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
