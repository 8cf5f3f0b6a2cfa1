//! Zstandard frames, with one context for each direction.

use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode;
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, ErrorCode, InBuffer, OutBuffer};
use zstd::zstd_safe::{ResetDirective, SafeResult};

use crate::compressor::append;
use crate::{Codec, Error};

const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const MAX_BLOCK_LEN: usize = 128 * 1024;
/// The library returns its error numbers negated.
const OUTPUT_TOO_SMALL: ErrorCode =
    (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as ErrorCode).wrapping_neg();
/// 1 MiB, a broker's default limit on a batch. Level 22 would otherwise take over 700 MB.
const WINDOW_LOG: u32 = 20;

#[derive(Default)]
pub(crate) struct Decoder(Option<DCtx<'static>>);

impl Decoder {
    /// Decodes in one call, so `out` is the window and a frame cannot ask for memory of its own.
    pub(crate) fn decompress(&mut self, input: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        if input.is_empty() {
            return Err(corrupt("there is no frame"));
        }
        let context = match &mut self.0 {
            Some(context) => context,
            empty => empty.insert(DCtx::try_create().ok_or(OUT_OF_MEMORY)?),
        };
        match context.decompress(out, input) {
            Ok(len) => Ok(len),
            // A block that overruns the format's limit gives this code however large `out` is.
            Err(OUTPUT_TOO_SMALL) => match max_output_len(input) {
                Some(most) if most > out.len() => Err(Error::OutputFull),
                Some(_) => Err(corrupt("a block is larger than the format allows")),
                None => Err(corrupt("a frame is cut short or malformed")),
            },
            Err(code) => Err(corrupt(zstd_safe::get_error_name(code))),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, DCtx::sizeof)
    }
}

/// The most that the blocks in `input` can make, whatever their frames claim.
fn max_output_len(mut input: &[u8]) -> Option<usize> {
    let mut blocks = 0_usize;
    while !input.is_empty() {
        let frame = input.split_off(..zstd_safe::find_frame_compressed_size(input).ok()?)?;
        // Any other frame that the library accepts is a skippable one.
        if let Some(frame) = frame.strip_prefix(&MAGIC) {
            blocks += count_blocks(frame)?;
        }
    }
    Some(blocks.saturating_mul(MAX_BLOCK_LEN))
}

/// Walks a frame from its descriptor byte on (RFC 8878, section 3.1.1).
fn count_blocks(frame: &[u8]) -> Option<usize> {
    const RUN_OF_ONE_BYTE: usize = 1;
    let descriptor = usize::from(*frame.first()?);
    let single_segment = descriptor >> 5 & 1;
    let window_len = 1 - single_segment;
    let dictionary_id_len = [0, 1, 2, 4][descriptor & 3];
    let content_size_len = [single_segment, 2, 4, 8][descriptor >> 6];
    let mut rest = frame.get(1 + window_len + dictionary_id_len + content_size_len..)?;
    let mut count = 0;
    loop {
        let (&[low, middle, high], body) = rest.split_first_chunk()?;
        let header = u32::from_le_bytes([low, middle, high, 0]) as usize;
        let (is_last, kind, len) = (header & 1 == 1, header >> 1 & 3, header >> 3);
        count += 1;
        if is_last {
            return Some(count);
        }
        rest = body.get(if kind == RUN_OF_ONE_BYTE { 1 } else { len }..)?;
    }
}

pub(crate) struct Encoder {
    level: i32,
    context: Option<CCtx<'static>>,
}

impl Encoder {
    pub(crate) fn new(level: i32) -> Self {
        let level = level.clamp(zstd_safe::min_c_level(), zstd_safe::max_c_level());
        Self { level, context: None }
    }

    pub(crate) fn compress(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let context = match &mut self.context {
            Some(context) => context,
            empty => {
                let mut context = CCtx::try_create().ok_or(OUT_OF_MEMORY)?;
                checked(context.set_parameter(CParameter::CompressionLevel(self.level)))?;
                checked(context.set_parameter(CParameter::WindowLog(WINDOW_LOG)))?;
                empty.insert(context)
            }
        };
        // A stream of undeclared length, as Java writes. Told the length, the library fits its
        // tables to each input, and frees and allocates them again as batch sizes vary.
        let write_frame = |room: &mut [u8]| {
            let (mut input, mut room) = (InBuffer::around(input), OutBuffer::around(room));
            checked(context.reset(ResetDirective::SessionOnly))?;
            checked(context.compress_stream(&mut room, &mut input))?;
            if input.pos() < input.src.len() || checked(context.end_stream(&mut room))? > 0 {
                return Err(internal("a frame does not fit"));
            }
            Ok(room.pos())
        };
        append(out, zstd_safe::compress_bound(input.len()), write_frame).map(drop)
    }
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new(zstd_safe::CLEVEL_DEFAULT)
    }
}

fn checked(result: SafeResult) -> Result<usize, Error> {
    result.map_err(|code| internal(zstd_safe::get_error_name(code)))
}

const OUT_OF_MEMORY: Error = internal("out of memory");

const fn internal(reason: &'static str) -> Error {
    Error::Internal { codec: Codec::Zstd, reason }
}

fn corrupt(reason: &'static str) -> Error {
    Error::Corrupt { codec: Codec::Zstd, reason }
}
