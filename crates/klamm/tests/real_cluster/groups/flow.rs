//! A producer that never pauses.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use xtask::lab::Cluster;

use super::TOPIC;
use crate::tools::Producer;

const TICK: Duration = Duration::from_millis(100);
const PER_TICK: u64 = 24;

pub(super) struct Flow {
    sent: Arc<AtomicU64>,
    stop: Sender<()>,
    thread: JoinHandle<Producer>,
}

impl Flow {
    pub(super) fn start(cluster: &Cluster) -> Self {
        let mut producer = Producer::spreading(cluster, TOPIC);
        let (sent, (stop, stopped)) = (Arc::new(AtomicU64::new(0)), channel());
        let count = sent.clone();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                producer.send(PER_TICK as usize);
                count.fetch_add(PER_TICK, Ordering::Relaxed);
            }
            producer
        });
        Self { sent, stop, thread }
    }

    pub(super) fn sent(&self) -> u64 {
        self.sent.load(Ordering::Relaxed)
    }

    /// Waits until all are acknowledged, and returns their count.
    pub(super) fn finish(self) -> u64 {
        drop(self.stop);
        self.thread.join().unwrap().finish();
        self.sent.load(Ordering::Relaxed)
    }
}
