//! A log's entries one by one, through one buffer.

use std::io;

use crate::disk::LogFile;
use crate::frame::{Flaw, Rest};

const READ_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Window {
    file: LogFile,
    /// Where the next entry starts in the file.
    byte: u64,
    /// The part of the buffer that holds the bytes from there on.
    start: usize,
    end: usize,
}

/// An entry, and at least the header after it.
type Entry<'a> = (&'a [u8], &'a [u8]);

#[derive(Debug, thiserror::Error)]
pub(super) enum Trouble {
    #[error(transparent)]
    Flaw(#[from] Flaw),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Window {
    pub(super) fn new(file: LogFile) -> Self {
        Self { file, byte: 0, start: 0, end: 0 }
    }

    pub(super) fn byte(&self) -> u64 {
        self.byte
    }

    pub(super) fn len(&self) -> u64 {
        self.file.len()
    }

    pub(super) fn next<'a>(
        &mut self,
        buffer: &'a mut Vec<u8>,
        max_batch: usize,
    ) -> Result<Option<Entry<'a>>, Trouble> {
        let rest = Rest { len: self.file.len() - self.byte, max_batch };
        if rest.len == 0 {
            return Ok(None);
        }
        let len = loop {
            let have = self.end - self.start;
            let len = rest.first_len(&buffer[self.start..self.end])?;
            if let Some(len) = len.filter(|len| rest.needed(*len) <= have) {
                break len;
            }
            let want = rest.needed(len.unwrap_or(0)).max(rest.clip(READ_BYTES));
            buffer.copy_within(self.start..self.end, 0);
            buffer.resize(buffer.len().max(want), 0);
            self.file.read(self.byte + have as u64, &mut buffer[have..want])?;
            (self.start, self.end) = (0, want);
        };
        let bytes = &buffer[self.start..self.end];
        self.start += len;
        self.byte += len as u64;
        Ok(Some(bytes.split_at(len)))
    }
}
