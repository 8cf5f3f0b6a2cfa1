//! The Full GCs in a JVM's log, in Java 8's form or the unified one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::launch::{Launch, split_unquoted};
use super::root::unreadable;
use super::{Fact, Root};
use crate::commands::doctor::size::Size;

/// Kafka's scripts keep ten files of 100 MB.
const MAX_BYTES: Size = Size::gib(4);
const MAX_LINE: u64 = 64 << 10;
const NO_LOG: &str = "no GC log is among its options; start it with -Xlog:gc:file=PATH, or \
     -Xloggc:PATH on Java 8";

#[derive(Debug, Default)]
pub(crate) struct GcLog {
    pub(crate) path: PathBuf,
    pub(crate) files: usize,
    /// How many Full GCs each cause had.
    pub(crate) causes: BTreeMap<String, u64>,
    pub(crate) longest: Duration,
}

impl GcLog {
    /// Reads `path` and its rotated files, but for those that were last written before `started`.
    pub(super) fn read(files: &Root, path: &Path, started: SystemTime) -> Fact<Self> {
        let (dir, pattern) = path.parent().zip(path.file_name()).ok_or(NO_LOG)?;
        let mut log = Self { path: path.to_owned(), ..Self::default() };
        let mut total = 0_u64;
        for name in files.names(dir)? {
            if !is_part_of(&pattern.to_string_lossy(), &name) {
                continue;
            }
            let path = dir.join(name);
            let file = files.open(&path)?;
            let about = file.metadata().map_err(unreadable(&path))?;
            if about.modified().is_ok_and(|written| written < started) {
                continue;
            }
            total = total.saturating_add(about.len());
            if total > MAX_BYTES.0 {
                return Err(format!("{} has over {MAX_BYTES} to read", log.path.display()));
            }
            log.scan(BufReader::new(file.take(about.len()))).map_err(unreadable(&path))?;
        }
        match log.files {
            0 => Err(format!("this run has written nothing to {}", path.display())),
            _ => Ok(log),
        }
    }

    pub(super) fn scan(&mut self, mut file: impl BufRead) -> std::io::Result<()> {
        let mut line = Vec::new();
        while file.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
            if let Some((cause, pause)) = full_gc(String::from_utf8_lossy(&line).trim_end()) {
                *self.causes.entry(cause.to_owned()).or_default() += 1;
                self.longest = self.longest.max(pause.unwrap_or_default());
            }
            line.clear();
        }
        self.files += 1;
        Ok(())
    }
}

/// The file that the options send collections to. `pid` is the id that the process knows itself by.
pub(super) fn path(launch: &Launch, java: Option<u32>, pid: u32) -> Fact<String> {
    for option in launch.options.iter().rev().take_while(|it| *it != "-Xlog:disable") {
        if let Some(path) = option.strip_prefix("-Xloggc:") {
            let prefix = if java == Some(8) { "pid" } else { "" };
            return Ok(path.replace("%p", &format!("{prefix}{pid}")));
        }
        let Some(rest) = option.strip_prefix("-Xlog:") else { continue };
        let mut parts = split_unquoted(rest, |c| c == ':');
        let (selectors, output) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        let is_file = !["", "stdout", "stderr"].contains(&output) && !output.starts_with('#');
        if is_file && logs_collections(selectors) {
            let path = output.strip_prefix("file=").unwrap_or(output).trim_matches('"');
            return Ok(path.replace("%p", &pid.to_string()));
        }
    }
    Err(NO_LOG.to_owned())
}

/// Pauses are logged under the tag `gc` alone, at the level `info`.
fn logs_collections(selectors: &str) -> bool {
    let mut selectors = selectors.rsplit(',').map(|it| it.split_once('=').unwrap_or((it, "info")));
    let last = selectors.find(|(tags, _)| ["", "all", "gc", "gc*"].contains(tags));
    last.is_some_and(|(_, level)| ["info", "debug", "trace"].contains(&level))
}

/// Rotation appends `.3` or `.3.current`, and `%t` stands for the time of the start.
pub(super) fn is_part_of(pattern: &str, name: &str) -> bool {
    let rotated = name.strip_suffix(".current").unwrap_or(name).rsplit_once('.');
    let stem = rotated.filter(|(_, number)| number.parse::<u32>().is_ok()).map(|it| it.0);
    matches(pattern, name) || stem.is_some_and(|stem| matches(pattern, stem))
}

