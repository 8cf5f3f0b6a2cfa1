//! The whole path, over sockets to the mock of S3.

use std::fs;

use futures_util::future::try_join_all;
use tempfile::TempDir;
use xtask::lab::{S3_KEY_ID, S3_SECRET, S3Fault, S3Mock};

use super::*;
use crate::Layout;
use crate::store::{S3, S3Builder};

const LOG: &str = "orders-0/00000000000000000000.log";

pub(super) fn s3(url: &str, endpoint: String) -> S3Builder {
    S3::builder(url).endpoint(endpoint).credentials(S3_KEY_ID, S3_SECRET)
}

async fn ready(log: &[u8], max_requests: usize) -> (TempDir, S3Mock, Remote, RemoteSegment) {
    let root = tempfile::tempdir().unwrap();
    samples::write_pinterest(&root.path().join("orders-0"));
    fs::write(root.path().join(LOG), log).unwrap();
    let mock = S3Mock::start(root.path()).unwrap();
    let store = Arc::new(s3("s3://tier", mock.endpoint()).build().unwrap());
    let remote = Remote::open(store, None, max_requests, Memory::default()).await.unwrap();
    let segment = first_segment(&remote).await;
    (root, mock, remote, segment)
}

#[tokio::test]
async fn the_samples_arrive_over_one_connection_each_byte_once() {
    let mut cases = vec![("kip405", Layout::Kip405), ("aiven-plain", Layout::Aiven)];
    cases.extend(cfg!(feature = "zstd").then_some(("aiven-zstd", Layout::Aiven)));
    for (name, layout) in cases {
        let mock = S3Mock::start(sample(name).parent().unwrap()).unwrap();
        mock.set_page_len(4);
        mock.reverse_listings();
        let store = s3("s3://tier/remote/", mock.endpoint()).build().unwrap();
        samples::check(&open(store).await.unwrap(), layout).await;

        let mut downloads = mock.downloads();
        downloads.sort_by_key(|it| (it.key.clone(), it.range.start));
        assert!(downloads.is_sorted_by(|a, b| a.key != b.key || a.range.end <= b.range.start));
        assert_eq!(mock.traffic().connections, 1);
    }
}

#[tokio::test]
async fn cut_bodies_and_a_busy_server_cost_no_byte_twice() {
    let log = pattern(1_000_000);
    let (_root, mock, remote, segment) = ready(&log, 8).await;
    let busy = S3Fault::Refuse(503, "SlowDown");
    for fault in [S3Fault::CutAfter(300_001), busy, S3Fault::CutAfter(1)] {
        mock.on_next_get(fault);
    }
    assert!(read_all(&remote, &segment, Part::Log).await.unwrap() == log);
    let ranges: Vec<_> = mock.downloads().into_iter().map(|it| it.range).collect();
    assert_eq!(ranges, [0..300_001, 300_001..300_002, 300_002..1_000_000]);
}

#[tokio::test]
async fn an_object_that_changes_or_vanishes_is_named() {
    let (root, _mock, remote, segment) = ready(b"old", 8).await;
    let (path, name) = (root.path().join(LOG), format!("s3://tier/{LOG}: "));
    fs::write(&path, "newer").unwrap();
    assert_fails(read_all(&remote, &segment, Part::Log).await, ErrorKind::Changed, &[&name]);
    fs::remove_file(&path).unwrap();
    assert_fails(read_all(&remote, &segment, Part::Log).await, ErrorKind::Vanished, &[&name]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn open_connections_never_pass_the_limit() {
    let log = Arc::new(pattern(50_000));
    let (_root, mock, remote, segment) = ready(&log, 4).await;
    for _ in 0..8 {
        mock.on_next_get(S3Fault::CutAfter(100));
        mock.on_next_get(S3Fault::Refuse(500, "InternalError"));
    }
    let tasks = (0..100).map(|_| {
        let (remote, segment, log) = (remote.clone(), segment.clone(), log.clone());
        tokio::spawn(async move {
            assert!(read_all(&remote, &segment, Part::Log).await.unwrap() == *log);
            assert_eq!(bases(&remote.list(&orders(0)).await.unwrap()), BASES);
        })
    });
    try_join_all(tasks.collect::<Vec<_>>()).await.unwrap();
    let traffic = mock.traffic();
    assert!(traffic.peak_connections <= 4 && traffic.connections <= 4 + 8, "{traffic:?}");
}

#[tokio::test]
async fn wrong_settings_fail_at_first_contact() {
    let mock = S3Mock::start(sample("kip405")).unwrap();
    let store = |url| s3(url, mock.endpoint());
    let cases = [
        (store("s3://typo/k"), ErrorKind::NotFound, "s3://typo/k/: there is no such bucket"),
        (store("s3://tier/typo"), ErrorKind::NotFound, "s3://tier/typo holds no segments"),
        (
            store("s3://tier").credentials("a", "b"),
            ErrorKind::Denied,
            "does not know the access key",
        ),
        (store("s3://tier").region("eu-west-1"), ErrorKind::Settings, "in the region us-east-1"),
    ];
    for (store, kind, words) in cases {
        assert_fails(open(store.build().unwrap()).await, kind, &[words]);
    }
    assert_eq!(mock.traffic().requests, 5);
}

#[tokio::test]
async fn a_closed_port_is_named() {
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let result = open(s3("s3://tier", format!("http://{address}")).build().unwrap()).await;
    assert_fails(result, ErrorKind::Unavailable, &[&format!("cannot connect to {address}")]);
}
