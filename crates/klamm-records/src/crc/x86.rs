//! CRC-32C on the `crc32` unit and the carry-less multiplier at once. Each manages about 8 bytes a
//! cycle, and the `crc32c` crate uses only the first.
//!
//! A block is cut into a wide part, which is folded 128 bytes a round, and three narrow parts, which
//! hide the latency of `crc32` from each other. Their checksums are then joined by multiplication.
//! What is too short for a block, as a batch of one record is, has only the three narrow parts.

use std::arch::x86_64::*;
use std::array;

const WIDE: usize = 128;
const NARROW: usize = 40;
const ROUND: usize = WIDE + 3 * NARROW;
/// Below this, joining the parts costs more than it saves.
const MIN_ROUNDS: usize = 2;
const MAX_ROUNDS: usize = 128;
const MIN_SHORT: usize = 64;

/// Castagnoli's, with the lowest power in the highest bit, as all polynomials here.
const POLYNOMIAL: u32 = 0x82f6_3b78;
const ONE: u32 = 1 << 31;

/// For a block of `index + 1` rounds, the factor that moves a checksum past one narrow part.
const PAST_NARROW: [u32; MAX_ROUNDS] = factors(NARROW);
/// The same for `index + 1` words.
const PAST_WORDS: [u32; MIN_ROUNDS * ROUND / 8] = factors(8);

/// `None` if the processor lacks the instructions.
#[inline]
#[allow(unsafe_code)]
pub(super) fn crc32c(bytes: &[u8]) -> Option<u32> {
    let is_supported = is_x86_feature_detected!("vpclmulqdq") && is_x86_feature_detected!("avx2");
    // SAFETY: `checksum` is safe code that asks only for these two features and those that they imply.
    is_supported.then(|| unsafe { checksum(bytes) })
}

#[target_feature(enable = "avx2,vpclmulqdq")]
fn checksum(mut bytes: &[u8]) -> u32 {
    let mut crc = u32::MAX;
    while bytes.len() >= MIN_ROUNDS * ROUND {
        let rounds = (bytes.len() / ROUND).min(MAX_ROUNDS);
        (crc, bytes) = (block(crc, bytes, rounds), &bytes[rounds * ROUND..]);
    }
    if bytes.len() >= MIN_SHORT {
        return !short(crc, bytes);
    }
    let (whole, tail) = bytes.as_chunks();
    let crc = words(crc.into(), whole) as u32;
    !tail.iter().fold(crc, |crc, byte| _mm_crc32_u8(crc, *byte))
}

#[inline]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn short(crc: u32, bytes: &[u8]) -> u32 {
    // Leading zeros leave a checksum of 0 as it is, so they pad the input to whole words.
    let odd = bytes.len() % 8;
    let head = u128::from_le_bytes(bytes.as_chunks().0[0]) ^ u128::from(crc);
    let head = (head << (8 * (8 - odd))).to_le_bytes();

    let rest = bytes[8 + odd..].as_chunks::<8>().0;
    let third = rest.len() / 3;
    let (first, rest) = rest.split_at(third);
    let (second, last) = rest.split_at(third);
    let mut crcs = [words(0, head.as_chunks().0), 0, 0];
    for index in 0..third {
        for (crc, part) in crcs.iter_mut().zip([first, second, last]) {
            *crc = _mm_crc32_u64(*crc, u64::from_le_bytes(part[index]));
        }
    }
    let moved =
        product(crcs[0], PAST_WORDS[rest.len() - 1]) ^ product(crcs[1], PAST_WORDS[last.len() - 1]);
    (_mm_crc32_u64(0, moved) ^ words(crcs[2], &last[third..])) as u32
}

