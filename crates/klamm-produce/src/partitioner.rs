//! From a key to a partition.

/// Where a record with a key goes. Leaderless partitions count too, so that a key never moves.
///
/// Records without a key stick to one partition until its batch is full, and then move to one that
/// has a leader and a short queue.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Partitioner {
    /// As Java's producer, and librdkafka's `murmur2_random`. An empty key is a key.
    #[default]
    Murmur2,
    /// As kcat and librdkafka's default, `consistent_random`. An empty key counts as none.
    Crc32,
    /// As if no record had a key (`partitioner.ignore.keys`).
    IgnoreKeys,
}

impl Partitioner {
    /// The number that, modulo the count of partitions, is the key's partition.
    #[inline]
    pub(crate) fn hash(self, key: Option<&[u8]>) -> Option<u32> {
        match (self, key?) {
            (Self::Murmur2, key) => Some(murmur2(key) & 0x7fff_ffff),
            (Self::Crc32, key @ [_, ..]) => Some(crc32fast::hash(key)),
            _ => None,
        }
    }
}

fn murmur2(key: &[u8]) -> u32 {
    const SEED: u32 = 0x9747_b28c;
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = key.as_chunks();
    let mut hash = words.iter().fold(SEED ^ key.len() as u32, |hash, word| {
        let word = u32::from_le_bytes(*word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ (word >> 24)).wrapping_mul(M)
    });
    if !tail.is_empty() {
        let word = tail.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte));
        hash = (hash ^ word).wrapping_mul(M);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(M);
    hash ^ (hash >> 15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn murmur2_is_javas() {
        let keys = ["21", "abc", "foobar", "a-little-bit-long-string"];
        let hashes = keys.map(|key| murmur2(key.as_bytes()) as i32);
        assert_eq!(hashes, [-973_932_308, 479_470_107, -790_332_482, -985_981_536]);
    }

    #[test]
    fn an_empty_key_is_a_key_only_to_java() {
        let all = [Partitioner::Murmur2, Partitioner::Crc32, Partitioner::IgnoreKeys];
        assert_eq!(all.map(|it| it.hash(Some(b"")).is_some()), [true, false, false]);
        assert_eq!(all.map(|it| it.hash(None)), [None; 3]);
    }
}
