//! Writing so that it is known, at any moment, which records the kernel has accepted whole.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use klamm::{Control, Position};

use super::stdout;

/// The most records between two flushes. With records of 16 bytes, the buffer fills first.
const MAX_RECORDS: usize = 4096;
/// How often a wait for the reader looks for a stop.
const STOP_CHECK: Duration = Duration::from_millis(50);
/// How long a stop waits for the reader to take the rest of a record.
const FINISH_PATIENCE: Duration = Duration::from_secs(1);

/// Marks each record as done once its last byte is written.
#[derive(Debug)]
pub(super) struct Ledger {
    control: Control,
    stop: Arc<AtomicBool>,
    stopped_at: Option<Instant>,
    has_reader: bool,
    /// The bytes that the kernel has accepted.
    written: u64,
    /// Where the last marked record ends among them.
    marked: u64,
    /// Where each unmarked record ends, in order.
    ends: VecDeque<(u64, Position)>,
}

impl Ledger {
    pub(super) fn new(stdout: &File, control: Control, stop: Arc<AtomicBool>) -> Self {
        let (has_reader, ends) = (stdout::has_reader(stdout), VecDeque::with_capacity(MAX_RECORDS));
        Self { control, stop, stopped_at: None, has_reader, written: 0, marked: 0, ends }
    }

    /// A record ends after the next `buffered` bytes.
    pub(super) fn note(&mut self, buffered: usize, position: Position) {
        self.ends.push_back((self.written + buffered as u64, position));
    }

    pub(super) fn is_full(&self) -> bool {
        self.ends.len() >= MAX_RECORDS
    }

    /// After a failure, the records that were not written are forgotten and never marked.
    pub(super) fn write(&mut self, stdout: &mut File, bytes: &[u8]) -> io::Result<()> {
        self.write_pieces(stdout, bytes).inspect_err(|_| self.ends.clear())
    }

    fn write_pieces(&mut self, stdout: &mut File, mut bytes: &[u8]) -> io::Result<()> {
        loop {
            self.mark_written();
            self.check_stop()?;
            if bytes.is_empty() {
                return Ok(());
            }
            // A write that blocks midway does not say how far it has come, so none may block.
            if self.has_reader && !stdout::wait_for_room(stdout, STOP_CHECK) {
                continue;
            }
            match stdout.write(&bytes[..self.piece().min(bytes.len())]) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(len) => (self.written, bytes) = (self.written + len as u64, &bytes[len..]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// How much to write next: up to a record's end if possible, so that a full pipe holds whole ones.
    fn piece(&self) -> usize {
        let most = if self.has_reader { stdout::ATOMIC_WRITE } else { usize::MAX };
        let reach = self.written.saturating_add(most as u64);
        let within = self.ends.partition_point(|(end, _)| *end <= reach);
        within.checked_sub(1).map_or(most, |last| (self.ends[last].0 - self.written) as usize)
    }

    fn mark_written(&mut self) {
        let chunk = |it: &Position| (it.tenure(), it.generation(), it.offsets().start);
        let count = self.ends.partition_point(|(end, _)| *end <= self.written);
        let mut written = self.ends.drain(..count).peekable();
        while let Some((end, position)) = written.next() {
            self.marked = end;
            // A position covers the records before it in its chunk.
            if written.peek().is_none_or(|(_, next)| chunk(next) != chunk(&position)) {
                self.control.mark_done(position);
            }
        }
    }

    fn check_stop(&mut self) -> io::Result<()> {
        if !self.stop.load(Ordering::Relaxed) {
            return Ok(());
        }
        let waited = self.stopped_at.get_or_insert_with(Instant::now).elapsed();
        if self.written == self.marked || waited >= FINISH_PATIENCE {
            return Err(ErrorKind::Interrupted.into());
        }
        Ok(())
    }
}
