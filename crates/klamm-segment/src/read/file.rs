//! Runs from a file. Reading a cut batch again is cheap, so nothing is kept between reads.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FIRST_READ, Read, Run};
use crate::disk::{LogFile, SegmentFile, Slot};
use crate::frame::Rest;
use crate::room::{Seat, Usage};
use crate::source::Access;
use crate::task::Task;
use crate::{Error, ErrorKind};

/// The bytes are decoded right after they are copied, so they should still be in the CPU's cache.
const MAX_READ: usize = 512 << 10;

#[derive(Debug)]
pub(crate) struct FileReader {
    access: Access,
    path: PathBuf,
    file: Arc<LogFile>,
    slot: Slot,
    byte: u64,
    /// The length of the batch at `byte`, if the last read showed it.
    next_len: Option<usize>,
    /// Whether this is not the first read after a seek.
    warm: bool,
    _seat: Seat,
}

impl FileReader {
    pub(super) async fn open(
        access: &Access,
        segment: &SegmentFile,
        warm: bool,
    ) -> Result<Self, Error> {
        let path = segment.path.clone();
        let open = move || match LogFile::open(&path) {
            Ok(file) => Ok((Arc::new(file), path)),
            Err(error) => Err(explain(&path, &error)),
        };
        let (file, path) = access.source.look_up(async { Task::blocking(open).await }).await?;
        let (slot, _seat) = (Slot::default(), access.source.room.seat());
        Ok(Self { access: access.clone(), path, file, slot, byte: 0, next_len: None, warm, _seat })
    }

    pub(super) fn byte(&self) -> u64 {
        self.byte
    }

    pub(super) fn rest(&self) -> Rest {
        let max_batch = self.access.source.settings.max_batch_bytes;
        Rest { len: self.file.len().saturating_sub(self.byte), max_batch }
    }

    pub(super) fn seek(&mut self, byte: u64) {
        (self.byte, self.next_len) = (byte, None);
    }

    pub(super) async fn read(&mut self, usage: Usage) -> Result<Read, Error> {
        let (source, rest) = (&self.access.source, self.rest());
        let most = if self.warm { MAX_READ } else { FIRST_READ };
        let size = source.room.read_size(usage).min(most).min(source.settings.max_range_bytes);
        self.warm = true;
        loop {
            let len = match self.next_len.take() {
                // The batch that a read cuts is read again, so large ones are read one by one.
                Some(len) if len >= size / 4 => rest.needed(len),
                known => rest.clip(size).max(rest.needed(known.unwrap_or(0))),
            };
            let mut buffer = source.room.take(self.access.ticket, len).await;
            let cached = self.file.read_cached(self.byte, &mut buffer.spare_mut()[..len]);
            buffer.advance(cached);
            if cached < len {
                let at = self.byte + cached as u64;
                let read = source.threads.read(&self.slot, &self.file, at, len - cached, buffer);
                buffer = read.await.map_err(|error| explain(&self.path, &error))?;
            }
            let whole = rest.whole(&buffer, usize::MAX);
            match rest.after(whole).first_len(&buffer[whole..]) {
                Err(flaw) if whole == 0 => return Ok(Read::Broken(flaw)),
                next_len => self.next_len = next_len.unwrap_or(None),
            }
            if whole > 0 {
                let run = Run::new(self.byte, &buffer.freeze(), whole, None);
                self.byte += whole as u64;
                return Ok(Read::Run(run));
            }
        }
    }
}

fn explain(path: &Path, error: &io::Error) -> Error {
    let (kind, what) = match error.kind() {
        io::ErrorKind::NotFound => (ErrorKind::Vanished, "it is gone"),
        io::ErrorKind::UnexpectedEof => (ErrorKind::Changed, "it was cut while it was read"),
        _ => return Error::io(path, error),
    };
    Error::new(kind, format_args!("{}: {what}", path.display()))
}
