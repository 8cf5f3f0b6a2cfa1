//! Transactions that span segments.

use std::ops::Range;
use std::sync::mpsc::{self, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::java::Java;

/// Writes a transaction that is committed, one that is aborted and plain records, interleaved over
/// about `batches / 3` segments. The producers swap outcomes with each `number`. Returns the offsets
/// at which both transactions are open.
pub(crate) fn write_round(java: &mut Java, number: usize, batches: usize) -> Range<i64> {
    let (kept, dropped) = [("a", "b"), ("b", "a")][number % 2];
    java.run("begin a");
    java.run("begin b");
    let mut send = |_| ["a", "b", "plain"].map(|name| java.run(&format!("send {name} 15")))[2];
    let ends: Vec<_> = (0..batches).map(&mut send).collect();
    java.run(&format!("commit {kept}"));
    java.run(&format!("abort {dropped}"));
    ends[0]..ends[batches - 1]
}

/// Writes round after round, until it is stopped or dropped.
pub(crate) struct Writer {
    running: Sender<()>,
    thread: JoinHandle<Java>,
}

impl Writer {
    pub(crate) fn start(mut java: Java) -> Self {
        let (running, signal) = mpsc::channel();
        let thread = thread::spawn(move || {
            for number in (0..).take_while(|_| signal.try_recv() == Err(TryRecvError::Empty)) {
                write_round(&mut java, number, 6);
                // Keeps the log small when the readers are slow.
                thread::sleep(Duration::from_millis(200));
            }
            java
        });
        Self { running, thread }
    }

    /// Leaves no transaction open.
    pub(crate) fn stop(self) -> Java {
        drop(self.running);
        self.thread.join().unwrap()
    }
}
