//! The layouts of `kcat -Q` and `kcat -Q -J`.

use klamm::{Offset, PartitionId};

use super::rows::Row;
use crate::output::{printable, printable_json};

pub(super) fn lines(rows: &[Row]) -> String {
    let line = |(topic, id, offset)| format!("{} [{id}] offset {offset}\n", printable(topic));
    answered(rows).into_iter().map(line).collect()
}

/// As in kcat, the fields have a set order and no newline follows.
pub(super) fn json(rows: &[Row]) -> String {
    let answered = answered(rows);
    let topics = answered.chunk_by(|a, b| a.0 == b.0).map(|rows| {
        let name = printable_json(&rows[0].0.into());
        let field =
            |(_, id, offset): &_| format!(r#","{id}":{{"partition":{id},"offset":{offset}}}"#);
        format!(r#"{name}:{{"topic":{name}{}}}"#, rows.iter().map(field).collect::<String>())
    });
    match topics.collect::<Vec<_>>().join(",") {
        none if none.is_empty() => none,
        topics => format!("{{{topics}}}"),
    }
}

fn answered(rows: &[Row]) -> Vec<(&str, PartitionId, i64)> {
    let answers = rows.iter().filter_map(|row| {
        let offset = row.answer.as_ref().ok()?.offset.unwrap_or(Offset::NONE);
        Some((row.partition.topic(), row.partition.partition(), offset.0))
    });
    answers.collect()
}
