//! The LZ4 frame format over `lz4_flex`'s blocks. Its own frame reader allocates, copies each
//! block once more, and refuses the header checksum of magic 0.

use lz4_flex::block::{self, CompressTable, DecompressError};
use twox_hash::XxHash32;

use crate::compressor::append;
use crate::decompressor::copy;
use crate::{Codec, Error, Framing};

const MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];

// The descriptor's first byte.
const VERSION_BITS: u8 = 0b1100_0000;
const VERSION_1: u8 = 0b0100_0000;
const INDEPENDENT_BLOCKS: u8 = 1 << 5;
const BLOCK_CHECKSUMS: u8 = 1 << 4;
const CONTENT_SIZE: u8 = 1 << 3;
const CONTENT_CHECKSUM: u8 = 1 << 2;
const RESERVED: u8 = 1 << 1;
const DICTIONARY_ID: u8 = 1;

/// Set in a block's length when the block is not compressed.
const STORED: u32 = 1 << 31;
const END_MARK: u32 = 0;
/// How far back a linked block can refer.
const WINDOW_LEN: usize = 64 * 1024;

/// What the Java client writes: independent blocks of 64 KiB, no size and no checksums.
const DESCRIPTOR: [u8; 2] = [VERSION_1 | INDEPENDENT_BLOCKS, 0x40];
const BLOCK_LEN: usize = 64 * 1024;

/// Reads one frame. Like the Java client, it ignores whatever follows.
pub(crate) fn decompress(
    framing: Framing,
    mut input: &[u8],
    out: &mut [u8],
) -> Result<usize, Error> {
    let header = Header::read(framing, &mut input)?;
    let mut len = 0;
    loop {
        let word = u32::from_le_bytes(take_array(&mut input)?);
        if word == END_MARK {
            break;
        }
        let block = take(&mut input, (word & !STORED) as usize)?;
        if block.len() > header.max_block_len {
            return Err(OVERSIZE_BLOCK);
        }
        if header.has(BLOCK_CHECKSUMS) && take_array(&mut input)? != checksum(block) {
            return Err(corrupt("a block fails its checksum"));
        }
        let (earlier, room) = out.split_at_mut(len);
        len += match word & STORED {
            0 => header.decompress_block(block, earlier, room)?,
            _ => copy(block, room)?,
        };
    }
    // Brokers check neither this nor the content size, so they store frames that have them wrong.
    if header.has(CONTENT_CHECKSUM) {
        take(&mut input, size_of::<u32>())?;
    }
    Ok(len)
}

struct Header {
    flags: u8,
    max_block_len: usize,
}

impl Header {
    fn read(framing: Framing, input: &mut &[u8]) -> Result<Self, Error> {
        if take_array(input)? != MAGIC {
            return Err(corrupt("the magic number is wrong"));
        }
        let start = *input;
        let [flags, block_size] = take_array(input)?;
        if flags & (VERSION_BITS | RESERVED) != VERSION_1 {
            return Err(corrupt("the frame's version or flags are unknown"));
        }
        if flags & DICTIONARY_ID != 0 {
            return Err(corrupt("the frame needs a dictionary"));
        }
        let max_block_len = match block_size {
            0x40 => 64 << 10,
            0x50 => 256 << 10,
            0x60 => 1 << 20,
            0x70 => 4 << 20,
            _ => return Err(corrupt("the block size is unknown")),
        };
        if flags & CONTENT_SIZE != 0 {
            take(input, size_of::<u64>())?;
        }
        let descriptor = &start[..start.len() - input.len()];
        let [stored] = take_array(input)?;
        if framing != Framing::Magic0 && stored != header_checksum(descriptor) {
            return Err(corrupt("the header fails its checksum"));
        }
        Ok(Self { flags, max_block_len })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    fn decompress_block(
        &self,
        block: &[u8],
        earlier: &[u8],
        room: &mut [u8],
    ) -> Result<usize, Error> {
        let result = if self.has(INDEPENDENT_BLOCKS) || earlier.is_empty() {
            block::decompress_into(block, room)
        } else {
            let window = &earlier[earlier.len().saturating_sub(WINDOW_LEN)..];
            block::decompress_into_with_dict(block, room, window)
        };
        match result {
            Ok(len) | Err(DecompressError::OutputTooSmall { expected: len, .. })
                if len > self.max_block_len =>
            {
                Err(OVERSIZE_BLOCK)
            }
            Ok(len) => Ok(len),
            Err(DecompressError::OutputTooSmall { .. }) => Err(Error::OutputFull),
            Err(_) => Err(corrupt("a block does not decode")),
        }
    }
}

#[derive(Default)]
pub(crate) struct Encoder(Option<CompressTable>);

impl Encoder {
    pub(crate) fn compress(
        &mut self,
        framing: Framing,
        input: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let start = out.len();
        out.extend_from_slice(&MAGIC);
        out.extend_from_slice(&DESCRIPTOR);
        // Early Kafka hashed the magic number by mistake, and readers of magic 0 may insist on it.
        let hashed = if framing == Framing::Magic0 { &out[start..] } else { &DESCRIPTOR };
        out.push(header_checksum(hashed));
        for block in input.chunks(BLOCK_LEN) {
            self.compress_block(block, out)?;
        }
        out.extend_from_slice(&END_MARK.to_le_bytes());
        Ok(())
    }

    fn compress_block(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        // The small table would be swapped for this one, with an allocation, at the first full block.
        let table = self.0.get_or_insert_with(CompressTable::large);
        let word_at = out.len();
        out.extend_from_slice(&[0; 4]);
        let len = append(out, block::get_maximum_output_size(input.len()), |room| {
            let failed = Error::Internal { codec: Codec::Lz4, reason: "a block does not fit" };
            block::compress_into_with_table(input, room, table).or(Err(failed))
        })?;
        let word = if len < input.len() {
            len as u32
        } else {
            out.truncate(word_at + 4);
            out.extend_from_slice(input);
            input.len() as u32 | STORED
        };
        out[word_at..][..4].copy_from_slice(&word.to_le_bytes());
        Ok(())
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    XxHash32::oneshot(0, bytes).to_le_bytes()
}

fn header_checksum(bytes: &[u8]) -> u8 {
    checksum(bytes)[1]
}

fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8], Error> {
    input.split_off(..len).ok_or(CUT_SHORT)
}

fn take_array<const N: usize>(input: &mut &[u8]) -> Result<[u8; N], Error> {
    let (array, rest) = input.split_first_chunk().ok_or(CUT_SHORT)?;
    *input = rest;
    Ok(*array)
}

const CUT_SHORT: Error = corrupt("the frame is cut short");
const OVERSIZE_BLOCK: Error = corrupt("a block is larger than its frame allows");

const fn corrupt(reason: &'static str) -> Error {
    Error::Corrupt { codec: Codec::Lz4, reason }
}
