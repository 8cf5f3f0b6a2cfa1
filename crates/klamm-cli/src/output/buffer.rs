//! The one buffer between the formats and stdout.

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use base64_simd::AsOut;
use klamm::{Control, Position};

use super::ledger::Ledger;
use super::stdout;

/// As much as a Linux pipe holds, and small enough to stay in the CPU's cache.
pub(super) const CAPACITY: usize = 64 << 10;

/// The input whose base64 fills the buffer. It is a multiple of 3, so only a last piece is padded.
const BASE64_PIECE: usize = CAPACITY / 4 * 3;

/// Buffered stdout. The buffer never grows, however large a record is.
///
/// Dropping it does not flush, so that no failure to write goes unseen.
#[derive(Debug)]
pub(crate) struct Output {
    buffer: Box<[u8; CAPACITY]>,
    /// How much of the buffer is in use.
    len: usize,
    stdout: File,
    is_terminal: bool,
    ledger: Option<Ledger>,
}

/// Stdout did not take what was written.
#[derive(Debug)]
pub(crate) struct WriteError(io::Error);

impl Output {
    pub(crate) fn stdout() -> Result<Self, WriteError> {
        let stdout = stdout::unbuffered()?;
        Ok(Self::new(stdout.is_terminal(), stdout))
    }

    pub(crate) fn new(is_terminal: bool, stdout: File) -> Self {
        Self { buffer: Box::new([0; CAPACITY]), len: 0, is_terminal, stdout, ledger: None }
    }

    /// Stdout that marks records as done once it has written them. When `stop` is set, it finishes
    /// the record that is partly written, and then fails as [`WriteError::is_stop`].
    pub(crate) fn marking(control: Control, stop: Arc<AtomicBool>) -> Result<Self, WriteError> {
        let out = Self::stdout()?;
        Ok(Self { ledger: Some(Ledger::new(&out.stdout, control, stop)), ..out })
    }

    #[inline]
    pub(super) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// What has been printed so far completes the records of `position`.
    pub(super) fn end_record(&mut self, position: Position) -> Result<(), WriteError> {
        let Some(ledger) = &mut self.ledger else { return Ok(()) };
        ledger.note(self.len, position);
        // Early, so that the next record is not split between two flushes unless it is large.
        if ledger.is_full() { self.flush() } else { self.make_room(stdout::ATOMIC_WRITE) }
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        let Some(room) = self.buffer[self.len..].get_mut(..bytes.len()) else {
            return self.overflow(bytes);
        };
        room.copy_from_slice(bytes);
        self.len += bytes.len();
        Ok(())
    }

    /// Lends `write` at least `most` bytes, up to [`CAPACITY`], and keeps as many as it returns.
    #[inline]
    pub(super) fn fill(
        &mut self,
        most: usize,
        write: impl FnOnce(&mut [u8]) -> usize,
    ) -> Result<(), WriteError> {
        self.make_room(most)?;
        self.len += write(&mut self.buffer[self.len..]);
        Ok(())
    }

    #[inline]
    pub(crate) fn decimal(&mut self, number: impl itoa::Integer) -> Result<(), WriteError> {
        self.bytes(itoa::Buffer::new().format(number).as_bytes())
    }

    #[inline]
    pub(super) fn base64(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        for piece in bytes.chunks(BASE64_PIECE) {
            let len = base64_simd::STANDARD.encoded_length(piece.len());
            self.fill(len, |room| base64_simd::STANDARD.encode(piece, room.as_out()).len())?;
        }
        Ok(())
    }

    /// Writes out the buffer. It is empty afterwards even on failure, so nothing is written twice.
    #[cold]
    pub(crate) fn flush(&mut self) -> Result<(), WriteError> {
        let len = std::mem::take(&mut self.len);
        Ok(write(&mut self.stdout, &mut self.ledger, &self.buffer[..len])?)
    }

    #[cold]
    fn overflow(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        self.flush()?;
        if bytes.len() > CAPACITY {
            return Ok(write(&mut self.stdout, &mut self.ledger, bytes)?);
        }
        self.buffer[..bytes.len()].copy_from_slice(bytes);
        self.len = bytes.len();
        Ok(())
    }

    #[inline]
    fn make_room(&mut self, len: usize) -> Result<(), WriteError> {
        if len > CAPACITY - self.len { self.flush() } else { Ok(()) }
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
