//! `klamm perf latency`.

use klamm_testkit::{ApiKey, Cluster, ErrorCode};

use super::{cluster, counts, perf};

const BRIEF: &str = "latency -q --rate 2000 --warm-up 10ms --duration 50ms";

#[test]
fn the_warm_up_is_sent_but_not_timed() {
    let cluster = Cluster::builder().brokers(2).default_partitions(4).start().unwrap();
    let report = perf(&cluster, &format!("{BRIEF} --keys 50 --json")).json();
    assert_eq!(counts(&report, ["records", "timed_records", "duplicates"]), [120, 100, 0]);
    assert_eq!((0..4).map(|index| cluster.records("t", index).len()).sum::<usize>(), 120);
    let millis = ["p50_ms", "p99_ms", "p999_ms", "max_ms"].map(|it| report[it].as_f64().unwrap());
    assert!(millis.is_sorted() && millis[0] > 0.0, "{report}");
}

#[test]
fn only_this_runs_records_count() {
    let cluster = cluster();
    let table = perf(&cluster, BRIEF).text();
    assert!(table.starts_with("p50") && table.contains("100  records, after 20"), "{table}");
    let earlier = cluster.records("t", 0).remove(119).value.unwrap();

    // One batch at a time, so that the rest of the run lands after the strangers.
    let reply = cluster.on_next(ApiKey::PRODUCE).hold();
    let flags = "-X batch.size=1000 -X max.in.flight.requests.per.connection=1 --json";
    let running = perf(&cluster, &format!("{BRIEF} {flags}")).spawn();
    reply.until_held().wait();
    cluster.append("t", 0, [&earlier[..], b"short"]);
    reply.release();
    let report = serde_json::from_str(&running.finish().text()).unwrap();
    assert_eq!(counts(&report, ["timed_records", "other_records", "duplicates"]), [100, 2, 0]);
}

#[test]
fn a_record_that_is_acknowledged_and_never_arrives_fails_the_run() {
    let cluster = cluster();
    cluster.on_next(ApiKey::FETCH).always().never_answer();
    let run = perf(&cluster, &format!("{BRIEF} --timeout 50ms")).run();
    assert_eq!(run.fails(1, &["120 of 120 records never reached the consumer", "--timeout"]), "");
}

#[test]
fn a_consumer_that_is_refused_stops_the_sending() {
    let cluster = cluster();
    cluster.on_next(ApiKey::FETCH).always().partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    let run = perf(&cluster, "latency --duration 1h").run();
    assert_eq!(run.fails(1, &["TOPIC_AUTHORIZATION_FAILED"]), "");
}
