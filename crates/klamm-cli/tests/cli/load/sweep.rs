//! `--sweep` and `--plot`.

use std::fs;

use super::{cluster, counts, perf};

const BRIEF: &str = "-q -c 50 --warm-up 0s --duration 10ms";

#[test]
fn each_value_gets_both_runs_and_overrules_the_flags() {
    let cluster = cluster();
    let words = format!("latency {BRIEF} -X linger.ms=3 --sweep linger.ms=0,default,7 --json");
    let report = perf(&cluster, &words).json();
    let points = report["points"].as_array().unwrap();
    assert_eq!(points.iter().map(|it| &it["value"]).collect::<Vec<_>>(), ["0", "default", "7"]);
    for (point, linger) in points.iter().zip(["0", "3", "7"]) {
        for (run, records) in [("produce", 50), ("latency", 10)] {
            assert_eq!(point[run]["settings"]["linger.ms"], linger);
            assert_eq!(counts(&point[run], ["records"]), [records]);
        }
    }
    assert_eq!(cluster.records("t", 0).len(), 3 * 60);
}

#[test]
fn the_table_and_the_chart_name_each_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("profiles.svg");
    let words = format!("produce {BRIEF} --sweep profile=throughput,latency");
    let table = perf(&cluster(), &words).arg("--plot").arg(&path).text();
    let names: Vec<_> = table.lines().take(3).flat_map(|row| row.split(' ').next()).collect();
    assert_eq!(names, ["profile", "throughput", "latency"]);

    let chart = fs::read_to_string(path).unwrap();
    let labels = |text| chart.lines().filter(|line| *line == text).count();
    assert_eq!(["throughput", "latency", "p99.9"].map(labels), [2, 2, 1]);
    assert_eq!(chart.matches("<circle").count(), 2 * 3);
}

#[test]
fn a_secret_is_not_swept_or_shown() {
    let cluster = cluster();
    let sasl = "-X security.protocol=sasl_plaintext -X sasl.mechanism=PLAIN -X sasl.username=me";
    let run =
        perf(&cluster, &format!("latency {sasl} --sweep sasl.password=hunter2,hunter3")).run();
    assert_eq!(run.fails(2, &["sasl.password cannot be swept"]), "");
    assert!(!run.stderr.contains("hunter"), "{}", run.stderr);
}
