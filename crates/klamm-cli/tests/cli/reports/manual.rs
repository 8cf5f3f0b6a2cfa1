//! Runs the examples of docs/cli.md in a shell, against the embedded broker.
//!
//! Each line of an `sh` block must succeed. In a `console` block, the lines after a `$` must be the
//! output too, but for a line of `...` and the widths of gaps.

use std::fs;
use std::path::Path;

use klamm_testkit::Cluster;
use tempfile::TempDir;

use super::shop;
use crate::segments::{files, logs};
use crate::support::process::klamm_after;

const MANUAL: &str = include_str!("../../../../../docs/cli.md");
/// How the manual spells the two brokers.
const BROKERS: [&str; 2] = ["localhost:9092", "localhost:9093"];
/// What the remark says of a command that does not end by itself.
const ENDLESS: &str = "until Ctrl-C";

/// What the examples of one block share.
struct Setting {
    cluster: Cluster,
    home: TempDir,
}

#[test]
fn every_command_line_succeeds() {
    for block in blocks("sh") {
        let setting = Setting::new();
        block.lines().filter(|line| !line.is_empty()).for_each(|line| _ = setting.run(line));
    }
}

#[test]
fn every_output_is_as_shown() {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for block in blocks("console") {
        let setting = Setting::new();
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let (line, shown) = example.split_once('\n').unwrap();
            let (printed, shown) = (squeezed(&setting.run(line)), squeezed(&setting.local(shown)));
            let fits = match shown.split_once(" ... ") {
                Some((start, end)) => printed.starts_with(start) && printed.ends_with(end),
                None => printed == shown,
            };
            assert!(fits, "{line}\nprints {printed}\n   not {shown}");
        }
    }
}

fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = MANUAL.split("```").skip(1).step_by(2);
    let blocks: Vec<_> =
        fenced.filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n')).collect();
    assert!(!blocks.is_empty());
    blocks
}

impl Setting {
    fn new() -> Self {
        let setting = Self { cluster: shop(), home: TempDir::new().unwrap() };
        let (home, source) = (setting.home.path(), logs().join("txn-empty-abort-0"));
        let properties = setting.local("bootstrap.servers=localhost:9092\n");
        fs::write(home.join("client.properties"), properties).unwrap();
        fs::write(home.join("orders.txt"), "ann:rope\nbob:map\n").unwrap();
        fs::write(home.join("logo.png"), b"\x89PNG\r\n").unwrap();
        let folder = home.join("kafka-logs/orders-0");
        fs::create_dir_all(&folder).unwrap();
        for file in
            ["log", "index", "timeindex", "txnindex"].iter().flat_map(|it| files(&source, it))
        {
            fs::copy(&file, folder.join(file.file_name().unwrap())).unwrap();
        }
        setting
    }

    fn local(&self, text: &str) -> String {
        let address = |id: i32| self.cluster.address(id).to_string();
        let text = text.replace(BROKERS[0], &address(1)).replace(BROKERS[1], &address(2));
        text.replace("--port 9092", "--port 0")
    }

    /// Returns stdout.
    fn run(&self, line: &str) -> String {
        let is_elsewhere = line.split("-b ").skip(1).any(|rest| !rest.starts_with(BROKERS[0]));
        assert!(!is_elsewhere && !line.contains("://"), "`{line}` would leave this test's servers");
        let exec = if line.contains(ENDLESS) { "exec" } else { "" };
        let script = format!("cd; PATH=$BIN:$PATH; {exec} {}\nexit", self.local(line));
        let bin = Path::new(env!("CARGO_BIN_EXE_klamm")).parent().unwrap();
        let running =
            klamm_after(&script, "").env("HOME", self.home.path()).env("BIN", bin).spawn();
        if line.contains(ENDLESS) {
            running.line();
            running.interrupt();
        }
        let finished = running.finish();
        let is_clean = finished.code == Some(0) && !finished.stderr.contains("error:");
        assert!(is_clean, "{line}\n{}", finished.stderr);
        String::from_utf8(finished.stdout).unwrap()
    }
}
