//! Checking a segment's indexes against its batches as they go by.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use klamm_records::{ControlType, Magic};
use klamm_wire::{Offset, ProducerId};

use super::{Batch, Event, Finding, Severity, Summary};
use crate::disk::SegmentFile;
use crate::index::{Aborted, Entry, OffsetEntry, TimeEntry};

type Events = VecDeque<Event>;

#[derive(Debug)]
pub(super) struct Indexes {
    offsets: Entries<OffsetEntry>,
    /// Whether the batch that the next offset entry points to has been seen.
    in_append: bool,
    times: Entries<TimeEntry>,
    latest: Option<i64>,
    aborted: Entries<Aborted>,
}

/// One index, of which only the first fault is reported.
#[derive(Debug)]
struct Entries<E> {
    path: PathBuf,
    base: Offset,
    /// `None` at its end, or after a fault.
    file: Option<BufReader<File>>,
    /// The entry to bear out next, and its byte.
    next: Option<E>,
    byte: u64,
    last: Option<E>,
    /// Whether it has been read without fault, and is not filled up with zeros as an active one is.
    is_final: bool,
}

impl Indexes {
    pub(super) fn open(segment: &SegmentFile, events: &mut Events) -> Self {
        Self {
            offsets: Entries::open(segment, "index", events),
            in_append: false,
            times: Entries::open(segment, "timeindex", events),
            latest: None,
            aborted: Entries::open(segment, "txnindex", events),
        }
    }

    /// `open` has the first offset of each producer's open transaction.
    pub(super) fn check(
        &mut self,
        batch: &Batch,
        open: &mut HashMap<ProducerId, Offset>,
        summary: &mut Summary,
        events: &mut Events,
    ) {
        summary.offset_entries += u64::from(self.check_offset(batch, events));
        summary.time_entries += self.check_time(batch, events);
        summary.aborted_entries += u64::from(self.check_aborted(batch, open, events));
    }

    /// Reports the entries that no batch accounts for.
    pub(super) fn finish(mut self, is_closed: bool, events: &mut Events) {
        let past = "the entry lies past the end of the log";
        if let Some(entry) = self.offsets.next {
            self.offsets.fail(entry.offset, past, events);
        }
        if let Some(entry) = self.aborted.next {
            self.aborted.fail(entry.marker, past, events);
        }
        match (self.times.next, self.times.last, self.latest) {
            (Some(entry), _, Some(_)) => self.times.fail(entry.offset, past, events),
            (None, Some(last), Some(latest))
                if is_closed && self.times.is_final && last.millis < latest =>
            {
                let message =
                    format_args!("it ends at time {}, but the log reaches {latest}", last.millis);
                self.times.fail(last.offset, message, events);
            }
            _ => {}
        }
    }

    fn check_offset(&mut self, batch: &Batch, events: &mut Events) -> bool {
        let end = batch.byte + batch.len as u64;
        let Some(entry) = self.offsets.next.filter(|entry| entry.byte < end) else { return false };
        // A follower appends several batches at once, and indexes the last offset of them all.
        self.in_append |= entry.byte == batch.byte;
        if self.in_append && entry.offset > batch.last_offset {
            return false;
        }
        let ends = [batch.base_offset, Some(batch.last_offset)];
        let inside = batch.magic != Magic::V2 && Some(entry.offset) >= batch.base_offset;
        let fits = ends.contains(&Some(entry.offset)) || inside;
        match std::mem::take(&mut self.in_append) {
            true if fits => {
                self.offsets.advance(events);
                return true;
            }
            true => {
                let message =
                    format_args!("the batches from byte {} do not end with it", entry.byte);
                self.offsets.fail(entry.offset, message, events);
            }
            false => {
                let message = format_args!("no batch starts at byte {}", entry.byte);
                self.offsets.fail(entry.offset, message, events);
            }
        }
        false
    }

    fn check_time(&mut self, batch: &Batch, events: &mut Events) -> u64 {
        self.latest = self.latest.max(batch.max_timestamp.millis());
        let mut count = 0;
        while let Some(entry) = self.times.next.filter(|entry| entry.offset <= batch.last_offset) {
            // For magic 0, which has no times, the index means nothing.
            if let Some(latest) = self.latest.filter(|latest| *latest != entry.millis) {
                let message =
                    format_args!("it has time {}, but the log has {latest}", entry.millis);
                self.times.fail(entry.offset, message, events);
                break;
            }
            self.times.advance(events);
            count += 1;
        }
        count
    }

