//! Bad data, and clusters that lack what is asked for. All of it exits with 1.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use klamm_records::{BatchBuilder, Compressor};
use klamm_testkit::{ApiKey, BatchOptions, Cluster, Codec, ErrorCode, NewRecord, Offset};

use crate::{cluster_with, consume, klamm};

// Where the fields of a record batch are.
const SIZE: usize = 8;
const MAGIC: usize = 16;
const CRC: usize = 17;
const ATTRIBUTES: usize = 21;
const COUNT: usize = 57;
const RECORDS: usize = 61;

/// Two good records, a batch at offset 2 that `damage` has changed, and a good record after it.
fn damaged(damage: impl FnOnce(&mut [u8])) -> Cluster {
    let mut builder = BatchBuilder::new(BatchOptions::default().base_offset(Offset(2)));
    let mut batch = Vec::new();
    builder.push(NewRecord::new().value("bad")).unwrap();
    builder.finish(&mut Compressor::new(), &mut batch).unwrap();
    damage(&mut batch);

    let cluster = cluster_with(["a", "b"]);
    cluster.append_raw("t", 0, &batch);
    cluster.append("t", 0, ["after"]);
    cluster
}

/// Overwrites bytes and mends the CRC, so that the fault itself is found.
fn forged(at: usize, bytes: &[u8]) -> Cluster {
    damaged(|batch| {
        batch[at..][..bytes.len()].copy_from_slice(bytes);
        let crc = crc32c::crc32c(&batch[ATTRIBUTES..]);
        batch[CRC..ATTRIBUTES].copy_from_slice(&crc.to_be_bytes());
    })
}

#[track_caller]
fn check(cluster: &Cluster, flags: &str, cause: &str) {
    let finished = consume(cluster, flags).run();
    assert_eq!(finished.fails(1, &["topic t, partition 0, offset 2: ", cause]), "a\nb\n");
}

#[test]
fn a_failed_crc_ends_the_run_unless_checks_are_off() {
    let cluster = damaged(|batch| batch[CRC] ^= 1);
    check(&cluster, "", "CRC mismatch");
    assert_eq!(consume(&cluster, "-e -X check.crcs=false").text(), "a\nb\nbad\nafter\n");
    assert_eq!(consume(&cluster, "-e -o 3").text(), "after\n");

    let perf = klamm(&format!("perf consume -b {} -t t --json", cluster.bootstrap()));
    assert_eq!(perf.run().fails(1, &["offset 2", "CRC mismatch"]), "");
}

#[test]
fn a_member_commits_up_to_a_bad_batch() {
    let cluster = damaged(|batch| batch[CRC] ^= 1);
    check(&cluster, "-G g -o beginning", "CRC mismatch");
    assert_eq!(cluster.committed("g", "t", 0), Some(Offset(2)));
}

#[test]
fn impossible_fields_are_named() {
    check(&forged(SIZE, &(-5_i32).to_be_bytes()), "", "size, -5, is impossible");
    check(&forged(COUNT, &2_000_000_000_i32.to_be_bytes()), "", "record count, 2000000000");
    check(&forged(RECORDS, &[0x7e]), "", "record 0 is malformed");
    check(&forged(MAGIC, &[9]), "", "unknown magic 9");
    check(&forged(ATTRIBUTES, &[0, 7]), "", "unknown compression codec 7");
    check(&forged(ATTRIBUTES, &[0, Codec::Gzip.id()]), "", "gzip");
}

#[test]
fn a_batch_over_the_cap_names_the_setting_that_raises_it() {
    let cluster = cluster_with(["a", "b"]);
    cluster.append_with("t", 0, BatchOptions::default().codec(Codec::Zstd), [vec![0; 3 << 20]]);
    check(&cluster, "-X max.inflated.bytes=2097152", "raise max.inflated.bytes");
}

#[test]
fn the_good_records_come_before_the_error() {
    let cluster = damaged(|batch| batch[CRC] ^= 1);
    let (reader, writer) = std::io::pipe().unwrap();
    let _running =
        consume(&cluster, "-e").stdout(writer.try_clone().unwrap()).stderr(writer).spawn();
    let both = std::io::read_to_string(reader).unwrap();
    assert!(both.starts_with("a\nb\nerror: topic t"), "{both}");
}

#[test]
fn a_reply_that_claims_two_gibibytes_is_refused() {
    let cluster = cluster_with(["a"]);
    cluster.on_next(ApiKey::FETCH).raw_reply([0x7f, 0xff, 0xff, 0xff, 0, 0, 0, 0]);
    consume(&cluster, "").run().fails(1, &["receive.message.max.bytes"]);
}

#[test]
fn a_forbidden_topic_ends_the_run() {
    let cluster = cluster_with(["a"]);
    cluster.on_next(ApiKey::FETCH).always().partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    consume(&cluster, "").run().fails(1, &["topic t", "TOPIC_AUTHORIZATION_FAILED"]);
}

#[test]
fn an_unknown_topic_or_partition_is_named_and_not_created() {
    let cluster = cluster_with(["a"]);
    consume(&cluster, "-t missing").run().fails(1, &["missing", "does not exist"]);
    consume(&cluster, "-p 7").run().fails(1, &["partition 7"]);
    assert_eq!(cluster.topics(), ["t"]);
}

#[test]
fn a_stopped_broker_is_reported_within_seconds() {
    let cluster = cluster_with(["a"]);
    cluster.stop_broker(1);
    check_unreachable(&cluster.bootstrap());
}

#[test]
fn a_silent_broker_is_reported_within_seconds() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    check_unreachable(&listener.local_addr().unwrap().to_string());
}

#[track_caller]
fn check_unreachable(address: &str) {
    let start = Instant::now();
    klamm(&format!("consume -b {address} -t t")).run().fails(1, &[address]);
    assert!(start.elapsed() < Duration::from_secs(15));
}
