//! gzip through `flate2` and zlib-rs. Headers are read here, since resetting `flate2`'s own gzip
//! reader allocates.

use flate2::{Crc, Decompress, FlushDecompress, Status};

use super::MAGIC;
use crate::{Codec, Error};

const DEFLATE: u8 = 8;

// The header's flags.
const HEADER_CRC: u8 = 1 << 1;
const EXTRA: u8 = 1 << 2;
const NAME: u8 = 1 << 3;
const COMMENT: u8 = 1 << 4;

/// The size of zlib-rs's window and tables, which it does not report.
const STATE_BYTES: usize = 47 * 1024;

#[derive(Default)]
pub(super) struct Inflater(Option<Decompress>);

impl Inflater {
    /// Reads members until what is left has no whole header, as the Java client does.
    pub(super) fn decompress(&mut self, input: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        let mut body = skip_header(input).ok_or(corrupt("the header is wrong or cut short"))?;
        let state = self.0.get_or_insert_with(|| Decompress::new(false));
        let mut len = 0;
        loop {
            let (read, written) = inflate(state, body, &mut out[len..])?;
            let rest = check_trailer(&body[read..], &out[len..][..written])?;
            len += written;
            match skip_header(rest) {
                Some(next) => body = next,
                None => return Ok(len),
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |_| STATE_BYTES)
    }
}

fn skip_header(input: &[u8]) -> Option<&[u8]> {
    let (&[method, flags, ..], mut rest) = input.strip_prefix(&MAGIC)?.split_first_chunk::<8>()?;
    if method != DEFLATE {
        return None;
    }
    if flags & EXTRA != 0 {
        let (len, extra) = rest.split_first_chunk()?;
        rest = extra.get(usize::from(u16::from_le_bytes(*len))..)?;
    }
    for text in [NAME, COMMENT] {
        if flags & text != 0 {
            rest = &rest[rest.iter().position(|&byte| byte == 0)? + 1..];
        }
    }
    // It guards only fields that are skipped, and libdeflate does not check it either.
    if flags & HEADER_CRC != 0 { rest.get(2..) } else { Some(rest) }
}

/// Inflates one deflate stream, and returns the bytes read and written.
fn inflate(state: &mut Decompress, input: &[u8], out: &mut [u8]) -> Result<(usize, usize), Error> {
    let progress = |state: &Decompress| (state.total_in() as usize, state.total_out() as usize);
    state.reset(false);
    loop {
        let (read, written) = progress(state);
        // Once `out` is full, one spare byte tells a longer stream from one that ends or is cut.
        let room = if written < out.len() { &mut out[written..] } else { &mut [0] };
        let status = state
            .decompress(&input[read..], room, FlushDecompress::Finish)
            .or(Err(corrupt("a block does not decode")))?;
        match progress(state) {
            (_, written) if written > out.len() => return Err(Error::OutputFull),
            done if status == Status::StreamEnd => return Ok(done),
            stuck if stuck == (read, written) => return Err(CUT_SHORT),
            _ => {}
        }
    }
}

/// Returns what follows the trailer.
fn check_trailer<'a>(input: &'a [u8], content: &[u8]) -> Result<&'a [u8], Error> {
    let (trailer, rest) = input.split_first_chunk::<8>().ok_or(CUT_SHORT)?;
    let mut crc = Crc::new();
    crc.update(content);
    if trailer[..4] != crc.sum().to_le_bytes() {
        return Err(corrupt("a member fails its checksum"));
    }
    if trailer[4..] != (content.len() as u32).to_le_bytes() {
        return Err(corrupt("a member is not of the declared size"));
    }
    Ok(rest)
}

#[cfg(not(feature = "libdeflate"))]
pub(super) struct Deflater(flate2::Compress);

#[cfg(not(feature = "libdeflate"))]
impl Deflater {
    pub(super) fn new(level: u32) -> Self {
        const WINDOW_BITS: u8 = 15;
        Self(flate2::Compress::new_gzip(flate2::Compression::new(level), WINDOW_BITS))
    }

    /// Level 1 can spend nine bits on a byte. The rest covers block headers and the gzip wrapping.
    pub(super) fn max_member_len(&mut self, input_len: usize) -> usize {
        input_len + input_len / 8 + input_len / 64 + 64
    }

    pub(super) fn write_member(&mut self, input: &[u8], room: &mut [u8]) -> Option<usize> {
        self.0.reset();
        let status = self.0.compress(input, room, flate2::FlushCompress::Finish).ok()?;
        // zlib takes 4 GiB a call, and would end the member there.
        let is_whole = status == Status::StreamEnd && self.0.total_in() == input.len() as u64;
        is_whole.then(|| self.0.total_out() as usize)
    }
}

const CUT_SHORT: Error = corrupt("a member is cut short");

const fn corrupt(reason: &'static str) -> Error {
    Error::Corrupt { codec: Codec::Gzip, reason }
}
