//! Offsets, for people and for scripts.

use std::collections::BTreeMap;

use jiff::Timestamp;
use klamm::OffsetRange;
use serde_json::{Value, json};

use super::query::Moment;
use super::rows::Row;
use crate::output::Align::{Left, Right};
use crate::output::{Table, or_dash};

pub(super) fn table(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "There is no topic to show.\n".to_owned();
    }
    let has_times = rows.iter().any(|row| row.moment.is_some());
    let [offset, time] = if has_times { ["AT OFFSET", "ITS TIME"] } else { [""; 2] };
    let mut table = Table::new([
        ("TOPIC", Left),
        ("PARTITION", Right),
        ("FIRST", Right),
        ("END", Right),
        ("COUNT", Right),
        (offset, Right),
        (time, Left),
    ]);
    // A partition has a row for each of its times, but counts once.
    let mut counts = BTreeMap::new();
    for row in rows {
        let answer = row.answer.as_ref().ok();
        let range = answer.map(|it| it.range);
        let found = row.moment.map(|_| or_dash(answer.and_then(|it| it.offset)));
        let time = row.moment.map(|_| or_dash(answer.and_then(|it| it.timestamp).map(in_words)));
        table.push([
            row.partition.topic(),
            &row.partition.partition().to_string(),
            &or_dash(range.map(|it| it.first)),
            &or_dash(range.map(|it| it.end)),
            &or_dash(range.map(count)),
            &found.unwrap_or_default(),
            &time.unwrap_or_default(),
        ]);
        counts.extend(range.map(|range| (&row.partition, count(range))));
    }
    let total = counts.into_values().fold(0, u64::saturating_add);
    table.push(["total", "", "", "", &total.to_string(), "", ""]);
    table.to_string()
}

pub(super) fn json(rows: &[Row]) -> Value {
    let rows = rows.iter().map(|row| {
        let answer = row.answer.as_ref().ok();
        let at = row.moment.map(|moment| match moment {
            Moment::First => -2,
            Moment::End => -1,
            Moment::Millis(millis) => millis,
        });
        json!({
            "topic": row.partition.topic(),
            "partition": row.partition.partition().0,
            "first": answer.map(|it| it.range.first.0),
            "end": answer.map(|it| it.range.end.0),
            "at": at,
            "offset": answer.and_then(|it| it.offset).map(|it| it.0),
            "timestamp": answer.and_then(|it| it.timestamp),
            "error": row.answer.as_ref().err().map(ToString::to_string),
        })
    });
    json!({ "partitions": Value::from_iter(rows) })
}

fn count(range: OffsetRange) -> u64 {
    range.end.0.saturating_sub(range.first.0).try_into().unwrap_or(0)
}

fn in_words(millis: i64) -> String {
    match Timestamp::from_millisecond(millis) {
        Ok(time) if millis >= 0 => format!("{time:.3}"),
        _ => millis.to_string(),
    }
}
