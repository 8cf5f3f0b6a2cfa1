//! `-J`: kcat's JSON envelope.

use std::io::Write;

use klamm::{BrokerId, Chunk, Headers, Record, Timestamp, TopicPartition};

use super::json_string::Speller;
use super::template::up_to_nul;
use super::{Output, Template, WriteError, embed};

const IN_MEMORY: &str = "a vector takes every write";

#[derive(Debug)]
pub(crate) struct Envelope {
    delimiter: Template,
    embeds_json: bool,
    speller: Speller,
    broker: BrokerId,
    /// What comes before the offset. It is the same throughout a chunk.
    head: Vec<u8>,
    /// What comes after the offset, for the timestamp `middle_of`. Neighbours often share one.
    middle: Vec<u8>,
    middle_of: Option<Timestamp>,
    has_warned: bool,
}

impl Envelope {
    /// With `embeds_json`, a value that is JSON is printed as such, and not as a string.
    pub(crate) fn new(delimiter: Template, embeds_json: bool) -> Self {
        Self {
            delimiter: delimiter.leading_text(),
            embeds_json,
            speller: Speller::new(),
            broker: BrokerId::NONE,
            head: Vec::new(),
            middle: Vec::new(),
            middle_of: None,
            has_warned: false,
        }
    }

    /// Prepares for the records of a chunk.
    pub(super) fn start(&mut self, chunk: &Chunk) {
        (self.broker, self.middle_of) = (chunk.broker().unwrap_or(BrokerId::NONE), None);
        self.head.clear();
        self.head.extend(br#"{"topic":"#);
        serde_json::to_writer(&mut self.head, chunk.topic()).expect(IN_MEMORY);
        write!(self.head, r#","partition":{},"offset":"#, chunk.partition()).expect(IN_MEMORY);
    }

    #[inline]
    pub(super) fn write(
        &mut self,
        out: &mut Output,
        partition: &TopicPartition,
        record: Record<'_>,
    ) -> Result<(), WriteError> {
        if self.middle_of != Some(record.timestamp()) {
            self.prepare_middle(record.timestamp());
        }
        out.untrusted_json(&self.head)?;
        out.decimal(record.offset().0)?;
        out.bytes(&self.middle)?;
        if !record.headers().is_empty() {
            self.write_headers(out, record.headers())?;
        }
        out.bytes(br#","key":"#)?;
        self.speller.write(out, record.key())?;
        out.bytes(br#","payload":"#)?;
        match record.value() {
            Some(value) if self.embeds_json && embed::fits(value) => embed::write(out, value)?,
            value => self.speller.write(out, value)?,
        }
        out.bytes(b"}")?;
        if !self.has_warned && !is_text(&record) {
            self.warn(partition, &record);
        }
        self.delimiter.write(out, partition, record)
    }

    fn prepare_middle(&mut self, timestamp: Timestamp) {
        let mut digits = itoa::Buffer::new();
        let time = match timestamp {
            Timestamp::None => None,
            Timestamp::Create(millis) => Some((r#","tstype":"create","ts":"#, millis)),
            Timestamp::Append(millis) => Some((r#","tstype":"logappend","ts":"#, millis)),
        };
        self.middle.clear();
        if let Some((names, millis)) = time {
            self.middle.extend(names.as_bytes());
            self.middle.extend(digits.format(millis).as_bytes());
        }
        self.middle.extend(br#","broker":"#);
        self.middle.extend(digits.format(self.broker.0).as_bytes());
        self.middle_of = Some(timestamp);
    }

    /// One flat array of name, value, name, value, whatever kcat's help says.
    fn write_headers(&self, out: &mut Output, headers: Headers<'_>) -> Result<(), WriteError> {
        for (index, header) in headers.enumerate() {
            out.bytes(if index == 0 { br#","headers":["# } else { b"," })?;
            self.speller.write(out, Some(up_to_nul(header.name())))?;
            out.bytes(b",")?;
            self.speller.write(out, header.value())?;
        }
        out.bytes(b"]")
    }

    #[cold]
    fn warn(&mut self, partition: &TopicPartition, record: &Record<'_>) {
        self.has_warned = true;
        tracing::warn!(
            "{partition}, offset {}: the record is not UTF-8, and JSON readers refuse or change \
             such bytes; to keep them, use --jsonl in place of -J",
            record.offset()
        );
    }
}

#[inline]
fn is_text(record: &Record<'_>) -> bool {
    let is_text =
        |it: Option<&[u8]>| it.is_none_or(|it| it.is_ascii() || str::from_utf8(it).is_ok());
    is_text(record.key())
        && is_text(record.value())
        && record.headers().all(|it| is_text(Some(it.name())) && is_text(it.value()))
}