#[inline(never)]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn block(crc: u32, bytes: &[u8], rounds: usize) -> u32 {
    let (wide, narrow) = bytes.split_at(rounds * WIDE);
    let (wide, narrow) = (wide.as_chunks::<WIDE>().0, narrow.as_chunks::<NARROW>().0);
    let parts: [_; 3] = array::from_fn(|part| &narrow[part * rounds..][..rounds]);

    let load = |round: usize, lane: usize| vector(&wide[round].as_chunks().0[lane]);
    let mut lanes: [_; 4] = array::from_fn(|lane| load(0, lane));
    lanes[0] = _mm256_xor_si256(lanes[0], _mm256_set_epi64x(0, 0, 0, crc.into()));
    let mut crcs = parts.map(|part| words(0, part[0].as_chunks().0));
    for round in 1..rounds {
        for (lane, sum) in lanes.iter_mut().enumerate() {
            *sum = fold::<WIDE>(*sum, load(round, lane));
        }
        for (crc, part) in crcs.iter_mut().zip(parts) {
            *crc = words(*crc, part[round].as_chunks().0);
        }
    }

    let sum = fold::<32>(fold::<64>(lanes[0], lanes[2]), fold::<64>(lanes[1], lanes[3]));
    let halves = [_mm256_castsi256_si128(sum), _mm256_extracti128_si256::<1>(sum)];
    let wide = halves.into_iter().fold(0, |crc, half| {
        let crc = _mm_crc32_u64(crc, _mm_cvtsi128_si64(half) as u64);
        _mm_crc32_u64(crc, _mm_extract_epi64::<1>(half) as u64)
    });
    let factor = PAST_NARROW[rounds - 1];
    let join = |before, part| _mm_crc32_u64(0, product(before, factor)) ^ part;
    crcs.into_iter().fold(wide, join) as u32
}

#[inline]
#[target_feature(enable = "pclmulqdq")]
fn product(crc: u64, factor: u32) -> u64 {
    let (crc, factor) = (_mm_cvtsi64_si128(crc as i64), _mm_cvtsi64_si128(factor.into()));
    _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(crc, factor)) as u64
}

/// Adds `earlier` to the data that lies `DISTANCE` bytes after it, which keeps the checksum.
#[inline]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn fold<const DISTANCE: usize>(earlier: __m256i, later: __m256i) -> __m256i {
    let low = const { times_x(ONE, 8 * DISTANCE + 31) as i64 };
    let high = const { times_x(ONE, 8 * DISTANCE - 33) as i64 };
    let factors = _mm256_set_epi64x(high, low, high, low);
    let low = _mm256_clmulepi64_epi128::<0x00>(earlier, factors);
    let high = _mm256_clmulepi64_epi128::<0x11>(earlier, factors);
    _mm256_xor_si256(_mm256_xor_si256(low, later), high)
}

#[inline]
#[target_feature(enable = "sse4.2")]
fn words(crc: u64, words: &[[u8; 8]]) -> u64 {
    words.iter().fold(crc, |crc, word| _mm_crc32_u64(crc, u64::from_le_bytes(*word)))
}

/// This compiles to one load, and needs no pointer.
#[inline]
#[target_feature(enable = "avx2")]
fn vector(bytes: &[u8; 32]) -> __m256i {
    let word = |index: usize| i64::from_le_bytes(bytes.as_chunks().0[index]);
    _mm256_set_epi64x(word(3), word(2), word(1), word(0))
}

/// The factors that move a checksum past `step` bytes, twice that, and so on.
const fn factors<const N: usize>(step: usize) -> [u32; N] {
    let (mut factors, mut index) = ([times_x(ONE, 8 * step - 33); N], 1);
    while index < N {
        factors[index] = times_x(factors[index - 1], 8 * step);
        index += 1;
    }
    factors
}

/// Multiplies by x to this power, modulo the polynomial.
const fn times_x(mut value: u32, mut power: usize) -> u32 {
    while power > 0 {
        value = (value >> 1) ^ ((value & 1) * POLYNOMIAL);
        power -= 1;
    }
    value
}

#[cfg(test)]
mod tests {
    use super::{MAX_ROUNDS, ROUND};

    #[test]
    fn every_shape_of_input_has_the_librarys_checksum() {
        let most = (2 * MAX_ROUNDS + 3) * ROUND;
        let bytes = Vec::from_iter((0..most as u32).map(|at| (at.wrapping_pow(3) >> 5) as u8));
        let step = if cfg!(miri) { 61 } else { 1 };
        let short = (0..4 * ROUND).step_by(step);
        for len in short.chain((0..most - 7).step_by(step * (ROUND - 1))) {
            let bytes = &bytes[len % 7..][..len];
            assert_eq!(crate::crc::crc32c(bytes), crc32c::crc32c(bytes), "{len} bytes");
        }
    }
}
