//! `-t`, `-p`, `-o`, `-e` and `-c`.

use std::time::SystemTime;

use klamm_testkit::{ApiKey, Cluster, NewRecord};

use crate::{cluster_with, consume, sorted_lines};

/// 2023-11-14T22:13:20Z.
const TIME: i64 = 1_700_000_000_000;

#[test]
fn every_form_of_offset_picks_its_records() {
    let cluster = cluster_with((0..6).map(|n| NewRecord::new().timestamp(TIME + n * 1000)));
    cluster.delete_records("t", 0, 1);
    for (flags, offsets) in [
        ("-e", "12345"),
        ("-e -o beginning", "12345"),
        ("-e -o end", ""),
        ("-e -o 3", "345"),
        ("-e -o -2", "45"),
        ("-e -o-99", "12345"),
        ("-e -o 2 -o 4", "45"),
        ("-e -o s@1700000002000", "2345"),
        ("-e -o s@1700000002001", "345"),
        ("-e -o s@1800000000000", ""),
        ("-e -o 2023-11-14T23:13:24+01:00", "45"),
        ("-o e@1700000003000", "12"),
        ("-e -o e@2023-11-14T22:13:24Z -o s@1700000002000", "23"),
    ] {
        assert_eq!(consume(&cluster, &format!("-f %o {flags}")).text(), offsets, "{flags}");
    }
}

#[test]
fn a_dump_that_retention_overtakes_goes_on_with_what_is_left() {
    for (flags, offsets) in [("", "023"), ("-o s@0", "023"), ("-X auto.offset.reset=latest", "0")] {
        let cluster = cluster_with(["a"]);
        ["b", "c", "d"].into_iter().for_each(|value| _ = cluster.append("t", 0, [value]));
        let first = cluster.on_next(ApiKey::FETCH).hold();
        let flags = format!("-e -q -f %o -X max.partition.fetch.bytes=1 {flags}");
        let running = consume(&cluster, &flags).spawn();
        first.until_held().wait();
        cluster.delete_records("t", 0, 2);
        first.release();
        assert_eq!(running.finish().stdout, offsets.as_bytes(), "{flags}");
    }
}

#[test]
fn an_age_counts_back_from_now() {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let cluster =
        cluster_with([180, 90, 5].map(|age| NewRecord::new().timestamp(now - age * 60_000)));
    assert_eq!(consume(&cluster, "-e -f %o -o 15m").text(), "2");
    assert_eq!(consume(&cluster, "-f %o -o 2h -o e@1h").text(), "1");
}

#[test]
fn a_count_ends_the_run_even_inside_a_batch() {
    let cluster = cluster_with(["a", "b"]);
    cluster.append("t", 0, ["c", "d"]);
    for (flags, values) in
        [("-c 0 -e", "abcd"), ("-c 3", "abc"), ("-c 4", "abcd"), ("-c 9 -e", "abcd")]
    {
        assert_eq!(consume(&cluster, &format!("-f %s {flags}")).text(), values, "{flags}");
    }
}

#[test]
fn topics_and_partitions_may_repeat() {
    let cluster = Cluster::builder().brokers(2).start().unwrap();
    for topic in ["t", "u"] {
        cluster.create_topic(topic, 4);
        (0..3).for_each(|partition| _ = cluster.append(topic, partition, ["v"]));
    }
    for (flags, expected) in [
        ("", &["t0", "t1", "t2"][..]),
        ("-p -1", &["t0", "t1", "t2"]),
        ("-p 3", &[]),
        ("-t t -p 1 -p 1", &["t1"]),
        ("-t u -p 0 -p 2", &["t0", "t2", "u0", "u2"]),
    ] {
        let printed = consume(&cluster, &format!(r"-e -f %t%p\n {flags}")).text();
        assert_eq!(sorted_lines(&printed), expected, "{flags}");
    }
}

#[test]
fn a_followed_topic_shows_each_record_as_it_comes() {
    let cluster = cluster_with(["old"]);
    let running = consume(&cluster, "-o end -c 3").spawn();
    cluster.until_waiting_fetches(1).wait();
    for value in ["one", "two", "three"] {
        cluster.append("t", 0, [value]);
        assert_eq!(running.line().trim_end(), value);
    }
    assert_eq!(running.finish().text(), "");
}
