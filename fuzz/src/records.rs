//! Record sets: what decodes has rising offsets, is encoded and decoded the same again, and comes
//! out of the chunk layer the same.

use std::iter;
use std::task::{Context, Poll, Waker};

use klamm_chunk::{Chunk, Decoder, Memory, RecordSet, TopicPartition};
use klamm_records::{
    Batch, BatchBuilder, BatchOptions, Batches, Codec, CommittedFilter, Compressor, Error,
    Inflater, Magic, Offset, OwnedRecord, ProducerId, table,
};

use crate::seal;

const LIMIT: usize = 1 << 20;
const FROM: Offset = Offset(1);

/// Reads `data` as a record set twice: without heeding its CRCs, and mended so that they hold.
pub fn run(data: &[u8]) {
    check(data, false);
    check(&seal::crcs(&seal::payloads(data)), true);
}

fn check(data: &[u8], is_sealed: bool) {
    let (mut inflater, mut filter) = (Inflater::with_limit(LIMIT), CommittedFilter::default());
    filter.reset((0..4).map(|n| (ProducerId(n), Offset(n))));
    let (mut good, mut is_over) = (Vec::new(), false);
    for raw in Batches::new(data) {
        let Ok(raw) = raw else { break };
        assert!(raw.verify().is_err() || raw.trust().is_ok());
        assert!(!is_sealed || raw.verify().err() == raw.trust().err());
        let Ok(batch) = raw.trust() else { break };
        assert_eq!(filter.admits(&batch), filter.admits(&batch));
        // No read goes on from the last offset that there is.
        if std::mem::replace(&mut is_over, batch.next_offset() == Offset(i64::MAX)) {
            break;
        }
        if batch.is_control() {
            continue;
        }
        // The chunk layer stops there too, unless it has no use for the batch.
        let Ok(records) = read(&batch, &mut inflater) else { continue };
        assert!(records.is_sorted_by(|a, b| a.as_record().offset() < b.as_record().offset()));
        round_trip(&batch, &records);
        if batch.next_offset() > FROM {
            good.extend(records.into_iter().filter(|it| it.as_record().offset() >= FROM));
        }
    }
    let (delivered, is_whole) = through_chunks(data, is_sealed);
    assert_eq!(delivered, good[..if is_whole { good.len() } else { delivered.len() }]);
}

fn read(batch: &Batch<'_>, inflater: &mut Inflater) -> Result<Vec<OwnedRecord>, Error> {
    let records = batch.records(inflater)?.map(|record| Ok(record?.into_owned())).collect();
    if batch.codec() == Codec::None {
        assert_eq!(tabulated(batch), records);
    }
    records
}

/// The table has a parser of its own, which must agree with the reader, in its errors too.
fn tabulated(batch: &Batch<'_>) -> Result<Vec<OwnedRecord>, Error> {
    let (data, records) = (batch.as_bytes(), batch.records_in(batch.payload())?);
    let mut rows = vec![[0; table::ROW_LEN]; records.remaining()];
    records.tabulate(data, &mut rows)?;
    Ok(rows.iter().rev().map(|row| table::record(row, data).into_owned()).collect())
}

fn round_trip(batch: &Batch<'_>, records: &[OwnedRecord]) {
    let records: Vec<_> = records.iter().map(OwnedRecord::as_record).collect();
    let Some(first) = records.first().filter(|first| first.offset() > Offset(0)) else { return };
    let options = BatchOptions::default().magic(batch.magic()).codec(batch.codec());
    let (mut builder, mut bytes) =
        (BatchBuilder::new(options.base_offset(first.offset())), Vec::new());
    for record in &records {
        // A legacy wrapper can span more offsets than a builder takes.
        if builder.skip_to(record.offset()).is_err() {
            return assert_ne!(batch.magic(), Magic::V2);
        }
        builder.push((*record).into()).unwrap();
    }
    builder.finish(&mut Compressor::new(), &mut bytes).unwrap();

    let again = Batches::new(&bytes).next().unwrap().unwrap().verify().unwrap();
    let again = read(&again, &mut Inflater::default()).unwrap();
    assert_eq!(again.len(), records.len());
    for (again, record) in again.iter().map(OwnedRecord::as_record).zip(records) {
        assert!(again.offset() == record.offset() && again.headers().eq(record.headers()));
        assert_eq!((again.key(), again.value()), (record.key(), record.value()));
        if batch.magic() != Magic::V0 {
            assert_eq!(again.timestamp().millis(), record.timestamp().millis());
        }
    }
}

/// The records up to the first fault, and whether there is none.
fn through_chunks(data: &[u8], check_crcs: bool) -> (Vec<OwnedRecord>, bool) {
    let mut records = Vec::new();
    for chunk in outcomes("fuzz", data, check_crcs) {
        let Ok(chunk) = chunk else { return (records, false) };
        assert!(chunk.iter().all(|record| chunk.position().offsets().contains(&record.offset())));
        records.extend(chunk.iter().map(|record| record.into_owned()));
    }
    assert!(records.is_sorted_by(|a, b| a.as_record().offset() < b.as_record().offset()));
    (records, true)
}

/// The chunks of a record set from offset 1, up to its first fault.
pub(crate) fn chunks(topic: &str, data: &[u8], check_crcs: bool) -> impl Iterator<Item = Chunk> {
    outcomes(topic, data, check_crcs).map_while(Result::ok)
}

fn outcomes(
    topic: &str,
    data: &[u8],
    check_crcs: bool,
) -> impl Iterator<Item = Result<Chunk, klamm_chunk::Error>> {
    let decoder = Decoder::new(Memory::default()).check_crcs(check_crcs).max_inflated_bytes(LIMIT);
    let mut input = decoder.memory().input().try_get(data.len()).unwrap();
    input.extend_from_slice(data);
    let mut set = RecordSet::new(TopicPartition::new(topic, 0), input.freeze(), FROM);
    iter::from_fn(move || {
        match decoder.poll_chunk(&mut Context::from_waker(Waker::noop()), &mut set) {
            Poll::Ready(chunk) => chunk.transpose(),
            Poll::Pending => panic!("nothing holds the budget"),
        }
    })
}
