//! What is written reads back the same, here and in an independent decoder.

use kafka_protocol::records::RecordBatchDecoder;
use klamm_records::{
    BatchBuilder, Compressor, Header, LeaderEpoch, Magic, NewRecord, Offset, ProducerId, Timestamp,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{CODECS, at, build, encode, formats, read};

#[derive(Debug, Clone)]
struct Sample {
    gap: i64,
    timestamp: i64,
    key: Option<Vec<u8>>,
    value: Option<Vec<u8>>,
    headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

prop_compose! {
    fn sample()(
        gap in prop_oneof![Just(0), 0..20_000i64],
        timestamp: i64,
        key: Option<Vec<u8>>,
        value: Option<Vec<u8>>,
        headers in prop::collection::vec(any::<(Vec<u8>, Option<Vec<u8>>)>(), 0..3),
    ) -> Sample {
        Sample { gap, timestamp, key, value, headers }
    }
}

impl Sample {
    fn headers(&self, magic: Magic) -> Vec<Header<'_>> {
        let headers = self.headers.iter().filter(|_| magic == Magic::V2);
        headers.map(|(name, value)| Header::new(name, value.as_deref())).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_round_trips_with_holes(
        base in 1..1i64 << 60,
        samples in prop::collection::vec(sample(), 1..12),
    ) {
        for (magic, codec) in formats() {
            let mut offsets = Vec::new();
            let set = build(at(base).magic(magic).codec(codec), |builder| {
                for sample in &samples {
                    builder.skip_to(Offset(builder.next_offset().0 + sample.gap)).unwrap();
                    offsets.push(builder.next_offset());
                    let record = NewRecord::new()
                        .timestamp(sample.timestamp)
                        .nullable_key(sample.key.as_deref())
                        .nullable_value(sample.value.as_deref());
                    builder.push(record.headers(&sample.headers(magic))).unwrap();
                }
            });
            let records = read(&set).unwrap();
            assert_eq!(records.len(), samples.len());
            for ((record, sample), offset) in records.iter().zip(&samples).zip(offsets) {
                let record = record.as_record();
                let created = Timestamp::Create(sample.timestamp);
                assert_eq!(record.offset(), offset);
                assert_eq!(record.timestamp(), if magic == Magic::V0 { Timestamp::None } else { created });
                assert_eq!((record.key(), record.value()), (sample.key.as_deref(), sample.value.as_deref()));
                assert_eq!(record.headers().collect::<Vec<_>>(), sample.headers(magic));
            }
        }
    }
}

#[test]
fn kafka_protocol_reads_our_batches() {
    let headers = [Header::new("a", Some(b"1")), Header::new("b", None)];
    let records = [
        NewRecord::new().timestamp(1_000).key("k").headers(&headers),
        NewRecord::new().timestamp(900).value("v"),
    ];
    for codec in CODECS {
        let options = at(40).codec(codec).leader_epoch(LeaderEpoch(3));
        let set = encode(options.producer(ProducerId(8), 2, 70).transactional(true), &records);
        let theirs = RecordBatchDecoder::decode(&mut bytes::Bytes::from(set)).unwrap().records;
        let fields = theirs.iter().map(|r| {
            assert!(r.transactional && !r.control);
            assert_eq!((r.producer_id, r.producer_epoch, r.partition_leader_epoch), (8, 2, 3));
            (
                r.offset,
                r.sequence,
                r.timestamp,
                r.key.as_deref(),
                r.value.as_deref(),
                r.headers.len(),
            )
        });
        let expected =
            [(40, 70, 1_000, Some(&b"k"[..]), None, 2), (41, 71, 900, None, Some(&b"v"[..]), 0)];
        assert_eq!(fields.collect::<Vec<_>>(), expected, "{codec}");
    }
}

#[test]
fn a_record_that_was_read_can_be_written_again() {
    let headers = [Header::new("a", Some(b"1"))];
    let set = encode(at(0), &[NewRecord::new().timestamp(7).key("k").value("v").headers(&headers)]);
    assert_eq!(encode(at(0), &[read(&set).unwrap()[0].as_record().into()]), set);
}

#[test]
fn a_warm_builder_allocates_nothing() {
    for (magic, codec) in formats() {
        let mut builder = BatchBuilder::new(at(0).magic(magic).codec(codec));
        let (mut compressor, mut out) = (Compressor::new(), Vec::new());
        let mut batch = || {
            out.clear();
            (0..100).for_each(|_| builder.push(NewRecord::new().value("some value")).unwrap());
            builder.finish(&mut compressor, &mut out).unwrap();
        };
        batch();
        assert_eq!(klamm_malloc_count::on_this_thread(batch).1, 0, "{magic:?} {codec}");
    }
}
