use klamm_protocol::fetch::PartitionData;
use klamm_records::{BatchBuilder, Batches, Compressor, Inflater};
use klamm_testkit::*;

use crate::client::*;

/// A batch of two records.
fn batch_at(offset: i64) -> Vec<u8> {
    let mut batch = BatchBuilder::new(BatchOptions::default().base_offset(Offset(offset)));
    let mut bytes = Vec::new();
    (0..2).for_each(|_| batch.push(NewRecord::new().value("x")).unwrap());
    batch.finish(&mut Compressor::new(), &mut bytes).unwrap();
    bytes
}

fn read_committed(client: &mut Client, offset: i64, max_bytes: i32) -> PartitionData<'static> {
    let request = request(&[at(0, offset)]).max_bytes(max_bytes);
    only(client.call(12, &request.isolation_level(IsolationLevel::ReadCommitted)))
}

fn aborted(data: PartitionData<'_>) -> Vec<(i64, i64)> {
    data.aborted_transactions
        .unwrap()
        .iter()
        .map(|txn| (txn.producer_id.0, txn.first_offset.0))
        .collect()
}

#[test]
fn formats_and_codecs_mix_in_one_log() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let headers = [Header::new("trace", Some(b"7"))];
    let options = |magic, codec| BatchOptions::default().magic(magic).codec(codec);
    cluster.append_with("t", 0, options(Magic::V0, Codec::Gzip), ["a", "b"]);
    cluster.append_with("t", 0, options(Magic::V1, Codec::Snappy), [("k", "c")]);
    let record = NewRecord::new().value("d").timestamp(5).headers(&headers);
    assert_eq!(cluster.append_with("t", 0, options(Magic::V2, Codec::Zstd), [record]), Offset(4));

    let (mut seen, mut inflater) = (Vec::new(), Inflater::default());
    for batch in Batches::new(client.fetch(12, at(0, 1)).records.unwrap()) {
        let batch = batch.unwrap().verify().unwrap();
        for record in batch.records(&mut inflater).unwrap().map(Result::unwrap) {
            let (value, traced) = (record.value().unwrap()[0], record.header("trace").is_some());
            seen.push((record.offset().0, batch.codec(), value, traced));
        }
    }
    let gzip = [(0, Codec::Gzip, b'a', false), (1, Codec::Gzip, b'b', false)];
    assert_eq!(
        seen,
        [gzip, [(2, Codec::Snappy, b'c', false), (3, Codec::Zstd, b'd', true)]].concat()
    );
}

#[test]
fn an_old_release_stores_messages() {
    let (cluster, mut client) = start(Cluster::builder().release(Release::V0_10_2), 1);
    cluster.append("t", 0, ["a", "b"]);
    let batches = Batches::new(client.fetch(3, at(0, 0)).records.unwrap());
    assert_eq!(Vec::from_iter(batches.map(|batch| batch.unwrap().magic())), [Magic::V1; 2]);
}

#[test]
fn raw_entries_keep_their_holes_and_their_damage() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let (mut bad_crc, mut bad_magic) = (batch_at(10), batch_at(12));
    bad_crc[17] ^= 1;
    bad_magic[16] = 9;
    let entries = [batch_at(0), bad_crc, bad_magic, batch_at(14), b"torn".to_vec()];
    assert_eq!(cluster.append_raw("t", 0, &entries.concat()), Offset(17));
    for (offset, first_entry) in [(0, 0), (2, 1), (11, 1), (12, 2), (13, 3), (16, 4)] {
        let records = client.fetch(12, at(0, offset)).records.unwrap();
        assert_eq!(records, entries[first_entry..].concat(), "from {offset}");
    }
}

#[test]
fn read_committed_stops_at_the_oldest_open_transaction() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append("t", 0, ["plain"]);
    cluster.append_transactional("t", 0, 7, ["open"]);
    cluster.append_transactional("t", 0, 8, ["open too"]);
    let data = read_committed(&mut client, 0, MIB);
    assert_eq!((data.last_stable_offset, data.high_watermark), (Offset(1), Offset(3)));
    assert_eq!(last_offsets(data), [0]);
    assert_eq!(last_offsets(read_committed(&mut client, 2, MIB)), []);
    assert_eq!(last_offsets(client.fetch(12, at(0, 0))), [0, 1, 2]);

    cluster.commit_transaction("t", 0, 7);
    let data = read_committed(&mut client, 0, MIB);
    assert_eq!((last_offsets(data), aborted(data)), (vec![0, 1], vec![]));
}

#[test]
fn the_aborted_list_has_what_overlaps_the_records() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append_transactional("t", 0, 7, ["0"]);
    cluster.append_transactional("t", 0, 8, ["1"]);
    cluster.abort_transaction("t", 0, 8);
    cluster.append_transactional("t", 0, 7, ["3"]);
    cluster.abort_transaction("t", 0, 7);
    cluster.append("t", 0, ["5"]);
    assert_eq!(
        aborted(read_committed(&mut client, 0, MIB)),
        [(8, 1), (7, 0)],
        "in order of marker"
    );
    assert_eq!(aborted(read_committed(&mut client, 0, 1)), [(7, 0)]);
    assert_eq!(aborted(read_committed(&mut client, 4, MIB)), [(7, 0)]);
    assert_eq!(aborted(read_committed(&mut client, 5, MIB)), []);
    assert_eq!(client.fetch(12, at(0, 0)).aborted_transactions, None);
}

#[test]
fn a_lost_marker_opens_its_transaction_again() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append_transactional("t", 0, 7, ["a"]);
    cluster.abort_transaction("t", 0, 7);
    cluster.elect_unclean("t", 0, 1, 1);
    assert_eq!(read_committed(&mut client, 0, MIB).last_stable_offset, Offset(0));
}

#[test]
#[should_panic(expected = "the topic t has no partition 1")]
fn a_mistake_in_the_test_panics() {
    start(Cluster::builder(), 1).0.append("t", 1, ["a"]);
}
