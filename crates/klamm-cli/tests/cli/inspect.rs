//! `klamm inspect`.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::segments::{self, copy_of, files, logs, tiered};
use crate::support::vectors;
use crate::{Klamm, klamm};

fn inspect(path: impl AsRef<Path>, flags: &str) -> Klamm {
    klamm(&format!("inspect {flags}")).arg(path.as_ref())
}

fn events<'a>(document: &'a Value, kind: &str) -> Vec<&'a Value> {
    document["events"].as_array().unwrap().iter().filter(|it| it["type"] == kind).collect()
}

#[test]
fn a_real_log_folder_is_sound() {
    let document = inspect(logs(), "--json").json();
    let (total, batches) = (&document["total"], events(&document, "batch"));
    let sizes = files(&logs(), "log").into_iter().map(|it| fs::metadata(it).unwrap().len());
    assert_eq!((&total["damage"], &total["segments"]), (&json!(0), &json!(sizes.len())));
    assert_eq!(total["bytes"], sizes.sum::<u64>());
    assert_eq!(total["bytes"], batches.iter().map(|it| it["bytes"].as_u64().unwrap()).sum::<u64>());
    assert_eq!(total["batches"], batches.len());
    // The four that `trimmed` has below its log start offset are in the file too.
    let read = segments::cases().iter().map(|it| vectors::expected(it, false).len()).sum::<usize>();
    assert_eq!(total["records"], read + 4);

    let summary = inspect(logs(), "--json --summary").json();
    assert_eq!((&summary["total"], events(&summary, "batch").len()), (total, 0));
    assert_eq!(events(&summary, "summary"), events(&document, "summary"));
}

#[test]
fn the_table_is_aligned_and_agrees_with_the_json() {
    let folder = tiered("kip405/local/orders-0");
    let (table, document) = (inspect(&folder, "").text(), inspect(&folder, "--json").json());
    let (lines, batches) = (table.lines().collect::<Vec<_>>(), events(&document, "batch"));
    let kind_at = lines[1].find("KIND").unwrap();
    for (row, batch) in lines[2..].iter().zip(&batches) {
        assert_eq!(row.rfind(' '), Some(kind_at - 1), "{row}");
        let cells: Vec<_> = row.split_whitespace().collect();
        let names = ["byte", "bytes", "first_offset", "last_offset", "records", "magic"];
        assert_eq!(cells[..6], names.map(|name| batch[name].to_string()));
        assert_eq!(batch["codec"], cells[6]);
        let time: jiff::Timestamp = cells[7].parse().unwrap();
        assert_eq!(batch["max_timestamp"], time.as_millisecond());
    }
    let markers = batches.iter().filter(|it| it["marker"] == "abort");
    assert_eq!(
        markers.map(|it| it["last_offset"].as_i64().unwrap()).collect::<Vec<_>>(),
        [318, 398]
    );
    assert!(lines[2].ends_with(" abort"), "{table}");
    assert!(table.contains("85 records, offsets 318 to 406") && table.ends_with("; no damage\n"));

    let without_rows = [&lines[..1], &lines[2 + batches.len()..]].concat();
    assert_eq!(inspect(&folder, "--summary").text().lines().collect::<Vec<_>>(), without_rows);
}

#[test]
fn each_damaged_batch_is_named_by_file_byte_and_offset() {
    let logs = TempDir::new().unwrap();
    let segment = segments::write(logs.path(), "t-0", 10..20);
    let bytes = [2, 7].map(|index| segments::spoil(&segment, index));
    for flags in ["", "--summary"] {
        let table = inspect(&logs, flags).run().fails(1, &["damage in 2 places"]);
        for (byte, offset) in bytes.iter().zip([12, 17]) {
            let finding = format!("damage: {}, byte {byte}, offset {offset}: ", segment.display());
            assert!(table.contains(&finding), "{table}");
        }
        assert!(table.ends_with("10 batches, 8 records; DAMAGED\n"), "{table}");
    }
    let document = serde_json::from_str(&inspect(&logs, "--json").run().fails(1, &[])).unwrap();
    let first =
        events(&document, "finding").into_iter().find(|it| it["severity"] != "note").unwrap();
    let place = ["severity", "path", "byte", "offset"].map(|name| first[name].clone());
    assert_eq!(Value::from(place.to_vec()), json!(["damage", segment, bytes[0], 12]));
    assert_eq!(events(&document, "batch").iter().filter(|it| it["sound"] == false).count(), 2);
}

