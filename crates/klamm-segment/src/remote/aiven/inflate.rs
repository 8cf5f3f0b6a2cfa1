//! Reading a range of a compressed log, inflating it as it arrives.

use std::mem;
use std::ops::Range;

use klamm_pool::BufferPool;
use zstd::zstd_safe::{self, DCtx, DParameter, InBuffer, OutBuffer};

use super::chunks::Chunks;
use crate::remote::client::Client;
use crate::store::{Object, StoreError, StoreErrorKind};
use crate::{Error, ErrorKind};

/// Fills `into` from `at` on. Whole chunks take one request, and no buffer but `into`.
pub(super) async fn read(
    client: &Client,
    scratch: &BufferPool,
    log: &Object,
    chunks: &Chunks,
    mut at: u64,
    mut into: &mut [u8],
) -> Result<(), Error> {
    let end = at + into.len() as u64;
    let whole_until =
        if end == chunks.len { end.div_ceil(chunks.chunk_len) } else { end / chunks.chunk_len };
    while !into.is_empty() {
        let first = (at / chunks.chunk_len) as usize;
        let is_whole = at.is_multiple_of(chunks.chunk_len) && first < whole_until as usize;
        let run = first..if is_whole { whole_until as usize } else { first + 1 };
        let original = chunks.original(run.clone());
        let out;
        (out, into) = into.split_at_mut((original.end.min(end) - at) as usize);
        if is_whole {
            fetch(client, log, chunks, run, out).await?;
        } else {
            // Memory is taken before a turn, so whoever holds a turn never waits for memory.
            let len = (original.end - original.start) as usize;
            let mut buffer = scratch.get(len).await;
            let whole = &mut buffer.spare_mut()[..len];
            fetch(client, log, chunks, run, whole).await?;
            out.copy_from_slice(&whole[(at - original.start) as usize..][..out.len()]);
        }
        at += out.len() as u64;
    }
    Ok(())
}

async fn fetch(
    client: &Client,
    log: &Object,
    chunks: &Chunks,
    run: Range<usize>,
    out: &mut [u8],
) -> Result<(), Error> {
    let stored = chunks.stored(run.clone());
    let mut inflater =
        Inflater { context: None, chunks, index: run.start, at: stored.start, out, written: 0 };
    let mut damage = None;
    let mut sink = |bytes: &[u8]| {
        inflater.push(bytes).map_err(|problem| {
            damage = Some(problem);
            StoreError::new(StoreErrorKind::Other, problem)
        })
    };
    let result = client.download(log, stored, &mut sink).await;
    let Some(problem) = damage else { return result };
    let byte = chunks.stored(inflater.index..inflater.index).start;
    let address = client.address(&log.key);
    let message = format!("{address}, byte {byte}: a compressed chunk is damaged: {problem}");
    Err(Error::new(ErrorKind::BadData, message))
}

/// Turns consecutive frames into their bytes, wherever the pieces that arrive are cut.
struct Inflater<'a> {
    /// Made at the first byte, so that a read which waits for its turn holds none.
    context: Option<DCtx<'static>>,
    chunks: &'a Chunks,
    index: usize,
    /// The place in the object of the next byte.
    at: u64,
    /// Starts at the current chunk.
    out: &'a mut [u8],
    written: usize,
}

impl Inflater<'_> {
    fn push(&mut self, mut bytes: &[u8]) -> Result<(), &'static str> {
        let context = match &mut self.context {
            Some(context) => context,
            empty => empty.insert(context()?),
        };
        while !bytes.is_empty() {
            let chunk = self.index..self.index + 1;
            let (end, original) =
                (self.chunks.stored(chunk.clone()).end, self.chunks.original(chunk));
            let len = (original.end - original.start) as usize;
            let mut input =
                InBuffer::around(&bytes[..(end - self.at).min(bytes.len() as u64) as usize]);
            let mut output = OutBuffer::around_pos(&mut self.out[..len], self.written);
            let wanted = context.decompress_stream(&mut output, &mut input);
            let is_frame_done = wanted.map_err(zstd_safe::get_error_name)? == 0;

            (bytes, self.written) = (&bytes[input.pos()..], output.pos());
            self.at += input.pos() as u64;
            if is_frame_done && self.at == end && self.written == len {
                self.out = &mut mem::take(&mut self.out)[len..];
                (self.index, self.written) = (self.index + 1, 0);
            } else if is_frame_done || self.at == end || input.pos() == 0 {
                return Err("its length is not the manifest's");
            }
        }
        Ok(())
    }
}

/// A context that uses its output as the window, so a frame cannot ask for memory of its own.
fn context() -> Result<DCtx<'static>, &'static str> {
    let mut context = DCtx::try_create().ok_or("out of memory")?;
    context.set_parameter(DParameter::StableOutBuffer(true)).map_err(zstd_safe::get_error_name)?;
    Ok(context)
}
