//! The progress bar.

use std::process::Stdio;

use klamm_testkit::{ApiKey, Cluster};

use crate::support::terminal::Terminal;
use crate::{Klamm, cluster_with, consume};

const CLEAR_LINE: &str = "\r\x1b[2K";

fn watched(cluster: &Cluster, flags: &str, terminal: &Terminal) -> Klamm {
    consume(cluster, flags).env("TERM", "xterm").stderr(terminal.device())
}

#[test]
fn a_long_read_shows_how_far_it_is_and_then_clears_the_line() {
    let (cluster, mut terminal) = (cluster_with(["a"]), Terminal::open());
    cluster.append("t", 0, ["b", "c"]);
    // The first fetch gives one batch, and the second is left waiting.
    cluster.on_next(ApiKey::FETCH).edit_reply(|_| {});
    cluster.on_next(ApiKey::FETCH).never_answer();
    let command = watched(&cluster, "-e -X max.partition.fetch.bytes=1", &terminal);
    let running = command.stdout(Stdio::null()).spawn();
    terminal.wait_for("1 of 3 records");
    cluster.drop_connections(1);
    running.finish().text();

    let shown = terminal.close();
    let (before_warning, _) = shown.split_once("warning:").unwrap();
    assert!(before_warning.rsplit_once(" records").unwrap().1.contains(CLEAR_LINE), "{shown:?}");
    assert!(shown.ends_with(CLEAR_LINE), "{shown:?}");
}

#[test]
fn it_shows_only_where_it_is_wanted_and_cannot_meet_records() {
    let cluster = cluster_with(["a"]);
    let start = |flags: &str, stdout: fn(&Terminal) -> Stdio| {
        let terminal = Terminal::open();
        let command = watched(&cluster, &format!("{flags} -X fetch.max.wait.ms=300000"), &terminal);
        (command.stdout(stdout(&terminal)).spawn(), terminal)
    };
    let silent = [
        (start("-c 2 --progress", |terminal| terminal.device().into()), "a\n"),
        (start("-c 2", |_| Stdio::piped()), ""),
        (start("-c 2 -q", |_| Stdio::null()), ""),
        (start("", |_| Stdio::null()), ""),
    ];
    let logged = consume(&cluster, "-c 2 --progress -X fetch.max.wait.ms=300000");
    let logged = logged.env("TERM", "xterm").stdout(Stdio::null()).spawn();
    cluster.until_waiting_fetches(silent.len() + 1).wait();

    // These start later, so by the time that they show a bar, the others would have.
    let (_bounded, mut with_total) = start("-c 2", |_| Stdio::null());
    let (_asked, mut without_total) = start("--progress", |_| Stdio::piped());
    with_total.wait_for("1 of 2 records");
    without_total.wait_for("1 records in");
    for ((running, terminal), expected) in silent {
        running.interrupt();
        running.finish().text();
        assert_eq!(terminal.close(), expected);
    }
    logged.interrupt();
    logged.finish().text();
}

#[test]
fn a_short_read_shows_nothing() {
    let cluster = cluster_with(["a"]);
    let shown = || {
        let terminal = Terminal::open();
        watched(&cluster, "-c 1", &terminal).stdout(Stdio::null()).text();
        terminal.close()
    };
    // On a busy machine, any one read can be long.
    assert!((0..5).any(|_| shown().is_empty()));
}
