//! Against MinIO and a tiering broker.
//!
//! Run with `cargo test -p klamm-segment --lib real_servers -- --ignored --test-threads 1`.

use std::fs;
use std::process::Command;
use std::time::Duration;

use futures_util::future::try_join_all;
use xtask::lab::{DelayProxy, Minio, S3_KEY_ID, TieringBroker};

use super::over_s3::s3;
use super::*;
use crate::Layout;
use crate::store::Folder;

#[tokio::test]
#[ignore = "needs micromamba and curl"]
async fn minio_serves_every_layout_and_refuses_plainly() {
    let (minio, built) = (Minio::start().unwrap(), tempfile::tempdir().unwrap());
    samples::write_pinterest(&built.path().join("01010/my-cluster/orders-0"));
    let cases = [
        (sample("kip405"), "kip405", Layout::Kip405),
        (sample("aiven-plain"), "odd +%~é", Layout::Aiven),
        (sample("aiven-zstd"), "a/b", Layout::Aiven),
        (built.path().to_owned(), "hashed", Layout::Pinterest),
    ];
    for (folder, key, layout) in cases {
        minio.upload(&folder, key).unwrap();
        let store = s3(&format!("s3://tier/{key}"), minio.endpoint()).build().unwrap();
        samples::check(&open(store).await.unwrap(), layout).await;
    }

    let store = |url| s3(url, minio.endpoint());
    let tls = minio.endpoint().replace("http:", "https:");
    let cases = [
        (store("s3://tier"), ErrorKind::Layout, "s3://tier/a/b/ (aiven)"),
        (store("s3://typo"), ErrorKind::NotFound, "no such bucket"),
        (store("s3://tier").credentials("who", "what"), ErrorKind::Denied, "know the access key"),
        (store("s3://tier").credentials(S3_KEY_ID, "no"), ErrorKind::Denied, "secret does not fit"),
        (store("s3://tier").anonymous(), ErrorKind::Denied, "access is denied"),
        (store("s3://tier").endpoint(tls), ErrorKind::Settings, "other than TLS"),
    ];
    for (store, kind, words) in cases {
        assert_fails(open(store.build().unwrap()).await, kind, &[words]);
    }
}

#[tokio::test]
#[ignore = "needs micromamba and curl"]
async fn minio_counts_each_byte_once_behind_a_slow_proxy() {
    const KEY: &str = "orders-0/00000000000000000000.log";
    let (minio, built) = (Minio::start().unwrap(), tempfile::tempdir().unwrap());
    let (log, path) = (pattern(4 << 20), built.path().join(KEY));
    samples::write_pinterest(path.parent().unwrap());
    fs::write(&path, &log).unwrap();
    minio.upload(built.path(), "").unwrap();
    let proxy = DelayProxy::start(minio.address(), Duration::from_millis(30)).unwrap();
    let remote = open(s3("s3://tier", proxy.endpoint()).build().unwrap()).await.unwrap();
    let segment = first_segment(&remote).await;

    let (before, mut bytes) = (minio.counters().unwrap(), vec![0; log.len()]);
    let ranges = (0..).step_by(1 << 16).zip(bytes.chunks_mut(1 << 16));
    try_join_all(ranges.map(|(at, into)| remote.read(&segment, Part::Log, at, into)))
        .await
        .unwrap();
    assert!(bytes == log);
    let (after, traffic) = (minio.counters().unwrap(), proxy.traffic());
    assert_eq!((after.gets - before.gets, after.bytes - before.bytes), (64, 4 << 20));
    assert_eq!((traffic.requests, traffic.peak_connections), (64 + after.listings, 8));

    fs::write(&path, vec![0; log.len()]).unwrap();
    minio.upload(&path, KEY).unwrap();
    assert_fails(read_all(&remote, &segment, Part::Log).await, ErrorKind::Changed, &[KEY]);
}

#[tokio::test]
#[ignore = "needs Java, Maven and kcat"]
async fn a_tiering_brokers_uploads_reach_up_to_its_own_log() {
    let (broker, input) =
        (TieringBroker::start().unwrap(), tempfile::NamedTempFile::new().unwrap());
    broker.create_topic("orders", 1, 16_384).unwrap();
    fs::write(&input, (0..10_000).map(|n| format!("{n}\n")).collect::<String>()).unwrap();
    let mut kcat = Command::new("kcat");
    kcat.args(["-P", "-torders", "-Xbatch.num.messages=500", "-b", &broker.address().to_string()]);
    assert!(kcat.arg("-l").arg(input.path()).status().unwrap().success());
    broker.wait_until_tiered("orders", 0).unwrap();

    let remote = open(Folder::new(broker.remote_dir())).await.unwrap();
    let mut next = 0;
    for segment in remote.list(&orders(0)).await.unwrap().segments {
        let log = read_all(&remote, &segment, Part::Log).await.unwrap();
        let offsets = samples::checked_offsets(&log);
        assert_eq!((offsets.start, segment.base.0), (next, next));
        next = offsets.end;
    }
    let active = fs::read(broker.log_dir().join(format!("orders-0/{next:020}.log"))).unwrap();
    assert!(next > 5_000);
    assert_eq!(samples::checked_offsets(&active), next..10_000);
}
