//! Faults that users of other clients have met, each cut down to a small input.

use klamm_records::{
    Batches, Codec, CommittedFilter, ControlType, Header, Magic, NewRecord, Offset, ProducerId,
    RawBatch, Timestamp,
};

use crate::support::{CODECS, at, build, encode, formats, offsets, read, reseal, values};

fn in_transaction(base: i64, producer: i64, codec: Codec) -> Vec<u8> {
    values(at(base).codec(codec).producer(ProducerId(producer), 0, 0).transactional(true), 2)
}

fn marker(base: i64, producer: i64, kind: ControlType) -> Vec<u8> {
    build(at(base).producer(ProducerId(producer), 0, -1), |b| b.push_marker(kind, 0).unwrap())
}

/// The base offsets of the batches that `read_committed` admits.
fn admitted(set: &[Vec<u8>], aborted: &[(i64, i64)]) -> Vec<i64> {
    let mut filter = CommittedFilter::default();
    filter.reset(aborted.iter().map(|(producer, first)| (ProducerId(*producer), Offset(*first))));
    let set = set.concat();
    let batches = Batches::new(&set).map(|batch| batch.unwrap().verify().unwrap());
    let admitted = batches.filter(|batch| {
        let admits = filter.admits(batch).unwrap();
        assert_eq!(filter.admits(batch).unwrap(), admits);
        admits
    });
    admitted.map(|batch| batch.base_offset().unwrap().0).collect()
}

fn timestamps(set: &[u8]) -> Vec<Timestamp> {
    read(set).unwrap().iter().map(|record| record.as_record().timestamp()).collect()
}

#[test]
fn the_next_offset_comes_from_the_header_when_compaction_took_the_last_records() {
    let set = build(at(10), |builder| {
        for next in [12, 16] {
            builder.push(NewRecord::new()).unwrap();
            builder.skip_to(Offset(next)).unwrap();
        }
    });
    assert_eq!(offsets(&set), [10, 12]);
    assert_eq!(RawBatch::parse(&set).unwrap().unwrap().next_offset(), Offset(16));
}

#[test]
fn an_empty_batch_still_covers_its_offsets() {
    let set = build(at(10).codec(Codec::Gzip), |builder| builder.skip_to(Offset(16)).unwrap());
    assert_eq!((set.len(), offsets(&set)), (61, vec![]));
    assert_eq!(RawBatch::parse(&set).unwrap().unwrap().next_offset(), Offset(16));
}

#[test]
fn markers_of_any_type_are_hidden() {
    let control = at(3).producer(ProducerId(1), 0, -1).control(true);
    let unknown = encode(control, &[NewRecord::new().key(&[0, 1, 0, 99]).value("")]);
    let batch = RawBatch::parse(&unknown).unwrap().unwrap().verify().unwrap();
    assert_eq!(batch.control_type(), Ok(Some(ControlType(99))));
    let set = [in_transaction(0, 1, Codec::None), marker(2, 1, ControlType::COMMIT), unknown];
    assert_eq!(admitted(&set, &[]), [0]);
}

#[test]
fn aborted_batches_are_dropped_in_every_codec() {
    for codec in CODECS {
        let set = [
            in_transaction(0, 1, codec),
            in_transaction(2, 2, codec),
            marker(4, 1, ControlType::ABORT),
            in_transaction(5, 1, codec),
        ];
        assert_eq!(admitted(&set, &[(1, 0)]), [2, 5], "{codec}");
    }
}

#[test]
fn the_aborted_list_may_come_in_any_order() {
    let data = |base| in_transaction(base, 1, Codec::None);
    let end = |base, kind| marker(base, 1, kind);
    let set = [
        [data(0), end(2, ControlType::ABORT)],
        [data(3), end(5, ControlType::COMMIT)],
        [data(6), end(8, ControlType::ABORT)],
    ];
    for aborted in [[(1, 6), (1, 0)], [(1, 0), (1, 6)]] {
        assert_eq!(admitted(set.as_flattened(), &aborted), [3]);
    }
}

#[test]
fn an_empty_control_batch_ends_no_transaction() {
    let control = at(2).producer(ProducerId(1), 0, -1).transactional(true).control(true);
    let empty = build(control, |builder| builder.skip_to(Offset(3)).unwrap());
    let set = [in_transaction(0, 1, Codec::None), empty, in_transaction(3, 1, Codec::None)];
    assert_eq!(admitted(&set, &[(1, 0)]), [0; 0]);
}

#[test]
fn timestamps_far_apart_survive_in_either_order() {
    for times in [[0, 1_800_000_000_000], [1_800_000_000_000, 0], [i64::MAX, -1]] {
        let set = encode(at(0), &times.map(|millis| NewRecord::new().timestamp(millis)));
        assert_eq!(timestamps(&set), times.map(Timestamp::Create));
    }
}

#[test]
fn append_time_replaces_the_producers_time() {
    let records = [1000, 1007].map(|millis| NewRecord::new().timestamp(millis));
    for (magic, codec) in formats() {
        let set = encode(at(0).magic(magic).codec(codec).append_time(5000), &records);
        let expected = if magic == Magic::V0 { Timestamp::None } else { Timestamp::Append(5000) };
        assert_eq!(timestamps(&set), [expected; 2], "{magic:?} {codec}");
    }
}

#[test]
fn null_empty_and_full_fields_stay_distinct() {
    for field in [None, Some(&b""[..]), Some(b"x")] {
        let record = NewRecord::new().nullable_key(field).nullable_value(field);
        for (magic, codec) in formats() {
            let got = read(&encode(at(0).magic(magic).codec(codec), &[record])).unwrap();
            assert_eq!((got[0].as_record().key(), got[0].as_record().value()), (field, field));
        }
        let headers = [Header::new("h", field)];
        let got = read(&encode(at(0), &[record.headers(&headers)])).unwrap();
        assert_eq!(got[0].as_record().headers().collect::<Vec<_>>(), headers);
    }
}

#[test]
fn repeated_headers_come_back_in_order() {
    let headers = [("a", b"1"), ("a", b"2"), ("b", b"3")].map(|(k, v)| Header::new(k, Some(v)));
    let got = read(&encode(at(0), &[NewRecord::new().headers(&headers)])).unwrap();
    assert_eq!(got[0].as_record().headers().collect::<Vec<_>>(), headers);
    assert_eq!(got[0].as_record().header("a"), Some(&b"2"[..]));
    assert_eq!(got[0].as_record().header("c"), None);
}

#[test]
fn only_magic_0_may_have_kafkas_wrong_lz4_header_checksum() {
    for (magic, at_byte) in [(Magic::V0, 32), (Magic::V1, 40), (Magic::V2, 67)] {
        for checksum in [0x1a, 0x82] {
            let mut set = values(at(0).magic(magic).codec(Codec::Lz4), 2);
            assert_eq!(set[at_byte], if magic == Magic::V0 { 0x1a } else { 0x82 });
            set[at_byte] = checksum;
            reseal(&mut set);
            assert_eq!(read(&set).is_ok(), magic == Magic::V0 || checksum == 0x82, "{magic:?}");
        }
    }
}

#[test]
fn a_wrapper_with_offset_0_keeps_its_inner_offsets() {
    let mut set = values(at(0).magic(Magic::V1).codec(Codec::Gzip), 3);
    set[..8].fill(0);
    assert_eq!(offsets(&set), [0, 1, 2]);
}
