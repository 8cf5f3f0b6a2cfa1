//! Colours, closed pipes and full disks, for every report.

use std::io;

use klamm_testkit::Cluster;

use super::{on, shop};
use crate::segments::logs;
use crate::support::terminal::Terminal;
use crate::{Klamm, klamm};

const BOLD: &str = "\x1b[1m";

fn tables(cluster: &Cluster) -> Vec<Klamm> {
    let mut all = Vec::from(["metadata", "offsets", "lag"].map(|words| on(cluster, words)));
    all.push(klamm("inspect").arg(logs().join("trimmed-0")));
    all
}

/// What a terminal shows of stdout and stderr.
fn shown(command: Klamm, no_color: &str) -> String {
    let terminal = Terminal::open();
    let command = command.env("TERM", "xterm").env("CLICOLOR", "1").env("CLICOLOR_FORCE", "");
    command.env("NO_COLOR", no_color).stdout(terminal.device()).stderr(terminal.device()).run();
    terminal.close()
}

#[test]
fn a_terminal_gets_the_same_text_in_colour_unless_no_color_is_set() {
    let cluster = shop();
    let all = || tables(&cluster).into_iter().chain(["mock --help", "lag"].map(klamm));
    for ((coloured, plain), piped) in all().zip(all()).zip(all()) {
        let (coloured, plain, piped) = (shown(coloured, ""), shown(plain, "1"), piped.run());
        assert!(coloured.contains(BOLD), "{coloured:?}");
        assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
        assert_eq!(String::from_utf8(piped.stdout).unwrap() + &piped.stderr, plain);
    }
    assert!(!shown(on(&cluster, "metadata --json"), "").contains('\x1b'));
}

fn reports(cluster: &Cluster) -> impl Iterator<Item = Klamm> {
    let json = tables(cluster).into_iter().map(|command| command.arg("--json"));
    let others = ["completions bash", "mock -q", "demo -q --records 1", "--help"].map(klamm);
    tables(cluster).into_iter().chain(json).chain(others)
}

#[test]
fn every_report_takes_a_closed_pipe_quietly() {
    let cluster = shop();
    for command in reports(&cluster) {
        let (_, writer) = io::pipe().unwrap();
        let running = command.stdout(writer).spawn();
        assert_eq!(running.finish().text(), "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn every_report_fails_on_a_full_disk() {
    let cluster = shop();
    for command in reports(&cluster) {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        command.stdout(full).run().fails(1, &["cannot write to stdout", "os error 28"]);
    }
}
