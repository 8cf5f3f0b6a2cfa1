//! Which records of an archive are read, and when the run ends.

use tempfile::TempDir;

use super::{OFFSETS, from, listed};
use crate::{segments, sorted_lines};

#[test]
fn without_a_topic_all_are_read_and_a_partition_filters() {
    let logs = TempDir::new().unwrap();
    for partition in ["a-0", "a-1", "b-0", "c-1"] {
        segments::write(logs.path(), partition, 0..1);
    }
    for (flags, read) in [
        ("", &["a-0", "a-1", "b-0", "c-1"][..]),
        ("-p -1 -e", &["a-0", "a-1", "b-0", "c-1"]),
        ("-p 1", &["a-1", "c-1"]),
        ("-t a -t b", &["a-0", "a-1", "b-0"]),
        ("-t a -p 1", &["a-1"]),
    ] {
        assert_eq!(sorted_lines(&from(&logs, &format!(r"-f %t-%p\n {flags}")).text()), read);
    }
}

#[test]
fn a_file_a_folder_and_a_file_url_are_read() {
    let logs = TempDir::with_prefix("a b").unwrap();
    segments::write(logs.path(), "t-3", 5..8);
    let second = segments::write(logs.path(), "t-3", 8..10);
    assert_eq!(from(second, "-f %t-%p@%o,").text(), "t-3@8,t-3@9,");
    assert_eq!(from(logs.path().join("t-3"), OFFSETS).text(), listed(5..10));
    let url = format!("file://{}", logs.path().display()).replace(' ', "%20");
    assert_eq!(from(url, OFFSETS).text(), listed(5..10));
    assert_eq!(from(&logs, "-f %o, -o -3 -c 2").text(), listed(7..9));
}

#[test]
fn a_start_before_the_first_offset_moves_there_with_a_warning() {
    let logs = TempDir::new().unwrap();
    segments::write(logs.path(), "t-0", 5..8);
    let run = from(&logs, "-f %o, -o 2").run();
    assert_eq!((run.code, run.stdout), (Some(0), listed(5..8).into()));
    assert!(run.stderr.contains("from offset 2 to 5"), "{}", run.stderr);
    from(&logs, "-o 2 -X auto.offset.reset=none").run().fails(1, &["out of range"]);
}

#[test]
fn follow_waits_for_the_next_segment() {
    let logs = TempDir::new().unwrap();
    segments::write(logs.path(), "t-0", 0..1);
    let running = from(&logs, r"--follow -f %o\n -X archive.poll.interval.ms=5").spawn();
    for next in 1..4 {
        assert_eq!(running.line(), format!("{}\n", next - 1));
        segments::write(logs.path(), "t-0", next..next + 1);
    }
    assert_eq!(running.line(), "3\n");
    running.interrupt();
    assert_eq!(running.finish().text(), "");
}
