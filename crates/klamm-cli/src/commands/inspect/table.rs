//! An inspection for people. Rows are printed as they come, so the widths are set beforehand.

use std::io::Write;

use jiff::Timestamp as Time;
use klamm::inspect::{Batch, Event, Segment, Severity, Summary, Timestamp};

use super::totals::{Totals, counted};
use super::{Report, codec_name, marker_name};
use crate::output::{Output, Tone, WriteError};

/// Each column's name and least width. `KIND` follows them.
const COLUMNS: [(&str, usize); 11] = [
    ("BYTE", 4),
    ("SIZE", 4),
    ("FIRST", 10),
    ("LAST", 10),
    ("RECORDS", 7),
    ("MAGIC", 5),
    ("CODEC", 6),
    ("LATEST TIME", 24),
    ("EPOCH", 5),
    ("PRODUCER", 10),
    ("SEQUENCE", 10),
];

#[derive(Debug, Default)]
pub(super) struct Table {
    widths: [usize; COLUMNS.len()],
    has_heading: bool,
    row: Vec<u8>,
    column: usize,
}

impl Report for Table {
    fn event(&mut self, out: &mut Output, event: &Event) -> Result<(), WriteError> {
        match event {
            Event::Segment(segment) => {
                self.fit(segment);
                let size = counted(segment.len, "byte", "bytes");
                line(out, Tone::Heading, &format!("{}: {size}", segment.path.display()))
            }
            Event::Batch(batch) => {
                if !std::mem::replace(&mut self.has_heading, true) {
                    COLUMNS.iter().for_each(|(name, _)| self.text(name));
                    let names = format!("{}KIND", String::from_utf8_lossy(&self.row));
                    self.clear_row();
                    line(out, Tone::Heading, &names)?;
                }
                self.batch(out, batch)
            }
            Event::Finding(finding) => match finding.severity {
                Severity::Damage => line(out, Tone::Bad, &format!("damage: {finding}")),
                _ => line(out, Tone::Warning, &format!("note: {finding}")),
            },
            Event::Summary(summary) => {
                line(out, Tone::Plain, &in_words(summary))?;
                out.bytes(b"\n")
            }
            _ => Ok(()),
        }
    }

    fn end(&mut self, out: &mut Output, totals: &Totals) -> Result<(), WriteError> {
        let sums = [
            counted(totals.segments, "segment", "segments"),
            counted(totals.bytes, "byte", "bytes"),
            counted(totals.batches, "batch", "batches"),
            counted(totals.records, "record", "records"),
        ];
        out.bytes(format!("total: {}; ", sums.join(", ")).as_bytes())?;
        match totals.damage {
            0 => line(out, Tone::Good, "no damage"),
            _ => line(out, Tone::Bad, "DAMAGED"),
        }
    }
}

impl Table {
    fn fit(&mut self, segment: &Segment) {
        // A segment's offsets fit its index, which counts from the base in 32 bits.
        let highest = segment.base_offset.0.saturating_add(i32::MAX.into()).unsigned_abs();
        self.widths = COLUMNS.map(|(_, width)| width);
        for (width, most) in
            self.widths.iter_mut().zip([segment.len, segment.len, highest, highest])
        {
            *width = itoa::Buffer::new().format(most).len().max(*width);
        }
        self.has_heading = false;
    }

    fn batch(&mut self, out: &mut Output, batch: &Batch) -> Result<(), WriteError> {
        self.number(Some(batch.byte));
        self.number(Some(batch.len));
        self.number(batch.base_offset.map(|it| it.0));
        self.number(Some(batch.last_offset.0));
        self.number(batch.is_sound.then_some(batch.records));
        self.number(Some(batch.magic as u8));
        self.text(batch.codec.map_or("-", codec_name));
        self.time(batch.max_timestamp);
        self.number(batch.leader_epoch.map(|it| it.0));
        self.number(batch.producer.map(|it| it.id.0));
        self.number(batch.producer.map(|it| it.base_sequence).filter(|it| *it >= 0));
        let kind = match batch {
            Batch { is_sound: false, .. } => "DAMAGED",
            Batch { is_control: true, .. } => marker_name(batch.control_type),
            Batch { is_transactional: true, .. } => "transactional",
            _ => "data",
        };
        self.end_row(out, kind)
    }

    fn time(&mut self, timestamp: Timestamp) {
        let (Timestamp::Create(millis @ 0..) | Timestamp::Append(millis @ 0..)) = timestamp else {
            return self.text("-");
        };
        let Ok(time) = Time::from_millisecond(millis) else { return self.number(Some(millis)) };
        // From 1970 to 9999, that is always the column's width.
        _ = write!(self.row, "{time:.3}  ");
        self.column += 1;
    }

    fn number(&mut self, number: Option<impl itoa::Integer>) {
        let mut digits = itoa::Buffer::new();
        self.text(number.map_or("-", |number| digits.format(number)));
    }

    fn text(&mut self, text: &str) {
        let padding = self.widths[self.column].saturating_sub(text.len());
        self.row.resize(self.row.len() + padding, b' ');
        self.row.extend_from_slice(text.as_bytes());
        self.row.extend_from_slice(b"  ");
        self.column += 1;
    }

    fn end_row(&mut self, out: &mut Output, kind: &str) -> Result<(), WriteError> {
        self.row.extend_from_slice(kind.as_bytes());
        self.row.push(b'\n');
        let written = out.bytes(&self.row);
        self.clear_row();
        written
    }

    fn clear_row(&mut self) {
        self.row.clear();
        self.column = 0;
    }
}

fn in_words(summary: &Summary) -> String {
    let Summary { offset_entries, time_entries, aborted_entries, .. } = summary;
    let range = summary.first_offset.zip(summary.last_offset);
    format!(
        "{}, {}{}; index entries verified: \
         {offset_entries} offset, {time_entries} time, {aborted_entries} aborted",
        counted(summary.batches, "batch", "batches"),
        counted(summary.records, "record", "records"),
        range.map_or(String::new(), |(first, last)| format!(", offsets {first} to {last}")),
    )
}

fn line(out: &mut Output, tone: Tone, text: &str) -> Result<(), WriteError> {
    out.bytes(tone.paint(text).as_bytes())?;
    out.bytes(b"\n")
}
