//! System calls for each fetch. It is here because it needs `strace`, and its broker is the embedded
//! one, which sends a reply in one piece.

use klamm_testkit::Cluster;

use crate::support::process::klamm_after;

/// One write, the reply's length, its body, and a read that finds nothing. Then two waits for events.
const MOST_PER_FETCH: u64 = 6;
const FETCHES: u64 = 2000;

#[test]
#[ignore = "needs strace: cargo xtask test-kafka"]
fn a_fetch_takes_six_system_calls_at_most() {
    let (cluster, folder) = (Cluster::start().unwrap(), tempfile::tempdir().unwrap());
    cluster.create_topic("t", 1);
    (0..2 * FETCHES).for_each(|_| _ = cluster.append("t", 0, ["one batch"]));
    let trace = folder.path().join("trace");
    let calls = |fetches: u64| {
        let flags = format!("-b {} -t t -X max.partition.fetch.bytes=1", cluster.bootstrap());
        let script =
            format!(r#"exec strace -f -o "$TRACE" "$0" perf consume {flags} -c {fetches}"#);
        klamm_after(&script, "").env("TRACE", &trace).text();
        std::fs::read_to_string(&trace).unwrap().lines().count() as u64
    };
    // The difference leaves out starting, connecting and closing.
    let (short, long) = (calls(FETCHES), calls(2 * FETCHES));
    let per_fetch = (long - short + FETCHES / 2) / FETCHES;
    assert!((3..=MOST_PER_FETCH).contains(&per_fetch), "{short} and {long} calls");
}
