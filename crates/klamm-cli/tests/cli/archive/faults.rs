//! Wrong flags, wrong places and damaged archives.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use xtask::lab::{S3_SECRET, S3Mock};

use super::{OFFSETS, from, from_s3, listed};
use crate::segments::{self, copy_of, files, logs, tiered};
use crate::{Klamm, klamm};

#[track_caller]
fn one_line(command: Klamm, code: i32, words: &[&str]) {
    let run = command.run();
    assert_eq!(run.fails(code, words), "");
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert!(!run.stderr.contains("hunter2") && !run.stderr.contains(S3_SECRET), "{}", run.stderr);
}

#[test]
fn damage_comes_after_the_good_records_and_says_how_to_go_on() {
    let logs = TempDir::new().unwrap();
    let segment = segments::write(logs.path(), "t-2", 10..20);
    let place = format!("{}, byte {}", segment.display(), segments::spoil(&segment, 4));
    let words = [&place, "offset 14", "CRC", "use -t t -p 2 -o 15"];
    assert_eq!(from(&logs, OFFSETS).run().fails(1, &words), listed(10..14));
    assert_eq!(from(&logs, "-f %o, -t t -p 2 -o 15").text(), listed(15..20));
}

#[test]
fn a_damaged_tail_does_not_hide_the_records_before_it() {
    let logs = TempDir::new().unwrap();
    let segment = segments::write(logs.path(), "t-0", 0..5);
    let mut log = fs::read(&segment).unwrap();
    log[4 * segments::batch().len() + 16] = 9;
    fs::write(&segment, log).unwrap();
    assert_eq!(from(&segment, OFFSETS).run().fails(1, &["offset 4", "magic"]), listed(0..4));
    assert_eq!(klamm("perf consume --json -c 4 --from").arg(&segment).json()["records"], 4);
    klamm("perf consume --from").arg(&segment).run().fails(1, &["offset 4", "magic"]);
}

#[test]
fn a_gap_is_not_skipped_in_silence() {
    let logs = TempDir::new().unwrap();
    segments::write(logs.path(), "t-0", 0..3);
    segments::write(logs.path(), "t-0", 7..9);
    let words = ["offsets 3 to 6 are missing", "-o 7"];
    assert_eq!(from(&logs, OFFSETS).run().fails(1, &words), listed(0..3));
    assert_eq!(from(&logs, "-f %o, -X archive.compacted=true").text(), listed([0, 1, 2, 7, 8]));
}

#[test]
fn what_the_archive_lacks_is_named_beside_what_it_has() {
    let orders = tiered("kip405/remote");
    one_line(from(&orders, "-t odrers"), 1, &["no topic odrers; did you mean orders?"]);
    one_line(from(&orders, "-t payments"), 1, &["no topic payments; it has orders"]);
    one_line(from(logs(), "-t payments"), 1, &["it has compacted, lz4-blocks, ", "and 27 more"]);
    one_line(from(&orders, "-p 1"), 1, &["no partition 1; it has orders-0"]);
    one_line(from(&orders, "-t orders -p 1"), 1, &["no partition 1"]);
}

#[test]
fn a_wrong_path_or_layout_gets_one_line() {
    let empty = TempDir::new().unwrap();
    one_line(from(empty.path().join("absent"), ""), 1, &["absent: No such file"]);
    one_line(from(&empty, ""), 1, &["no segments"]);
    one_line(from(tiered("kip405/remote"), "--layout aiven"), 1, &["aiven layout", "(kip405)"]);
    assert_eq!(from(tiered("kip405/remote"), "--layout kip405 -f %o -c 1").text(), "0");
}

#[test]
fn a_wrong_bucket_prefix_key_or_region_gets_one_line() {
    let server = S3Mock::start(tiered("kip405/remote")).unwrap();
    let read = |url| from_s3(&server, url, "");
    one_line(read("s3://absent"), 1, &["absent", "bucket"]);
    one_line(read("s3://tier/absent"), 1, &["s3://tier/absent"]);
    one_line(read("s3://tier").env("AWS_ACCESS_KEY_ID", "stranger"), 1, &["access key"]);
    one_line(read("s3://tier").env("AWS_REGION", "eu-west-1"), 2, &["region us-east-1"]);
}

#[test]
fn an_encrypted_segment_gets_one_line() {
    let store = copy_of(&tiered("aiven-plain/remote"));
    for path in files(store.path(), "rsm-manifest") {
        let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        manifest["encryption"] = json!({"dataKey": "k:hunter2", "aad": "AAAA"});
        fs::write(path, manifest.to_string()).unwrap();
    }
    one_line(from(&store, ""), 1, &["is encrypted"]);
}

#[test]
fn no_message_shows_a_secret() {
    let server = S3Mock::start(tiered("kip405/remote")).unwrap();
    let with_password = format!("http://me:hunter2@{}", server.address());
    one_line(from(&with_password, ""), 2, &["not http://", "--endpoint"]);
    one_line(from_s3(&server, "s3://me:hunter2@tier", ""), 2, &["s3://bucket/prefix"]);
    let command = from_s3(&server, "s3://tier", "").arg("--endpoint").arg(&with_password);
    one_line(command, 2, &["an endpoint must have the form"]);

    let run = from_s3(&server, "s3://tier", "-vv").env("AWS_SESSION_TOKEN", "hunter2").run();
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    assert!(!run.stderr.contains("hunter2") && !run.stderr.contains(S3_SECRET), "{}", run.stderr);
}

#[test]
fn a_flag_that_means_nothing_is_refused() {
    let server = S3Mock::start(logs()).unwrap();
    let endpoint = format!("--endpoint {}", server.endpoint());
    for flag in [&endpoint, "--layout aiven", "--mode archive-only", "--follow"] {
        klamm(&format!("consume -t t {flag}")).run().fails(2, &["--from <PATH|URL>"]);
    }
    one_line(from(logs(), &endpoint), 2, &["--endpoint is for --from s3://"]);
    one_line(from(&files(&logs(), "log")[0], "--layout aiven"), 2, &["--layout is for"]);
    one_line(from("file://relative/path", ""), 2, &["file:///path"]);
    one_line(from(logs(), "--mode broker-first"), 2, &["-b HOST:PORT"]);
    one_line(from(logs(), "-G g"), 2, &["a group needs brokers"]);
    from(logs(), "--layout flat").run().fails(2, &["pinterest, kip405, aiven"]);
    from(logs(), "--follow -e").run().fails(2, &["cannot be used with"]);
}