#[test]
fn a_half_written_batch_of_a_live_broker_is_only_a_note() {
    let logs = TempDir::new().unwrap();
    let segment = segments::write(logs.path(), "t-0", 0..3);
    let log = fs::read(&segment).unwrap();
    fs::write(&segment, &log[..log.len() - 5]).unwrap();
    assert!(inspect(&logs, "").text().contains("offset 2: the log ends"));
}

#[test]
fn an_index_is_checked_against_its_segment() {
    let folder = copy_of(&tiered("kip405/local/orders-0"));
    let log = &files(folder.path(), "log")[0];
    for extension in ["index", "timeindex", "txnindex"] {
        assert_eq!(inspect(log.with_extension(extension), "").text(), inspect(log, "").text());
    }
    let index = log.with_extension("index");
    let mut entries = fs::read(&index).unwrap();
    entries[7] ^= 1;
    fs::write(&index, entries).unwrap();
    let table = inspect(&index, "").run().fails(1, &["damage in 1 place"]);
    assert!(table.contains(&format!("damage: {}, byte 0, offset ", index.display())), "{table}");
}

#[test]
fn a_path_without_segments_is_refused() {
    let empty = TempDir::new().unwrap();
    assert_eq!(inspect(&empty, "--json").run().fails(1, &["holds no segment", "--from"]), "");
    inspect(empty.path().join("absent.index"), "").run().fails(1, &["absent.index: No such file"]);
    inspect("other://place", "").run().fails(2, &["only local files"]);
}

#[test]
fn a_log_folder_without_partitions_is_still_one_document() {
    let logs = TempDir::new().unwrap();
    fs::write(logs.path().join("replication-offset-checkpoint"), "0\n0\n").unwrap();
    assert_eq!(inspect(&logs, "--json").json()["events"], json!([]));
}

#[test]
fn a_name_cannot_drive_a_terminal() {
    let logs = TempDir::with_prefix("\x1b[2J\u{9b}\n").unwrap();
    segments::spoil(&segments::write(logs.path(), "t-0", 0..1), 0);
    for flags in ["", "--json"] {
        let text = inspect(&logs, flags).run().fails(1, &[]);
        assert!(text.contains("[2J"), "{text}");
        assert!(!text.contains(['\x1b', '\u{9b}']), "{text:?}");
    }
}

#[test]
fn rows_are_streamed_and_a_reader_may_leave() {
    let logs = TempDir::new().unwrap();
    // Were the run to go on to this batch, it would fail.
    segments::spoil(&segments::write(logs.path(), "t-0", 0..20_000), 19_999);
    for flags in ["", "--json"] {
        let (reader, writer) = io::pipe().unwrap();
        let running = inspect(&logs, flags).stdout(writer).spawn();
        assert_eq!(BufReader::new(reader).lines().take(3).count(), 3);
        assert_eq!(running.finish().text(), "");
    }
}

#[test]
fn a_row_allocates_nothing() {
    let allocations = |batches, flags| {
        let logs = TempDir::new().unwrap();
        segments::write(logs.path(), "t-0", 0..batches);
        let note = inspect(&logs, flags).run().stderr;
        note.split(' ').nth_back(1).unwrap().parse::<u64>().unwrap()
    };
    for flags in ["-v", "-v --json"] {
        // Longer numbers in the totals take a few more.
        assert!(allocations(5000, flags) < allocations(1, flags) + 50, "{flags}");
    }
}