    fn check_aborted(
        &mut self,
        batch: &Batch,
        open: &mut HashMap<ProducerId, Offset>,
        events: &mut Events,
    ) -> bool {
        let producer = batch.producer.filter(|_| batch.is_transactional).map(|it| it.id);
        let mut first = None;
        match (producer, batch.control_type) {
            (Some(producer), Some(ControlType::ABORT | ControlType::COMMIT)) => {
                first = open.remove(&producer)
            }
            (Some(producer), _) if !batch.is_control && batch.records > 0 => {
                open.entry(producer).or_insert(batch.base_offset.unwrap_or_default());
            }
            _ => {}
        }
        let (offset, aborts) = (batch.last_offset, batch.control_type == Some(ControlType::ABORT));
        let Some(entry) = self.aborted.next.filter(|entry| entry.marker <= offset) else {
            if aborts && first.is_some() && self.aborted.is_final {
                self.aborted.fail(offset, "it lacks the transaction that is aborted here", events);
            }
            return false;
        };
        if !aborts || entry.marker != offset || Some(entry.producer) != producer {
            let message =
                format_args!("the log has no abort marker of producer {} here", entry.producer);
            self.aborted.fail(entry.marker, message, events);
            return false;
        }
        if let Some(first) = first.filter(|first| *first < entry.first) {
            let message = format_args!("the transaction starts at {first}, not at {}", entry.first);
            self.aborted.fail(offset, message, events);
            return false;
        }
        self.aborted.advance(events);
        true
    }
}

impl<E: Entry> Entries<E> {
    fn open(segment: &SegmentFile, extension: &str, events: &mut Events) -> Self {
        let (path, base) = (segment.sibling(extension), segment.base);
        let mut entries =
            Self { path, base, file: None, next: None, byte: 0, last: None, is_final: true };
        match File::open(&entries.path) {
            Ok(file) => {
                entries.file = Some(BufReader::new(file));
                entries.advance(events);
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                entries.fail(base, error, events)
            }
            // Only a segment with an abort marker has one. A log that was copied alone has no index.
            Err(_) if extension == "txnindex" => {
                entries.is_final = segment.sibling("index").exists()
            }
            Err(_) => {
                let message = "it is missing, so a seek has to scan the log";
                events.push_back(Finding::event(
                    Severity::Note,
                    &entries.path,
                    0,
                    Some(base),
                    message,
                ));
            }
        }
        entries
    }

    fn advance(&mut self, events: &mut Events) {
        if let Some(done) = self.next.take() {
            (self.last, self.byte) = (Some(done), self.byte + E::LEN as u64);
        }
        let Some(file) = &mut self.file else { return };
        let mut bytes = [0; Aborted::LEN];
        let (bytes, mut len) = (&mut bytes[..E::LEN], 0);
        while len < E::LEN {
            match file.read(&mut bytes[len..]) {
                Ok(0) => break,
                Ok(read) => len += read,
                Err(error) => return self.fail(self.base, error, events),
            }
        }
        let entry = E::parse(bytes, self.base);
        match entry {
            _ if len == 0 => self.file = None,
            _ if len < E::LEN => self.fail(self.base, "it ends inside an entry", events),
            Some(entry) if self.last.is_none_or(|last| entry.follows(&last)) => {
                self.next = Some(entry)
            }
            Some(_) => self.fail(self.base, "the entry does not rise above the one before", events),
            None if bytes.iter().any(|byte| *byte != 0) => {
                self.fail(self.base, "it is no entry", events)
            }
            // A time index may start with time 0 at the base offset.
            None if self.byte == 0 && E::LEN == TimeEntry::LEN => {
                self.byte += E::LEN as u64;
                self.advance(events);
            }
            None => (self.file, self.is_final) = (None, false),
        }
    }

    fn fail(&mut self, offset: Offset, message: impl fmt::Display, events: &mut Events) {
        events.push_back(Finding::damage(&self.path, self.byte, Some(offset), message));
        (self.file, self.next, self.is_final) = (None, None, false);
    }
}
