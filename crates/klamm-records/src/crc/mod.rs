//! CRC-32C, the checksum of a record batch.

#[cfg(target_arch = "x86_64")]
mod x86;

#[inline]
pub(crate) fn crc32c(bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(crc) = x86::crc32c(bytes) {
        return crc;
    }
    crc32c::crc32c(bytes)
}
