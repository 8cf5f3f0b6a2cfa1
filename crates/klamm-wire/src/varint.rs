//! Base-128 integers, shared by the parsers and the cursor.

use crate::ErrorKind;

/// Reads at most `MAX_LEN` bytes. Like Java, it accepts padding and drops the bits that overflow.
#[inline(always)]
pub(crate) fn read<const MAX_LEN: usize>(input: &[u8]) -> Result<(&[u8], u64), ErrorKind> {
    // Nearly every length and delta in a record is one or two bytes long.
    match input {
        [low @ ..0x80, rest @ ..] => Ok((rest, u64::from(*low))),
        [low, high @ ..0x80, rest @ ..] => {
            Ok((rest, u64::from(low & 0x7f) | u64::from(*high) << 7))
        }
        _ => read_long::<MAX_LEN>(input),
    }
}

#[inline(always)]
fn read_long<const MAX_LEN: usize>(input: &[u8]) -> Result<(&[u8], u64), ErrorKind> {
    let (mut rest, mut value) = (input, 0);
    for group in 0..MAX_LEN {
        let (byte, tail) = rest.split_first().ok_or(ErrorKind::UnexpectedEnd)?;
        rest = tail;
        value |= u64::from(byte & 0x7f) << (7 * group);
        if *byte < 0x80 {
            return Ok((rest, value));
        }
    }
    Err(ErrorKind::VarintTooLong)
}

#[inline(always)]
pub(crate) fn unzigzag32(raw: u32) -> i32 {
    (raw >> 1) as i32 ^ -((raw & 1) as i32)
}

#[inline(always)]
pub(crate) fn unzigzag64(raw: u64) -> i64 {
    (raw >> 1) as i64 ^ -((raw & 1) as i64)
}

#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}
