//! `klamm consume` and `klamm perf consume`.

use std::time::SystemTime;

use klamm_records::NewRecord;
use xtask::lab::cases;

use crate::socket::Socket;
use crate::support::vectors;
use crate::topic::{PARTITIONS, Topic};
use crate::{broker, consume, kafka, klamm};

const MINUTE: i64 = 60_000;

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn every_vector_reads_as_java_read_it() {
    for case in cases(kafka()).unwrap() {
        vectors::check(&broker(), &case, "");
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn every_vector_gets_through_tiny_fetches() {
    for case in cases(kafka()).unwrap() {
        vectors::check(&broker(), &case, "-X max.partition.fetch.bytes=100 -X fetch.max.bytes=100");
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn reading_starts_inside_a_batch_or_a_hole() {
    for case in cases(kafka()).unwrap() {
        let lines = vectors::expected(&case, false);
        let (before, rest) = lines.split_at(lines.len() / 2 + 1);
        let last: serde_json::Value = serde_json::from_str(before.last().unwrap()).unwrap();
        let flags = format!("-e --jsonl -o {}", last["offset"].as_i64().unwrap() + 1);
        assert!(consume(&case, &flags).text().lines().eq(rest), "{case} {flags}");
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn every_form_of_offset_picks_its_records() {
    // 2023-11-14T22:13:20Z and the seconds after it, and then five minutes ago.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let times = (0..5).map(|second| 1_700_000_000_000 + second * 1000).chain([now - 5 * MINUTE]);
    let mut topic = Topic::create("offsets");
    topic.append(0, times.map(|time| NewRecord::new().timestamp(time)));
    for (flags, offsets) in [
        ("-e", "012345"),
        ("-e -o beginning", "012345"),
        ("-e -o end", ""),
        ("-e -o 3", "345"),
        ("-e -o -2", "45"),
        ("-e -o -99", "012345"),
        ("-e -o s@1700000002001", "345"),
        ("-e -o 2023-11-14T23:13:24+01:00", "45"),
        ("-e -o 15m", "5"),
        ("-e -o 1m", ""),
        ("-o e@1700000003000", "012"),
        ("-o s@1700000002000 -o e@1h", "234"),
        ("-o 1 -c 2", "12"),
    ] {
        let printed = consume(&topic.name, &format!("-p 0 -f %o {flags}")).text();
        assert_eq!(printed, offsets, "{flags}");
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn every_partition_is_read_in_order_and_adds_up() {
    let (mut topic, mut checksum) = (Topic::create("partitions"), 0);
    let values: Vec<_> = (0..500).map(|offset| format!("value {offset}")).collect();
    for partition in 0..PARTITIONS {
        for batch in values.chunks(50) {
            topic.append(partition, batch.iter().map(|it| NewRecord::new().key("key").value(it)));
        }
        for (offset, value) in values.iter().enumerate() {
            checksum +=
                offset + "key".len() + value.len() + usize::from(value.bytes().last().unwrap());
        }
    }

    let tiny = "-X fetch.max.bytes=1500 -X max.partition.fetch.bytes=1500";
    for (flags, partitions) in [("", &[0, 1, 2][..]), (tiny, &[0, 1, 2]), ("-p 2 -p 0", &[0, 2])] {
        let printed = consume(&topic.name, &format!(r"-e -f %p%s\n {flags}")).text();
        assert_eq!(printed.lines().count(), partitions.len() * values.len(), "{flags}");
        for partition in partitions.iter().map(i32::to_string) {
            assert!(printed.lines().filter_map(|it| it.strip_prefix(&partition)).eq(&values));
        }
    }

    let report = klamm(&format!("perf consume -b {} -t {} --json", broker(), topic.name)).json();
    assert!(report["records"] == 1500 && report["checksum"] == checksum, "{report}");
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn a_live_topic_is_followed_until_ctrl_c() {
    let mut topic = Topic::create("live");
    (0..PARTITIONS).for_each(|partition| topic.append(partition, [NewRecord::new().value("old")]));
    let running = consume(&topic.name, "").spawn();
    (0..PARTITIONS).for_each(|_| assert_eq!(running.line(), "old\n"));
    for round in 0..9 {
        topic.append(round % PARTITIONS, [NewRecord::new().value(&round.to_string())]);
        assert_eq!(running.line(), format!("{round}\n"));
    }
    running.interrupt();
    assert_eq!(running.finish().text(), "");
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn an_unknown_topic_is_reported_and_not_created() {
    consume("unheard-of", "-e").run().fails(1, &["unheard-of", "does not exist"]);
    // Topics are created in order, so by the time this one is there, the other would be too.
    Topic::create("later");
    assert_eq!(Socket::connect().find_topic("unheard-of"), None);
}
