//! The path that a consumer's fetched bytes take: from a record set to chunks, and through their records.

use std::task::{Context, Poll, Waker};

use klamm_chunk::{Decoder, Memory, Offset, RecordSet, TopicPartition};
use klamm_pool::Lease;
use klamm_records::{BatchOptions, Codec, Magic};

use crate::{BATCH_RECORDS, checksum, record_set};

/// About 1 MiB, the default for one partition in one fetch.
pub const RECORDS: usize = 64 * BATCH_RECORDS;

/// Named as the race's workloads are.
pub const SHAPES: [Shape; 9] = [
    PLAIN,
    Shape { name: "headers", batch_records: BATCH_RECORDS / 2, headers: 4, ..PLAIN },
    Shape { name: "unbatched", batch_records: 1, ..PLAIN },
    Shape { name: "lz4", codec: Codec::Lz4, ..PLAIN },
    Shape { name: "snappy", codec: Codec::Snappy, ..PLAIN },
    Shape { name: "zstd", codec: Codec::Zstd, ..PLAIN },
    Shape { name: "gzip", codec: Codec::Gzip, ..PLAIN },
    Shape { name: "legacy", magic: Magic::V1, codec: Codec::Snappy, ..PLAIN },
    Shape { name: "legacy-plain", magic: Magic::V1, ..PLAIN },
];

const PLAIN: Shape = Shape {
    name: "plain",
    magic: Magic::V2,
    codec: Codec::None,
    batch_records: BATCH_RECORDS,
    headers: 0,
};

/// How the records of a fetch are laid out.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    /// What reports call it.
    pub name: &'static str,
    magic: Magic,
    codec: Codec,
    batch_records: usize,
    headers: usize,
}

/// [`RECORDS`] records of one partition, as they lie in a reply.
#[derive(Debug)]
pub struct Fetched {
    decoder: Decoder,
    partition: TopicPartition,
    bytes: Lease,
}

impl Fetched {
    /// With a decoder of default settings, which checks CRCs.
    pub fn new(shape: Shape) -> Self {
        let options = BatchOptions::default().magic(shape.magic).codec(shape.codec);
        let set = record_set(options, RECORDS, shape.batch_records, shape.headers);
        let decoder = Decoder::new(Memory::default());
        let mut input = decoder.memory().input().try_get(set.len()).expect("the budget is free");
        input.extend_from_slice(&set);
        Self { decoder, partition: TopicPartition::new("events", 0), bytes: input.freeze() }
    }

    /// Checks, inflates and visits them all, and returns their checksum.
    ///
    /// `cargo xtask bench` finds this function by its name.
    #[inline(never)]
    pub fn decode_and_visit(&self) -> u64 {
        let mut cx = Context::from_waker(Waker::noop());
        let mut set = RecordSet::new(self.partition.clone(), self.bytes.clone(), Offset(0));
        let (mut records, mut sum) = (0, 0);
        while let Poll::Ready(Ok(Some(chunk))) = self.decoder.poll_chunk(&mut cx, &mut set) {
            records += chunk.len();
            sum += chunk.iter().map(checksum).sum::<u64>();
        }
        assert_eq!(records, RECORDS);
        sum
    }
}
