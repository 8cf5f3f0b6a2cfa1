//! `-J`: kcat's JSON envelope.

use std::io::Write;

use klamm::{BrokerId, Chunk, Headers, Offset, Record, Timestamp, TopicPartition};

use super::json_string::{PIECE, Speller, room_for};
use super::room::Room;
use super::template::up_to_nul;
use super::{Output, Template, WriteError, embed};

const KEY: &[u8] = br#","key":"#;
const PAYLOAD: &[u8] = br#","payload":"#;
/// More than an envelope takes for all but its head, its headers and the text of its strings.
const FRAME: usize = 256;
const IN_MEMORY: &str = "a vector takes every write";

#[derive(Debug)]
pub(crate) struct Envelope {
    delimiter: Template,
    embeds_json: bool,
    speller: Speller,
    broker: BrokerId,
    /// The start of the envelope, up to the offset `head_of`, whose digits begin at `digits_at`.
    head: Vec<u8>,
    head_of: Option<Offset>,
    digits_at: usize,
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
            head_of: None,
            digits_at: 0,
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
        (self.head_of, self.digits_at) = (None, self.head.len());
    }

    #[inline]
    pub(super) fn write(
        &mut self,
        out: &mut Output,
        partition: &TopicPartition,
        record: Record<'_>,
    ) -> Result<(), WriteError> {
        self.prepare_head(record.offset());
        if self.middle_of != Some(record.timestamp()) {
            self.prepare_middle(record.timestamp());
        }
        let len = record.key().map_or(0, <[u8]>::len) + record.value().map_or(0, <[u8]>::len);
        let is_plain = len <= PIECE && record.headers().is_empty() && !self.embeds_json;
        if is_plain && self.head.len() <= PIECE && !out.is_terminal() {
            out.fill(PIECE + FRAME + room_for(len), |room| self.put(Room::new(room), &record))?;
        } else {
            self.write_in_parts(out, &record)?;
        }
        if !self.has_warned && !is_text(&record) {
            self.warn(partition, &record);
        }
        self.delimiter.write(out, partition, record)
    }

    /// The common case, which asks for room only once.
    #[inline(always)]
    fn put(&self, mut room: Room<'_>, record: &Record<'_>) -> usize {
        room.put(&self.head);
        room.put(&self.middle);
        room.put(KEY);
        self.speller.put(&mut room, record.key());
        room.put(PAYLOAD);
        self.speller.put(&mut room, record.value());
        room.put(b"}");
        room.used()
    }

    #[inline(never)]
    fn write_in_parts(&self, out: &mut Output, record: &Record<'_>) -> Result<(), WriteError> {
        out.untrusted_json(&self.head)?;
        out.bytes(&self.middle)?;
        if !record.headers().is_empty() {
            self.write_headers(out, record.headers())?;
        }
        out.bytes(KEY)?;
        self.speller.write(out, record.key())?;
        out.bytes(PAYLOAD)?;
        match record.value() {
            Some(value) if self.embeds_json && embed::fits(value) => embed::write(out, value)?,
            value => self.speller.write(out, value)?,
        }
        out.bytes(b"}")
    }

    #[inline]
    fn prepare_head(&mut self, offset: Offset) {
        let is_next =
            self.head_of.replace(offset).is_some_and(|it| it.0 >= 0 && offset.0 - 1 == it.0);
        match self.head.last_mut() {
            Some(digit @ ..b'9') if is_next => *digit += 1,
            _ => {
                self.head.truncate(self.digits_at);
                self.head.extend(itoa::Buffer::new().format(offset.0).as_bytes());
            }
        }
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
        |it: Option<&[u8]>| it.is_none_or(|it| is_ascii(it) || str::from_utf8(it).is_ok());
    is_text(record.key())
        && is_text(record.value())
        && record.headers().all(|it| is_text(Some(it.name())) && is_text(it.value()))
}

/// The standard one goes byte by byte through the last 31, which costs as much as all the rest.
#[inline]
fn is_ascii(bytes: &[u8]) -> bool {
    let Some(last) = bytes.last_chunk() else { return bytes.is_ascii() };
    let words = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
    words.fold(u64::from_ne_bytes(*last), |all, word| all | word) & 0x8080_8080_8080_8080 == 0
}