fn matches(pattern: &str, name: &str) -> bool {
    const TIME: &str = "2000-01-31_23-59-59";
    let Some((head, tail)) = pattern.split_once("%t") else { return pattern == name };
    let parts = name.strip_prefix(head).and_then(|it| it.split_at_checked(TIME.len()));
    parts.is_some_and(|(time, rest)| !time.contains(char::is_alphabetic) && rest == tail)
}

/// The cause and the pause, if the line reports a Full GC.
fn full_gc(line: &str) -> Option<(&str, Option<Duration>)> {
    let number_before = |text: &str| text.rsplit(' ').next()?.replace(',', ".").parse::<f64>().ok();
    let (cause, seconds) = if let Some((_, rest)) = line.split_once("Pause Full") {
        // Without a time, it is the line that announces the pause.
        (cause(rest), Some(number_before(rest.strip_suffix("ms")?)? / 1000.0))
    } else {
        let cause = match line.split_once("[Full GC") {
            Some((_, rest)) => cause(rest),
            // CMS falls back on a Full GC without calling it one.
            None => {
                line.contains("(concurrent mode failure)").then_some("concurrent mode failure")?
            }
        };
        let own = line.split(" [Times:").next()?;
        (cause, own.rsplit_once(" secs]").and_then(|(before, _)| number_before(before)))
    };
    Some((cause, seconds.and_then(|it| Duration::try_from_secs_f64(it).ok())))
}

fn cause(rest: &str) -> &str {
    let named = rest.strip_prefix(" (").and_then(|it| Some(it.split_once(") ")?.0));
    named.filter(|it| it.len() < 50).unwrap_or("no cause given")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_gcs_are_found_in_each_collectors_lines() {
        let cases = [
            (
                "0.224: [Full GC (Allocation Failure)  15616K->14505K(16384K), 0.25 secs]",
                Some(("Allocation Failure", 250)),
            ),
            (
                "0.1: [Full GC (System.gc()) 0.1: [CMS: 0K->260K(10944K), 0.1 secs] 530K->260K(15872K), 0,5 secs] [Times: user=0.01 sys=0.00, real=9.00 secs]",
                Some(("System.gc()", 500)),
            ),
            (
                " (concurrent mode failure): 10K->9K(10K), 1.5 secs] 15K->9K(15K), 2.0 secs]",
                Some(("concurrent mode failure", 2000)),
            ),
            ("3.2: [Full GC 15K->14K(16K), 1.0 secs]", Some(("no cause given", 1000))),
            (
                "[0.2s][gc   ] GC(14) Pause Full (G1 Compaction Pause) 14M->13M(16M) 125.000ms",
                Some(("G1 Compaction Pause", 125)),
            ),
            ("[0.2s][gc,start] GC(14) Pause Full (G1 Compaction Pause)", None),
            ("[0.2s][gc] GC(1) Pause Young (Allocation Failure) 4M->4M(15M) 14.375ms", None),
            ("0.1: [GC (Allocation Failure) 4342K->4324K(15872K), 0.0128471 secs]", None),
        ];
        for (line, expected) in cases {
            let found = full_gc(line).map(|(cause, pause)| (cause, pause.unwrap().as_millis()));
            assert_eq!(found, expected, "{line}");
        }
    }

    #[test]
    fn the_log_is_the_last_file_that_gets_the_pauses() {
        let cases = [
            ("-Xlog:gc*:file=/a/gc.log:time,tags:filecount=10", Some("/a/gc.log")),
            ("-Xlog:safepoint,gc=debug:\"a:b-%p\" -Xlog:gc+heap:file=heap", Some("a:b-7")),
            ("-Xloggc:old -Xlog:all:new -Xlog:gc:stdout", Some("new")),
            ("-Xlog:gc:a -Xlog:disable", None),
            ("-Xlog:gc*,gc=warning:a -Xlog:gc -verbose:gc", None),
        ];
        for (options, expected) in cases {
            let command = format!("java {options} kafka.Kafka").replace(' ', "\0");
            let launch = Launch::of_broker(&command, |_| unreachable!()).unwrap();
            assert_eq!(path(&launch, Some(17), 7).ok().as_deref(), expected, "{options}");
        }
    }

    #[test]
    fn rotated_and_stamped_files_belong_to_the_log() {
        for name in ["gc.log", "gc.log.0", "gc.log.12.current"] {
            assert!(is_part_of("gc.log", name), "{name}");
        }
        for name in ["gc.log.1.gz", "gc.logs", "zookeeper-gc.log"] {
            assert!(!is_part_of("gc.log", name), "{name}");
        }
        assert!(is_part_of("gc-%t.log", "gc-2026-12-25_19-25-43.log.0.current"));
        assert!(!is_part_of("gc-%t.log", "gc-zookeeper.log"));
    }
}
