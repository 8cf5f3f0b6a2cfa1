//! The work that is done on each record.

use klamm::Record;

/// Sums over records, which show that each was visited and which other clients can reproduce.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub(crate) records: u64,
    /// The lengths of keys, values and header values.
    pub(crate) bytes: u64,
    /// The wrapping sum of those lengths, the offsets, and each value's last byte.
    pub(crate) checksum: u64,
}

impl Tally {
    #[inline]
    pub(super) fn add<'a>(&mut self, records: impl ExactSizeIterator<Item = Record<'a>>) {
        let len = |field: Option<&[u8]>| field.map_or(0, <[u8]>::len) as u64;
        let (mut bytes, mut sum) = (0, 0_u64);
        self.records += records.len() as u64;
        for record in records {
            bytes += len(record.key()) + len(record.value());
            for header in record.headers() {
                bytes += len(header.value());
            }
            let last_byte = record.value().and_then(<[u8]>::last).copied().unwrap_or(0);
            sum = sum.wrapping_add(record.offset().0 as u64).wrapping_add(last_byte.into());
        }
        self.bytes += bytes;
        self.checksum = self.checksum.wrapping_add(sum).wrapping_add(bytes);
    }
}
