//! `klamm perf produce`.

use std::collections::BTreeSet;

use klamm_testkit::{ApiKey, ErrorCode};

use super::{cluster, counts, perf};
use crate::klamm;

#[test]
fn it_reports_what_the_broker_has() {
    let cluster = cluster();
    let report = perf(&cluster, "produce -c 1500 --size 300 --keys 7 -X linger.ms=9 --json").json();
    let (records, batches) = (cluster.records("t", 0), cluster.batches("t", 0));
    assert_eq!(
        counts(&report, ["records", "bytes", "batches", "requests"]),
        [1500, 1500 * 308, batches.len() as u64, cluster.request_count(ApiKey::PRODUCE)]
    );
    assert_eq!(report["settings"]["linger.ms"], "9");
    assert_eq!(records.iter().flat_map(|it| &it.key).collect::<BTreeSet<_>>().len(), 7);
    let values: BTreeSet<_> = records.iter().flat_map(|it| &it.value).collect();
    assert_eq!((records.len(), values.len()), (1500, 1500));
    assert!(values.iter().all(|value| value.len() == 300 && value.starts_with(b"{\"")));
}

#[test]
fn other_clients_can_have_the_same_values() {
    let cluster = cluster();
    let table = perf(&cluster, "produce -c 3 --size 50000").text();
    assert!(table.starts_with("records") && table.contains("ns per record"), "{table}");
    let printed = klamm("perf values --size 50000").text();
    let expected = printed.lines().take(3).map(|line| (None, Some(line.as_bytes().to_vec())));
    assert!(cluster.records("t", 0).into_iter().map(|it| (it.key, it.value)).eq(expected));
}

#[test]
fn values_compress_as_events_do() {
    for (codec, ratios) in [("lz4", 1.8..3.5), ("zstd", 3.0..7.0)] {
        let words =
            format!("produce -c 3000 --json --profile throughput -X compression.type={codec}");
        let [plain, sent] = counts(&perf(&cluster(), &words).json(), ["bytes", "request_bytes"]);
        assert!(ratios.contains(&(plain as f64 / sent as f64)), "{codec}: {plain} became {sent}");
    }
}

#[test]
fn a_duration_ends_a_run_that_has_no_count() {
    let cluster = cluster();
    let [records] = counts(&perf(&cluster, "produce --duration 20ms --json").json(), ["records"]);
    assert!(records > 0);
    assert_eq!(cluster.records("t", 0).len() as u64, records);
}

#[test]
fn a_rate_spreads_the_records_out() {
    let cluster = cluster();
    let report = perf(&cluster, "produce -q -c 11 --rate 100 --json").json();
    // A sleep is never short, so this holds on any machine.
    assert!(report["seconds"].as_f64().unwrap() > 0.05, "{report}");
    assert_eq!(counts(&report, ["records", "rate"]), [11, 100]);
}

#[test]
fn a_rate_that_is_not_reached_is_named() {
    let cluster = cluster();
    cluster.on_next(ApiKey::PRODUCE).partition_error(ErrorCode::NOT_ENOUGH_REPLICAS);
    let run = perf(&cluster, "produce -c 10 --rate 5000 -X retry.backoff.ms=200 --json").run();
    assert!(run.stderr.contains("the rate was not reached") && run.stderr.contains("not 5,000"));
    let report: serde_json::Value = serde_json::from_slice(&run.stdout).unwrap();
    assert_eq!((run.code, &report["rate_reached"]), (Some(0), &false.into()));
}

#[test]
fn a_refused_record_ends_the_run_with_no_report() {
    let cluster = cluster();
    cluster.on_next(ApiKey::PRODUCE).partition_error(ErrorCode::INVALID_RECORD);
    let run = perf(&cluster, "produce --duration 1h --size 20000").run();
    assert_eq!(run.fails(1, &["records delivered", "INVALID_RECORD"]), "");
}

#[cfg(unix)]
#[test]
fn a_long_run_shows_progress_on_a_terminal() {
    let (cluster, mut terminal) = (cluster(), crate::support::terminal::Terminal::open());
    let reply = cluster.on_next(ApiKey::PRODUCE).hold();
    let command = perf(&cluster, "produce -c 1200 --json").env("TERM", "xterm");
    let running = command.stderr(terminal.device()).spawn();
    terminal.wait_for("1,200 of 1,200 records");
    reply.release();
    assert_eq!(
        counts(&serde_json::from_str(&running.finish().text()).unwrap(), ["records"]),
        [1200]
    );
}
