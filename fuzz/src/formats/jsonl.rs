//! `--jsonl`, in both directions. A `ProducerRecord` can be compared only by its `Debug`.

use arbitrary::Unstructured;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use klamm::{Header, Offset, ProducerRecord};
use klamm_cli::internals::{Printer, produce};
use serde_json::Value;

use super::{assert_harmless, print, words};
use crate::sample::Sample;

/// Loading a dump gives the records that were dumped.
pub(super) fn round_trip(data: &[u8]) {
    let input = &mut Unstructured::new(data);
    let (is_terminal, topic): (bool, &str) = input.arbitrary().unwrap();
    let (topic, samples) = (format!("t{topic}"), Sample::some(input, Offset(1)));
    let printer = &mut Printer::new(&words(["--jsonl"])).unwrap();
    let dump = print(printer, &topic, &samples, is_terminal);
    if is_terminal {
        assert_harmless(&dump, samples.len());
    }
    let expected = samples.iter().map(|it| {
        let headers = it.headers();
        let record = ProducerRecord::to(&topic).partition(0).timestamp(it.millis());
        let record = record.nullable_key(it.key.as_deref()).nullable_value(it.value.as_deref());
        Ok(format!("{:?}", record.headers(&headers)))
    });
    assert_eq!(load(&dump), expected.collect::<Vec<_>>());
}

/// A line that is taken means what it means as plain JSON, and a refusal is short.
pub(super) fn any(data: &[u8]) {
    let line = data.split(|&byte| byte == b'\n').next().unwrap_or_default();
    match load(line).pop() {
        Some(Ok(record)) => {
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            assert_eq!(record, describe(&serde_json::from_slice(json).unwrap()));
        }
        Some(Err(why)) => assert!(why.chars().count() < 400, "{why}"),
        None => assert!(!line.contains(&b'{')),
    }
}

fn load(dump: &[u8]) -> Vec<Result<String, String>> {
    let mut loaded = Vec::new();
    produce::read(&words(["--jsonl"]), usize::MAX, dump, |record| {
        loaded.push(record.map(|it| format!("{it:?}")));
    })
    .unwrap();
    loaded
}

fn describe(line: &Value) -> String {
    let bytes = |value: &Value| value.as_str().map(|text| STANDARD.decode(text).unwrap());
    let name = |it: &Value| it.as_str().map(Vec::from).or_else(|| bytes(&it["base64"])).unwrap();
    let pairs = line["headers"].as_array().into_iter().flatten();
    let pairs: Vec<_> = pairs.map(|pair| (name(&pair[0]), bytes(&pair[1]))).collect();
    let headers: Vec<_> = pairs.iter().map(|(name, it)| Header::new(name, it.as_deref())).collect();
    let (key, value) = (bytes(&line["key"]), bytes(&line["value"]));

    let mut record = ProducerRecord::to(line["topic"].as_str().unwrap()).headers(&headers);
    if let Some(partition @ 0..) = line["partition"].as_i64() {
        record = record.partition(i32::try_from(partition).unwrap());
    }
    record = line["timestamp"].as_i64().into_iter().fold(record, ProducerRecord::timestamp);
    format!("{:?}", record.nullable_key(key.as_deref()).nullable_value(value.as_deref()))
}
