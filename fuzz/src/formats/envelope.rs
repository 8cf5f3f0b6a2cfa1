//! `-J` and `--embed-json`, whose JSON is written and checked without a library, against serde_json.

use std::cell::RefCell;

use arbitrary::Unstructured;
use klamm_cli::internals::Printer;
use klamm_records::{Offset, Timestamp};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{assert_harmless, print, words};
use crate::sample::Sample;

thread_local! {
    // Their tables take longer to fill than an input takes to run.
    static PLAIN: RefCell<Printer> = printer("--json");
    static EMBEDDING: RefCell<Printer> = printer("--embed-json");
}

fn printer(flag: &str) -> RefCell<Printer> {
    RefCell::new(Printer::new(&words([flag])).unwrap())
}

/// Text reads back as it was. Other bytes still give a terminal nothing but JSON.
pub(super) fn strings(data: &[u8]) {
    let input = &mut Unstructured::new(data);
    let (is_terminal, topic): (bool, &str) = input.arbitrary().unwrap();
    let samples = Sample::some(input, Offset(1));
    let printed = PLAIN.with_borrow_mut(|it| print(it, topic, &samples, is_terminal));
    if is_terminal {
        assert_harmless(&printed, samples.len());
    }
    let printed = String::from_utf8_lossy(&printed);
    assert_eq!(printed.lines().count(), samples.len());
    for (line, sample) in printed.lines().zip(&samples) {
        let line: Value = serde_json::from_str(line).unwrap();
        let place = json!([topic, sample.offset.0, sample.millis()]);
        assert_eq!(json!([line["topic"], line["offset"], line["ts"]]), place);
        let values = sample.headers.iter().zip((1..).step_by(2));
        let values = values.map(|((_, value), index)| (&line["headers"][index], value));
        for (found, field) in
            values.chain([(&line["key"], &sample.key), (&line["payload"], &sample.value)])
        {
            if let Ok(text) = field.as_deref().map(str::from_utf8).transpose() {
                assert_eq!(*found, json!(text));
            }
        }
    }
}

/// A value is embedded if it is JSON, and then means the same. Otherwise it is a string.
pub(super) fn embedded(data: &[u8]) {
    // serde_json gives a meaning of its own to names that start with a dollar.
    let Some(text) = str::from_utf8(data).ok().filter(|it| !it.contains('$')) else { return };
    let (offset, timestamp, value) = (Offset(1), Timestamp::Create(2), Some(data.to_vec()));
    let sample = Sample { offset, timestamp, key: None, value, headers: vec![] };
    let line = EMBEDDING.with_borrow_mut(|it| print(it, "t", &[sample], false));
    let line = str::from_utf8(&line).unwrap().strip_suffix("}\n").unwrap();
    let payload = line.split_once(r#""payload":"#).unwrap().1;
    assert!(!payload.contains(['\n', '\r']));

    let expected = match serde_json::from_str(text) {
        Ok(value) if value != Value::Null && depth(&value) <= 100 => value,
        // JSON has no limit on numbers.
        Err(error) if error.to_string().starts_with("number out of range") => {
            return assert!(serde_json::from_str::<&RawValue>(payload).is_ok());
        }
        _ => text.into(),
    };
    let found: Value = serde_json::from_str(payload).unwrap();
    // A later member of the same name can hide a deep one.
    assert!(found == expected || found == text && text.matches(['[', '{']).count() > 100);
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
