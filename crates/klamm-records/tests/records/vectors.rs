//! Logs that real brokers wrote, against what the Java consumer read from them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use klamm_records::{Batches, CommittedFilter, Inflater, Offset, ProducerId, Record, Timestamp};
use serde_json::{Value, json};

fn vectors() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors")
}

fn sorted_files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.filter(|f| f.extension() == Some(extension.as_ref())).collect();
    files.sort();
    files
}

struct Log {
    bytes: Vec<u8>,
    start: Offset,
    aborted: Vec<(ProducerId, Offset)>,
}

impl Log {
    fn open(case: &str) -> Self {
        let logs = vectors().join("logs");
        let joined = |extension| -> Vec<u8> {
            let files = sorted_files(&logs.join(format!("{case}-0")), extension);
            files.iter().flat_map(|file| fs::read(file).unwrap()).collect()
        };
        let starts = fs::read_to_string(logs.join("log-start-offset-checkpoint")).unwrap();
        let start = starts.lines().find_map(|line| line.strip_prefix(&format!("{case} 0 ")));
        let int = |bytes: &[u8]| i64::from_be_bytes(bytes[..8].try_into().unwrap());
        Self {
            bytes: joined("log"),
            start: Offset(start.map_or(0, |start| start.parse().unwrap())),
            aborted: (joined("txnindex").chunks(34))
                .map(|entry| (ProducerId(int(&entry[2..])), Offset(int(&entry[10..]))))
                .collect(),
        }
    }

    /// The start of the earliest transaction that never ends, where a broker would stop.
    fn last_stable_offset(&self) -> Offset {
        let mut open = HashMap::new();
        for batch in Batches::new(&self.bytes).map(Result::unwrap).filter(|b| b.is_transactional())
        {
            let producer = batch.producer().unwrap().id;
            if batch.is_control() {
                open.remove(&producer);
            } else {
                open.entry(producer).or_insert(batch.base_offset().unwrap());
            }
        }
        open.into_values().min().unwrap_or(Offset(i64::MAX))
    }

    fn read(&self, tools: &mut Tools, committed: bool, mut each: impl FnMut(Record<'_>)) {
        tools.filter.reset(self.aborted.iter().copied());
        let mut batches = Batches::new(&self.bytes);
        for batch in batches.by_ref() {
            let batch = batch.unwrap().verify().unwrap();
            if if committed { tools.filter.admits(&batch).unwrap() } else { !batch.is_control() } {
                batch.records(&mut tools.inflater).unwrap().map(Result::unwrap).for_each(&mut each);
            }
        }
        assert!(batches.remainder().is_empty());
    }
}

#[derive(Default)]
struct Tools {
    inflater: Inflater,
    filter: CommittedFilter,
}

fn as_json(record: Record<'_>) -> Value {
    let base64 = |bytes: Option<&[u8]>| bytes.map(|bytes| BASE64_STANDARD.encode(bytes));
    let (kind, millis) = match record.timestamp() {
        Timestamp::None => ("none", -1),
        Timestamp::Create(millis) => ("create", millis),
        Timestamp::Append(millis) => ("append", millis),
    };
    let headers =
        record.headers().map(|h| json!([str::from_utf8(h.name()).unwrap(), base64(h.value())]));
    json!({
        "offset": record.offset().0, "timestamp": millis, "timestamp_type": kind,
        "key": base64(record.key()), "value": base64(record.value()),
        "headers": headers.collect::<Vec<_>>(),
    })
}

/// Each expected file, with its log and whether it is for `read_committed`.
fn cases() -> impl Iterator<Item = (PathBuf, Log, bool)> {
    let files = sorted_files(&vectors().join("expected"), "jsonl");
    assert_eq!(files.len(), 41);
    files.into_iter().map(|file| {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let (log, committed) = (Log::open(name.trim_end_matches(".committed")), name.contains('.'));
        (file, log, committed)
    })
}

#[test]
fn every_log_reads_as_java_read_it() {
    for (file, log, committed) in cases() {
        let end = if committed { log.last_stable_offset() } else { Offset(i64::MAX) };
        let mut got = Vec::new();
        log.read(&mut Tools::default(), committed, |record| {
            if (log.start..end).contains(&record.offset()) {
                got.push(as_json(record));
            }
        });
        let expected = fs::read_to_string(&file).unwrap();
        assert_eq!(got.len(), expected.lines().count(), "{}", file.display());
        for (got, line) in got.iter().zip(expected.lines()) {
            assert_eq!(*got, serde_json::from_str::<Value>(line).unwrap(), "{}", file.display());
        }
    }
}

#[test]
fn reading_any_log_again_allocates_nothing() {
    for (file, log, committed) in cases() {
        let mut tools = Tools::default();
        let mut pass = || {
            let mut fields = 0;
            log.read(&mut tools, committed, |record| fields += 1 + record.headers().count());
            fields
        };
        let warm = pass();
        assert_eq!(klamm_malloc_count::on_this_thread(pass), (warm, 0), "{}", file.display());
    }
}
