//! System calls for each fetch. It is here because it needs `strace`, and its broker is the embedded
//! one, which sends a reply in one piece.

use klamm_testkit::Cluster;

use crate::support::process::klamm_after;

/// One write, the reply's length, its body, and a read that finds nothing. Then two waits for events.
const MOST_PER_FETCH: u64 = 6;
const FETCHES: u64 = 4000;

#[test]
#[ignore = "needs strace: cargo xtask test-kafka"]
fn a_fetch_takes_six_system_calls_at_most() {
    let (cluster, folder) = (Cluster::start().unwrap(), tempfile::tempdir().unwrap());
    cluster.create_topic("t", 1);
    (0..FETCHES).for_each(|_| _ = cluster.append("t", 0, ["one batch"]));
    let trace = folder.path().join("trace");
    let flags = format!("-b {} -t t -X max.partition.fetch.bytes=1", cluster.bootstrap());
    let script = format!(r#"exec strace -f -o "$TRACE" "$0" perf consume {flags}"#);
    klamm_after(&script, "").env("TRACE", &trace).text();
    let calls = std::fs::read_to_string(&trace).unwrap().lines().count() as u64;
    // Rounding absorbs the few hundred of starting and closing. A reply that is there in time saves two.
    let per_fetch = (calls + FETCHES / 2) / FETCHES;
    assert!((3..=MOST_PER_FETCH).contains(&per_fetch), "{calls} calls");
}
