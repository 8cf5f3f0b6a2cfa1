//! Cutting a segment's bytes into runs of whole batches.

mod ahead;
mod file;
mod object;
mod pace;

use std::sync::Arc;

use klamm_pool::Lease;

pub(crate) use self::ahead::Horizon;
use self::file::FileReader;
use self::object::ObjectReader;
use crate::Error;
use crate::frame::{Flaw, OFFSET_LEN};
use crate::room::{Claim, Room, Usage};
use crate::segment::{Home, Segment};
use crate::source::Access;

/// The first read after a seek. It is enough for the batch that an index entry leads to, unless
/// that is large.
pub(crate) const FIRST_READ: usize = 64 << 10;

/// Reads one segment after another.
#[derive(Debug)]
pub(crate) enum Reader {
    File(FileReader),
    Object(ObjectReader),
}

#[derive(Debug)]
pub(crate) enum Read {
    Run(Run),
    End,
    /// No batch can be cut at the reader's byte.
    Broken(Flaw),
}

/// Whole batches, followed by the offset of the next unless the segment ends with them.
#[derive(Debug)]
pub(crate) struct Run {
    /// Where it starts in the segment.
    pub(crate) byte: u64,
    bytes: Lease,
    len: usize,
    hold: Option<Hold>,
}

/// The right to keep a run.
#[derive(Debug)]
#[expect(dead_code, reason = "a claim works by being dropped")]
enum Hold {
    Own(Claim),
    /// Its buffer is a range that was read ahead.
    Shared(Arc<Claim>),
}

impl Reader {
    /// Turns to `segment`. An `earlier` reader's read-ahead is used if it reaches there.
    pub(crate) async fn open(
        earlier: Option<Self>,
        access: &Access,
        segment: &Arc<Segment>,
        horizon: Horizon,
    ) -> Result<Self, Error> {
        Ok(match (&segment.home, earlier) {
            (Home::File(file), earlier) => {
                let warm = earlier.is_some();
                Self::File(FileReader::open(access, file, warm).await?)
            }
            (Home::Object(object), earlier) => {
                let ahead = match earlier {
                    Some(Self::Object(reader)) => Some(reader.into_ahead()),
                    _ => None,
                };
                Self::Object(ObjectReader::open(access, segment, object, horizon, ahead).await?)
            }
        })
    }

    /// The next run starts here.
    pub(crate) fn byte(&self) -> u64 {
        match self {
            Self::File(reader) => reader.byte(),
            Self::Object(reader) => reader.byte(),
        }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        match self {
            Self::File(reader) => reader.rest().len == 0,
            Self::Object(reader) => reader.rest().len == 0,
        }
    }

    pub(crate) fn seek(&mut self, byte: u64) {
        match self {
            Self::File(reader) => reader.seek(byte),
            Self::Object(reader) => reader.seek(byte),
        }
    }

    /// The caller may hold no memory but under a claim, and must drop the reader with the future.
    pub(crate) async fn read(&mut self, usage: Usage) -> Result<Read, Error> {
        // Cached bytes never make a read wait, and a long scan must not hog the thread.
        tokio::task::coop::consume_budget().await;
        match self {
            _ if self.is_at_end() => Ok(Read::End),
            Self::File(reader) => reader.read(usage).await,
            Self::Object(reader) => reader.read(usage).await,
        }
    }
}

impl Run {
    fn new(byte: u64, bytes: &Lease, len: usize, claim: Option<Arc<Claim>>) -> Self {
        let bytes = bytes.slice(..bytes.len().min(len + OFFSET_LEN));
        Self { byte, bytes, len, hold: claim.map(Hold::Shared) }
    }

    /// The batches and what follows them.
    pub(crate) fn bytes(&self) -> &Lease {
        &self.bytes
    }

    /// The length of the batches.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The batches from `start` to `end`, which may not be kept without a claim of their own.
    pub(crate) fn part(&self, start: usize, end: usize) -> Self {
        let shared = match &self.hold {
            Some(Hold::Shared(claim)) => Some(claim.clone()),
            _ => None,
        };
        Self::new(self.byte + start as u64, &self.bytes.slice(start..), end - start, shared)
    }

    /// Drops the batches before `start`.
    pub(crate) fn advance(&mut self, start: usize) {
        self.bytes = self.bytes.slice(start..);
        self.byte += start as u64;
        self.len -= start;
    }

    /// Whether it may be kept between calls, or while the cursor waits for memory.
    pub(crate) fn keep(&mut self, room: &Arc<Room>) -> bool {
        if self.hold.is_none() {
            self.hold = room.claim(self.bytes.capacity()).map(Hold::Own);
        }
        self.hold.is_some()
    }
}
