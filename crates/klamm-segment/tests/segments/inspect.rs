//! An inspection passes what brokers wrote, and places each fault.

use std::path::Path;

use klamm_segment::inspect::{Event, Finding, Inspection, Severity};

use crate::samples::expected;
use crate::support::*;

fn findings(path: &Path) -> Vec<Finding> {
    let finding = |event| if let Event::Finding(finding) = event { Some(finding) } else { None };
    Inspection::open(path).unwrap().filter_map(finding).collect()
}

/// Two segments, the first with an aborted transaction.
fn segments() -> Vec<Segment> {
    let mut log = Log::plain(0, 1, 20);
    log.append(Some(1), 9, 100).abort(1).fill(5, 10, 100).roll().fill(20, 10, 100);
    log.segments()
}

#[test]
fn real_logs_are_sound_and_their_records_are_counted() {
    let (logs, mut entries) = (vectors().join("logs"), [0; 3]);
    for partition in Inspection::open(&logs).unwrap().partitions() {
        let (mut records, mut unlisted) = (0, 0);
        for event in Inspection::open(&logs).unwrap().only(|it| it == partition) {
            match event {
                Event::Segment(segment) => unlisted += segment.len,
                Event::Batch(batch) => unlisted -= batch.len as u64 * u64::from(batch.is_sound),
                Event::Summary(it) => {
                    records += it.records as usize;
                    let counts = [it.offset_entries, it.time_entries, it.aborted_entries];
                    entries.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
                }
                other => panic!("{other:?}"),
            }
        }
        let deleted = if partition.topic() == "trimmed" { 4 } else { 0 };
        let expected = expected(&vectors().join("expected"), partition.topic(), ReadUncommitted);
        assert_eq!((records, unlisted), (expected.len() + deleted, 0), "{partition}");
    }
    assert!(entries.iter().all(|count| *count > 5), "{entries:?}");
    for name in ["kip405", "aiven-plain"] {
        assert_eq!(findings(&tiered().join(name).join("local")), []);
    }
}

#[test]
fn each_fault_gives_one_finding_with_its_file_byte_and_offset() {
    let (_, at) = segments()[0].batches[11];
    type Damage = fn(&mut Segment, usize);
    let cases: [(&str, usize, i64, &str, Damage); 14] = [
        ("log", at, 110, "CRC mismatch", |it, at| it.log[at + 99] ^= 1),
        ("log", at, 110, "out of order", |it, at| it.log[at + 7] += 1),
        ("log", at, 110, "out of order", |it, at| it.log[at + 7] -= 1),
        ("log", at, 110, "unknown magic", |it, at| it.log[at + 16] = 7),
        ("log", at, 110, "ends 9 bytes into a batch", |it, at| it.log.truncate(at + 9)),
        ("log", at, 110, "record count", |it, at| {
            it.log[at + 60] += 1;
            let crc = crc32c::crc32c(&it.log[at + 21..it.batches[12].1]);
            it.log[at + 17..at + 21].copy_from_slice(&crc.to_be_bytes());
        }),
        ("index", 8, 89, "no batch starts at", |it, _| it.index[15] ^= 1),
        ("index", 8, 88, "do not end with it", |it, _| it.index[11] -= 1),
        ("index", 8, 0, "ends inside an entry", |it, _| it.index.truncate(11)),
        ("timeindex", 12, 89, "it has time 891", |it, _| it.times[19] += 1),
        ("timeindex", 24, 89, "but the log reaches 2590", |it, _| it.times.truncate(24)),
        ("txnindex", 0, 209, "lacks the transaction", |it, _| it.aborted.clear()),
        ("txnindex", 0, 209, "no abort marker of producer 2", |it, _| it.aborted[9] = 2),
        ("txnindex", 0, 209, "starts at 200, not at 201", |it, _| it.aborted[17] += 1),
    ];
    for (extension, byte, offset, what, damage) in cases {
        let mut segments = segments();
        damage(&mut segments[0], at);
        let disk = Disk::with(&segments);
        let [finding] = &findings(disk.path())[..] else {
            panic!("{what}: {:?}", findings(disk.path()))
        };
        let place =
            format!("{}, byte {byte}, offset {offset}: ", disk.file(0, extension).display());
        let line = finding.to_string();
        assert!(line.starts_with(&place) && line.contains(what), "{line} should say {what}");
        assert_eq!(finding.severity, Severity::Damage);
    }
}

#[test]
fn a_missing_segment_is_damage_unless_the_cleaner_was_there() {
    let mut segments = Log::plain(0, 3, 2).segments();
    segments.remove(1);
    let disk = Disk::with(&segments);
    let [finding] = &findings(disk.path())[..] else { panic!() };
    assert!(finding.message.contains("offsets 20 to 39 are missing"), "{finding}");
    disk.checkpoint("cleaner", 40);
    assert_eq!(findings(disk.path()), []);
}

#[test]
fn what_a_live_broker_leaves_is_at_most_a_note() {
    let mut segments = segments();
    let active = &mut segments[1];
    active.log.extend_from_within(..100);
    active.index.resize(8000, 0);
    active.times.truncate(24);
    active.times.resize(12_000, 0);
    let disk = Disk::with(&segments);
    std::fs::remove_file(disk.file(0, "timeindex")).unwrap();
    let severities = || findings(disk.path()).iter().map(|it| it.severity).collect::<Vec<_>>();
    assert_eq!(severities(), [Severity::Note; 2]);
    disk.checkpoint("replication", 470);
    assert_eq!(severities(), [Severity::Note, Severity::Damage]);
}

#[test]
fn a_sound_batch_allocates_nothing() {
    let mut log = Log::starting_at(0);
    let disk = Disk::with(&log.codec(klamm_records::Codec::Lz4).fill(3000, 2, 100).segments());
    let mut inspection = Inspection::open(disk.file(0, "log")).unwrap();
    inspection.nth(10);
    let (batch, count) = klamm_malloc_count::on_this_thread(|| inspection.nth(2900));
    assert!(matches!(batch, Some(Event::Batch(_))) && count == 0, "{batch:?}, {count}");
}
