//! Wrong command lines. Each exits with 2 before any broker hears of it.

use crate::{cluster_with, consume, klamm};

#[test]
fn a_wrong_flag_is_explained() {
    let cluster = cluster_with(["a"]);
    for (flags, words) in [
        ("--unheard-of", "--unheard-of"),
        ("-o stored", "`stored` needs a consumer group"),
        ("-G g -p 0", "cannot be used with"),
        ("-G=", "--group"),
        ("-t ^t", "needs -G GROUP"),
        ("other", "name each topic with -t"),
        ("-o yesterday", "an age such as 15m"),
        ("-c many", "many"),
        ("-p -2", "-2"),
        ("--jsonl -f %s", "cannot be used with"),
        ("-f %o:%é", "-f, at byte 4: `%é` is not a token"),
        ("-f %s%", "-f, at byte 3: the format ends in a lone `%`"),
        (r"-f %s..\xg", r"-f, at byte 5: \x needs hex digits"),
        (r"-D \x", "-D, at byte 1"),
        (r"-K :\x", "-K, at byte 2"),
    ] {
        assert_eq!(consume(&cluster, flags).run().fails(2, &[words]), "", "{flags}");
    }
    assert_eq!(cluster.accepted_connections(), 0);
}

#[test]
fn what_is_missing_is_named() {
    let cluster = cluster_with(["a"]);
    let broker = cluster.bootstrap();
    klamm(&format!("consume -b {broker}")).run().fails(2, &["-t TOPIC"]);
    klamm(&format!("consume -b {broker} -G g")).run().fails(2, &["-t TOPIC"]);
    klamm("lag -G g").run().fails(2, &["-b HOST:PORT"]);
    klamm("consume -t t").run().fails(2, &["-b HOST:PORT"]);
    klamm("consume -t t -b 127.0.0.1:port").run().fails(2, &["127.0.0.1:port"]);
    klamm(&format!("perf consume -b {broker} -t t --passes 0")).run().fails(2, &["--passes"]);
    assert_eq!(klamm("").run().code, Some(2));
}

#[test]
fn help_and_version_go_to_stdout() {
    let help = klamm("--help").text();
    assert!(help.contains("consume") && !help.contains("demo-broker"), "{help}");
    assert!(klamm("consume --help").text().contains("%h headers"));
    assert_eq!(klamm("-V").text(), concat!("klamm ", env!("CARGO_PKG_VERSION"), "\n"));
}
