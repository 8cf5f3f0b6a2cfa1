//! `--jsonl`: makes a record of a line that `klamm consume --jsonl` printed.

mod fields;

use klamm::{Header, PartitionId, ProducerRecord};
use serde::Deserializer as _;

use self::fields::Fields;
use super::Args;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// serde's messages quote the value, which may be as long as the line.
const MAX_MESSAGE_CHARS: usize = 300;

pub(super) struct Jsonl<'a> {
    topic: Option<&'a str>,
    partition: Option<i32>,
    fields: Fields,
}

impl<'a> Jsonl<'a> {
    pub(super) fn new(args: &'a Args) -> Self {
        Self { topic: args.topic.as_deref(), partition: args.partition, fields: Fields::default() }
    }

    /// The longest line for records of this size. Base64 adds a third, and the rest is for JSON.
    pub(super) fn max_line_bytes(max_record_bytes: usize) -> usize {
        max_record_bytes.saturating_mul(2).saturating_add(1 << 20)
    }

    /// A blank line is no record. `headers` is room for the record's.
    pub(super) fn record<'b: 'c, 'c>(
        &'b mut self,
        line: &[u8],
        headers: &'c mut Vec<Header<'b>>,
    ) -> Result<Option<ProducerRecord<'c>>, String> {
        // Files that were joined have a mark in the middle.
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        if line.trim_ascii_start().is_empty() {
            return Ok(None);
        }
        let mut json = serde_json::Deserializer::from_slice(line);
        let parsed = json.deserialize_map(&mut self.fields).and_then(|()| json.end());
        parsed.map_err(|error| explain(line, &error))?;

        let fields = &self.fields;
        let topic =
            self.topic.or(fields.topic()).ok_or("it has no topic; name one with -t TOPIC")?;
        headers.extend(fields.headers());
        let record = ProducerRecord::to(topic).headers(headers);
        let record = record.nullable_key(fields.key()).nullable_value(fields.value());
        let record = fields.timestamp().into_iter().fold(record, ProducerRecord::timestamp);
        let partition = self.partition.or(fields.partition()).filter(|&number| number >= 0);
        Ok(Some(partition.map(PartitionId).into_iter().fold(record, ProducerRecord::partition)))
    }
}

fn explain(line: &[u8], error: &serde_json::Error) -> String {
    if matches!(line, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..]) {
        return "it is UTF-16; save the file as UTF-8".to_owned();
    }
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let message: String = message.chars().take(MAX_MESSAGE_CHARS).collect();
    let advice = if error.is_eof() {
        "; a record must be whole, and on one line"
    } else if message.starts_with("unknown field") {
        "; to send each line as a value, leave out --jsonl"
    } else {
        ""
    };
    format!("at byte {}: {message}{advice}", error.column().max(1))
}
