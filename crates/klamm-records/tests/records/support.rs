//! Building, damaging and reading small record sets.

use klamm_records::{
    Batch, BatchBuilder, BatchOptions, Batches, Codec, Compressor, Decompressor, Error, Inflater,
    Magic, NewRecord, Offset, OwnedRecord, table,
};

pub(crate) const CODECS: [Codec; 5] =
    [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];

/// Every pairing of magic and codec that Kafka has.
pub(crate) fn formats() -> impl Iterator<Item = (Magic, Codec)> {
    [Magic::V0, Magic::V1, Magic::V2]
        .into_iter()
        .flat_map(|magic| CODECS.map(|codec| (magic, codec)))
        .filter(|(magic, codec)| *magic == Magic::V2 || *codec != Codec::Zstd)
}

pub(crate) fn at(base: i64) -> BatchOptions {
    BatchOptions::default().base_offset(Offset(base))
}

pub(crate) fn build(options: BatchOptions, fill: impl FnOnce(&mut BatchBuilder)) -> Vec<u8> {
    let (mut builder, mut out) = (BatchBuilder::new(options), Vec::new());
    fill(&mut builder);
    builder.finish(&mut Compressor::new(), &mut out).unwrap();
    out
}

pub(crate) fn encode(options: BatchOptions, records: &[NewRecord<'_>]) -> Vec<u8> {
    build(options, |builder| records.iter().for_each(|record| builder.push(*record).unwrap()))
}

pub(crate) fn values(options: BatchOptions, count: usize) -> Vec<u8> {
    encode(options, &vec![NewRecord::new().timestamp(5).value("value"); count])
}

/// Makes the size and CRC of one edited entry right again.
pub(crate) fn reseal(entry: &mut [u8]) {
    let size = entry.len() as u32 - 12;
    entry[8..12].copy_from_slice(&size.to_be_bytes());
    let (at, crc) = match entry[16] {
        2 => (17, crc32c::crc32c(&entry[21..])),
        _ => (12, crc32fast::hash(&entry[16..])),
    };
    entry[at..at + 4].copy_from_slice(&crc.to_be_bytes());
}

/// What a `read_uncommitted` consumer sees.
pub(crate) fn read(set: &[u8]) -> Result<Vec<OwnedRecord>, Error> {
    let (mut records, mut inflater) = (Vec::new(), Inflater::default());
    for batch in Batches::new(set) {
        let batch = batch?.verify()?;
        if !batch.is_control() {
            let (start, reader) = (records.len(), batch.records(&mut inflater)?);
            let visited = reader.clone().visit(|record| records.push(record.into_owned()));
            let iterated: Result<Vec<_>, _> = reader.map(|r| Ok(r?.into_owned())).collect();
            assert_eq!(visited.map(|()| records[start..].to_vec()), iterated);
            assert_eq!(tabulated(&batch), iterated);
            iterated?;
        }
    }
    Ok(records)
}

fn tabulated(batch: &Batch<'_>) -> Result<Vec<OwnedRecord>, Error> {
    let mut data = b"before".to_vec();
    let (start, mut plain) = (data.len(), Vec::new());
    match batch.codec() {
        Codec::None => plain.extend_from_slice(batch.payload()),
        _ => loop {
            plain.resize(2 * plain.len() + 1000, 0);
            if let Some(len) = batch.inflate(&mut Decompressor::new(), &mut plain)? {
                break plain.truncate(len);
            }
        },
    }
    data.extend(plain.iter().chain(&[0; 20]));
    let records = batch.records_in(&data[start..][..plain.len()])?;
    let mut rows = vec![[0xff; table::ROW_LEN]; records.remaining()];
    records.tabulate(&data, &mut rows)?;
    Ok(rows.iter().rev().map(|row| table::record(row, &data).into_owned()).collect())
}

pub(crate) fn offsets(set: &[u8]) -> Vec<i64> {
    read(set).unwrap().iter().map(|record| record.as_record().offset().0).collect()
}
