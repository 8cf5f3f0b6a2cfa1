//! The one buffer between the formats and stdout.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use klamm::{Control, Position};

use super::ledger::Ledger;
use super::stdout;

/// As much as a Linux pipe holds, and small enough to stay in the CPU's cache.
const CAPACITY: usize = 64 << 10;

/// The input whose base64 fills the buffer. It is a multiple of 3, so only a last piece is padded.
const BASE64_PIECE: usize = CAPACITY / 4 * 3;

/// Buffered stdout. The buffer never grows, however large a record is.
///
/// Dropping it does not flush, so that no failure to write goes unseen.
#[derive(Debug)]
pub(crate) struct Output {
    buffer: Vec<u8>,
    stdout: File,
    ledger: Option<Ledger>,
}

/// Stdout did not take what was written.
#[derive(Debug)]
pub(crate) struct WriteError(io::Error);

impl Output {
    pub(crate) fn stdout() -> Result<Self, WriteError> {
        Ok(Self {
            buffer: Vec::with_capacity(CAPACITY),
            stdout: stdout::unbuffered()?,
            ledger: None,
        })
    }

    /// Stdout that marks records as done once it has written them. When `stop` is set, it finishes
    /// the record that is partly written, and then fails as [`WriteError::is_stop`].
    pub(crate) fn marking(control: Control, stop: Arc<AtomicBool>) -> Result<Self, WriteError> {
        let out = Self::stdout()?;
        Ok(Self { ledger: Some(Ledger::new(&out.stdout, control, stop)), ..out })
    }

    /// What has been printed so far completes the records of `position`.
    pub(super) fn end_record(&mut self, position: Position) -> Result<(), WriteError> {
        let Some(ledger) = &mut self.ledger else { return Ok(()) };
        ledger.note(self.buffer.len(), position);
        // Early, so that the next record is not split between two flushes unless it is large.
        if ledger.is_full() { self.flush() } else { self.make_room(stdout::ATOMIC_WRITE) }
    }

    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        self.make_room(bytes.len())?;
        if bytes.len() > CAPACITY {
            return Ok(write(&mut self.stdout, &mut self.ledger, bytes)?);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    pub(crate) fn decimal(&mut self, number: impl itoa::Integer) -> Result<(), WriteError> {
        self.bytes(itoa::Buffer::new().format(number).as_bytes())
    }

    #[inline]
    pub(super) fn base64(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        for piece in bytes.chunks(BASE64_PIECE) {
            self.make_room(base64_simd::STANDARD.encoded_length(piece.len()))?;
            base64_simd::STANDARD.encode_append(piece, &mut self.buffer);
        }
        Ok(())
    }

    /// Writes out the buffer. It is empty afterwards even on failure, so nothing is written twice.
    #[cold]
    pub(crate) fn flush(&mut self) -> Result<(), WriteError> {
        let written = write(&mut self.stdout, &mut self.ledger, &self.buffer);
        self.buffer.clear();
        Ok(written?)
    }

    #[inline]
    fn make_room(&mut self, len: usize) -> Result<(), WriteError> {
        if len > CAPACITY - self.buffer.len() { self.flush() } else { Ok(()) }
    }
}

#[cold]
fn write(stdout: &mut File, ledger: &mut Option<Ledger>, bytes: &[u8]) -> io::Result<()> {
    match ledger {
        Some(ledger) => ledger.write(stdout, bytes),
        None => stdout.write_all(bytes),
    }
}

impl WriteError {
    pub(crate) fn is_stop(&self) -> bool {
        self.0.kind() == io::ErrorKind::Interrupted
    }

    pub(crate) fn is_closed_pipe(&self) -> bool {
        self.0.kind() == io::ErrorKind::BrokenPipe
    }
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write to stdout: {}", self.0)
    }
}

impl std::error::Error for WriteError {}
