//! Batches of records that a fuzzer makes up, and their bytes as klamm writes them.

use arbitrary::{Arbitrary, Unstructured};
use klamm_records::{
    BatchBuilder, BatchOptions, Codec, Compressor, Header, Magic, NewRecord, Offset, Record,
    Timestamp,
};

pub(crate) const CODECS: [Codec; 5] =
    [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];

/// A record that owns its parts, and so can be changed and compared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sample {
    pub(crate) offset: Offset,
    pub(crate) timestamp: Timestamp,
    pub(crate) key: Option<Vec<u8>>,
    pub(crate) value: Option<Vec<u8>>,
    pub(crate) headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

#[derive(Arbitrary)]
struct Choices<'a> {
    gap: Option<u16>,
    timestamp: i64,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
    /// Lets a short input make a value that needs a long length, or several blocks.
    copies: Option<u8>,
    headers: Vec<(&'a [u8], Option<&'a [u8]>)>,
}

impl Sample {
    /// From one to eight records at rising offsets from `next` on, with create times.
    pub(crate) fn some(input: &mut Unstructured<'_>, mut next: Offset) -> Vec<Self> {
        let count = input.int_in_range(1..=8).unwrap();
        let sample = |_| {
            let it: Choices<'_> = input.arbitrary().unwrap();
            let offset = Offset(next.0 + i64::from(it.gap.unwrap_or(0)));
            next = offset.next();
            let copies = it.copies.map_or(1, usize::from);
            let header = |(name, value): &(&[u8], Option<&[u8]>)| (name.to_vec(), owned(*value));
            Self {
                offset,
                timestamp: Timestamp::Create(it.timestamp),
                key: owned(it.key),
                value: it.value.map(|value| value[..value.len().min(400)].repeat(copies)),
                headers: it.headers.iter().map(header).collect(),
            }
        };
        (0..count).map(sample).collect()
    }

    pub(crate) fn of(record: Record<'_>) -> Self {
        Self {
            offset: record.offset(),
            timestamp: record.timestamp(),
            key: owned(record.key()),
            value: owned(record.value()),
            headers: record.headers().map(|it| (it.name().to_vec(), owned(it.value()))).collect(),
        }
    }

    pub(crate) fn millis(&self) -> i64 {
        self.timestamp.millis().unwrap_or(-1)
    }

    pub(crate) fn headers(&self) -> Vec<Header<'_>> {
        self.headers.iter().map(|(name, value)| Header::new(name, value.as_deref())).collect()
    }
}

/// Any format with any codec that it can have.
pub(crate) fn format(input: &mut Unstructured<'_>) -> (Magic, Codec) {
    let magic = *input.choose(&[Magic::V2, Magic::V1, Magic::V0]).unwrap();
    (magic, *input.choose(&CODECS[..if magic == Magic::V2 { 5 } else { 4 }]).unwrap())
}

pub(crate) fn write(options: BatchOptions, samples: &[Sample]) -> Vec<u8> {
    let mut builder = BatchBuilder::new(options.base_offset(samples[0].offset));
    for sample in samples {
        builder.skip_to(sample.offset).unwrap();
        let record = NewRecord::new().timestamp(sample.millis());
        let record =
            record.nullable_key(sample.key.as_deref()).nullable_value(sample.value.as_deref());
        builder.push(record.headers(&sample.headers())).unwrap();
    }
    let mut bytes = Vec::new();
    builder.finish(&mut Compressor::new(), &mut bytes).unwrap();
    bytes
}

fn owned(bytes: Option<&[u8]>) -> Option<Vec<u8>> {
    bytes.map(<[u8]>::to_vec)
}
