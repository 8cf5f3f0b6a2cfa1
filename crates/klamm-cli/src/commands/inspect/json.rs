//! An inspection for programs. Findings come between batches, so one flat list of events lets the
//! document be printed with nothing held back.

use klamm::inspect::{Batch, Event, Severity, Timestamp};
use serde_json::{Value, json};

use super::totals::Totals;
use super::{Report, codec_name, marker_name};
use crate::output::{Output, WriteError, printable_json};

const START: &[u8] = b"{\"events\":[\n";

#[derive(Debug, Default)]
pub(super) struct Json {
    has_started: bool,
}

impl Report for Json {
    fn event(&mut self, out: &mut Output, event: &Event) -> Result<(), WriteError> {
        if let Event::Batch(batch) = event {
            self.separate(out)?;
            return write_batch(out, batch);
        }
        let Some(value) = describe(event) else { return Ok(()) };
        self.separate(out)?;
        out.bytes(printable_json(&value).as_bytes())
    }

    fn end(&mut self, out: &mut Output, totals: &Totals) -> Result<(), WriteError> {
        let Totals { segments, bytes, batches, records, notes, damage } = totals;
        let total = json!({
            "segments": segments, "bytes": bytes, "batches": batches, "records": records,
            "notes": notes, "damage": damage,
        });
        out.bytes(if self.has_started { b"\n" } else { START })?;
        out.bytes(format!("],\"total\":{total}}}\n").as_bytes())
    }
}

impl Json {
    fn separate(&mut self, out: &mut Output) -> Result<(), WriteError> {
        out.bytes(if std::mem::replace(&mut self.has_started, true) { b",\n" } else { START })
    }
}

fn describe(event: &Event) -> Option<Value> {
    Some(match event {
        Event::Segment(it) => json!({
            "type": "segment",
            "path": it.path.to_string_lossy(),
            "topic": it.partition.topic(),
            "partition": it.partition.partition().0,
            "base_offset": it.base_offset.0,
            "bytes": it.len,
        }),
        Event::Finding(it) => json!({
            "type": "finding",
            "severity": if it.severity == Severity::Damage { "damage" } else { "note" },
            "path": it.path.to_string_lossy(),
            "byte": it.byte,
            "offset": it.offset.map(|it| it.0),
            "message": it.message,
        }),
        Event::Summary(it) => json!({
            "type": "summary",
            "batches": it.batches,
            "records": it.records,
            "first_offset": it.first_offset.map(|it| it.0),
            "last_offset": it.last_offset.map(|it| it.0),
            "offset_entries": it.offset_entries,
            "time_entries": it.time_entries,
            "aborted_entries": it.aborted_entries,
        }),
        _ => return None,
    })
}

fn write_batch(out: &mut Output, batch: &Batch) -> Result<(), WriteError> {
    let (millis, clock) = match batch.max_timestamp {
        Timestamp::None => (None, "none"),
        Timestamp::Create(millis) => (Some(millis), "create"),
        Timestamp::Append(millis) => (Some(millis), "append"),
    };
    number(out, br#"{"type":"batch","byte":"#, Some(batch.byte))?;
    number(out, br#","bytes":"#, Some(batch.len))?;
    number(out, br#","first_offset":"#, batch.base_offset.map(|it| it.0))?;
    number(out, br#","last_offset":"#, Some(batch.last_offset.0))?;
    number(out, br#","records":"#, batch.is_sound.then_some(batch.records))?;
    number(out, br#","magic":"#, Some(batch.magic as u8))?;
    word(out, br#","codec":"#, batch.codec.map(codec_name))?;
    number(out, br#","max_timestamp":"#, millis)?;
    word(out, br#","timestamp_type":"#, Some(clock))?;
    number(out, br#","leader_epoch":"#, batch.leader_epoch.map(|it| it.0))?;
    number(out, br#","producer_id":"#, batch.producer.map(|it| it.id.0))?;
    number(out, br#","producer_epoch":"#, batch.producer.map(|it| it.epoch))?;
    let sequence = batch.producer.map(|it| it.base_sequence).filter(|it| *it >= 0);
    number(out, br#","base_sequence":"#, sequence)?;
    word(out, br#","marker":"#, batch.is_control.then(|| marker_name(batch.control_type)))?;
    flag(out, br#","transactional":"#, batch.is_transactional)?;
    flag(out, br#","sound":"#, batch.is_sound)?;
    out.bytes(b"}")
}

fn number(out: &mut Output, name: &[u8], it: Option<impl itoa::Integer>) -> Result<(), WriteError> {
    out.bytes(name)?;
    match it {
        Some(number) => out.decimal(number),
        None => out.bytes(b"null"),
    }
}

/// The word needs no escapes.
fn word(out: &mut Output, name: &[u8], word: Option<&'static str>) -> Result<(), WriteError> {
    out.bytes(name)?;
    let Some(word) = word else { return out.bytes(b"null") };
    ["\"", word, "\""].iter().try_for_each(|part| out.bytes(part.as_bytes()))
}

fn flag(out: &mut Output, name: &[u8], flag: bool) -> Result<(), WriteError> {
    out.bytes(name)?;
    out.bytes(if flag { b"true" } else { b"false" })
}
