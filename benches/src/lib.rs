//! The data that the benchmarks share.

pub mod decode;

use klamm_records::{
    BatchBuilder, BatchOptions, Codec, Compressor, Header, Magic, NewRecord, Record,
};

/// Records in a batch: 140 of [`events`] fill the Java producer's default 16 KiB.
pub const BATCH_RECORDS: usize = 140;

/// Seeded keys of 8 bytes with JSON-like values of 100, which compress about as real events do.
pub fn events(count: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
    const ACTIONS: [&str; 6] = ["view", "click", "add_to_cart", "purchase", "search", "share"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut event = |n: usize| {
        let key = random.u32(10_000_000..11_000_000).to_string();
        let mut value = format!(
            r#"{{"user":{},"action":"{}","item":"{:08x}","price":{},"at":{},"region":"eu-west-{}"}}"#,
            random.u32(..1_000_000),
            ACTIONS[random.usize(..ACTIONS.len())],
            random.u32(..),
            random.u32(..10_000),
            1_700_000_000_000 + n as u64,
            random.u8(..3),
        )
        .into_bytes();
        value.resize(100, b' ');
        (key.into_bytes(), value)
    };
    (0..count).map(&mut event).collect()
}

/// Every pairing of format and codec that is worth timing, with its name.
pub fn formats() -> Vec<(String, BatchOptions)> {
    let v2 =
        [Codec::None, Codec::Lz4, Codec::Snappy, Codec::Zstd, Codec::Gzip].map(|c| (Magic::V2, c));
    let all = v2.into_iter().chain([(Magic::V1, Codec::None), (Magic::V1, Codec::Snappy)]);
    let options = |(magic, codec)| BatchOptions::default().magic(magic).codec(codec);
    all.map(|format| (format!("{:?}-{}", format.0, format.1), options(format))).collect()
}

/// A record set of [`events`], in batches of `batch_records`, with `headers` headers on each.
pub fn record_set(
    options: BatchOptions,
    count: usize,
    batch_records: usize,
    headers: usize,
) -> Vec<u8> {
    let names: Vec<_> = (0..headers).map(|n| format!("trace-{n}")).collect();
    let headers: Vec<_> =
        names.iter().map(|name| Header::new(name, Some(b"0af7651916cd43dd"))).collect();
    let (mut builder, mut compressor, mut set) =
        (BatchBuilder::new(options), Compressor::new(), Vec::new());
    for batch in events(count).chunks(batch_records) {
        for (n, (key, value)) in batch.iter().enumerate() {
            let record = NewRecord::new().timestamp(1_700_000_000_000 + n as i64 / 16);
            builder
                .push(record.key(key).value(value).headers(&headers))
                .expect("the format holds it");
        }
        builder.finish(&mut compressor, &mut set).expect("the codec is on");
    }
    set
}

/// Touches every field of a record, as `klamm perf consume` does.
#[inline]
pub fn checksum(record: Record<'_>) -> u64 {
    let len = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len) as u64;
    let last = record.value().and_then(<[u8]>::last).map_or(0, |byte| u64::from(*byte));
    let headers: u64 = record.headers().map(|header| len(header.value())).sum();
    record.offset().0 as u64 + len(record.key()) + len(record.value()) + last + headers
}
