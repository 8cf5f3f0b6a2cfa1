//! Walking a batch's records with the `nom` parsers and with the plain cursor.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use klamm_benches::{BATCH_RECORDS, record_set};
use klamm_records::{BatchOptions, RawBatch};
use klamm_wire::nom::Parser;
use klamm_wire::parse::{int8, varint, varint_bytes, varlong};
use klamm_wire::{Cursor, ErrorKind, ParseError, write};

fn main() {
    let set = record_set(BatchOptions::default(), BATCH_RECORDS, BATCH_RECORDS, 0);
    let records = RawBatch::parse(&set).unwrap().unwrap().verify().unwrap().payload();
    assert_eq!(with_nom(records).unwrap(), with_cursor(records).unwrap());

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("wire");
    group.throughput(Throughput::Elements(BATCH_RECORDS as u64));
    group.bench_function("walk/nom", |b| b.iter(|| with_nom(black_box(records))));
    group.bench_function("walk/cursor", |b| b.iter(|| with_cursor(black_box(records))));
    group.bench_function("write/varlong", |b| {
        let mut out = Vec::new();
        b.iter(|| {
            out.clear();
            (0..BATCH_RECORDS as i64).for_each(|n| write::varlong(&mut out, black_box(n * n)));
        });
    });
    group.finish();
    criterion.final_summary();
}

fn with_nom(mut records: &[u8]) -> Result<i64, ParseError> {
    let mut sum = 0;
    while !records.is_empty() {
        let (rest, record) = varint_bytes(records)?;
        let mut fields = (int8, varlong, varint, varint_bytes, varint_bytes, varint);
        let (_, (_, time, delta, key, value, headers)) =
            fields.parse(record.unwrap_or_default())?;
        sum += time + i64::from(delta) + len(key) + len(value) + i64::from(headers);
        records = rest;
    }
    Ok(sum)
}

fn with_cursor(records: &[u8]) -> Result<i64, ErrorKind> {
    let (mut records, mut sum) = (Cursor::new(records), 0);
    while !records.is_empty() {
        let mut record = Cursor::new(records.varint_bytes()?.unwrap_or_default());
        record.int8()?;
        sum += record.varlong()? + i64::from(record.varint()?);
        sum +=
            len(record.varint_bytes()?) + len(record.varint_bytes()?) + i64::from(record.varint()?);
    }
    Ok(sum)
}

fn len(field: Option<&[u8]>) -> i64 {
    field.map_or(0, <[u8]>::len) as i64
}
