//! Checking one segment's batches.

use std::ops::Range;

use klamm_records::{Inflater, RawBatch};
use klamm_wire::Offset;

use super::indexes::Indexes;
use super::window::{Trouble, Window};
use super::{Batch, Event, Finding, Partition, Segment, Severity, Summary, Tools};
use crate::disk::{LogFile, SegmentFile};
use crate::frame::Flaw;
use crate::walk::Order;

#[derive(Debug)]
pub(super) struct Log {
    file: SegmentFile,
    window: Window,
    order: Order,
    /// `None` once the log is damaged, since it then bears nothing out.
    indexes: Option<Indexes>,
    summary: Summary,
    /// The offsets missing before it. Its own batches may yet show that compaction took them.
    hole: Option<Range<Offset>>,
}

impl Log {
    pub(super) fn open(
        file: SegmentFile,
        partition: &mut Partition,
        tools: &mut Tools,
    ) -> Option<Self> {
        let (base, events) = (file.base, &mut tools.events);
        let hole = partition.end.take().filter(|end| *end < base).map(|end| end..base);
        let log = match LogFile::open(&file.path) {
            Ok(log) => log,
            Err(error) => {
                // A live broker deletes segments.
                let gone = error.kind() == std::io::ErrorKind::NotFound && !file.path.is_symlink();
                let severity = if gone { Severity::Note } else { Severity::Damage };
                events.push_back(Finding::event(severity, &file.path, 0, Some(base), error));
                return None;
            }
        };
        let (partition, path) = (partition.name.clone(), file.path.clone());
        events.push_back(Event::Segment(Segment {
            partition,
            path,
            base_offset: base,
            len: log.len(),
        }));
        let (ceiling, indexes) = (file.ceiling, Some(Indexes::open(&file, events)));
        // Every batch's CRC is checked here anyway.
        let order = Order {
            floor: base,
            ceiling,
            last_ceiling: None,
            check_crcs: false,
            check_markers: false,
            compacted: false,
        };
        Some(Self {
            file,
            window: Window::new(log),
            order,
            indexes,
            summary: Summary::default(),
            hole,
        })
    }

    /// Checks the next batch, and says whether there was one.
    pub(super) fn advance(&mut self, partition: &mut Partition, tools: &mut Tools) -> bool {
        let byte = self.window.byte();
        let (entry, after) = match self.window.next(&mut tools.buffer, tools.max_batch_bytes) {
            Ok(Some(next)) => next,
            end => {
                let trouble = end.err();
                self.finish(trouble, partition, tools);
                return false;
            }
        };
        let (floor, following) = (self.order.floor, Order::following(after));
        let checked = RawBatch::parse(entry).map_err(Flaw::from).and_then(|raw| {
            let raw = raw.ok_or(Flaw::Torn(entry.len() as u64))?;
            let mut batch = describe(byte, &raw);
            let checked = self.check(&raw, &mut batch, following, &mut tools.inflater);
            tools.events.push_back(Event::Batch(batch));
            checked.map(|()| batch)
        });
        self.summary.batches += 1;
        match checked {
            Ok(batch) => {
                self.summary.records += if batch.is_control { 0 } else { batch.records as u64 };
                self.summary.first_offset = self.summary.first_offset.or(batch.base_offset);
                self.summary.last_offset = Some(batch.last_offset);
                if let Some(indexes) = &mut self.indexes {
                    indexes.check(
                        &batch,
                        &mut partition.open,
                        &mut self.summary,
                        &mut tools.events,
                    );
                }
            }
            Err(flaw) => {
                tools.events.push_back(Finding::damage(&self.file.path, byte, Some(floor), flaw));
                self.indexes = None;
                partition.open.clear();
            }
        }
        true
    }

    fn check(
        &mut self,
        raw: &RawBatch<'_>,
        batch: &mut Batch,
        following: Option<Offset>,
        inflater: &mut Inflater,
    ) -> Result<(), Flaw> {
        let verified = raw.verify()?;
        let (mut count, mut first, mut last) = (0, None, None);
        verified.records(inflater)?.visit(|record| {
            count += 1;
            last = Some(record.offset());
            first = first.or(last);
        })?;
        batch.control_type = verified.control_type()?;
        batch.base_offset = batch.base_offset.or(first);
        let floor = self.order.floor;
        let runs_into_next =
            batch.base_offset > Some(floor) && following.is_some_and(|it| it <= raw.last_offset());
        if batch.base_offset < Some(floor) || last > Some(raw.last_offset()) || runs_into_next {
            return Err(Flaw::OutOfOrder(batch.base_offset.unwrap_or(floor)));
        }
        self.order.accept(raw, following, floor)?;
        // The holes in a wrapper show only once it is inflated.
        let span = raw.next_offset().0 - floor.0;
        self.order.compacted |= (count as i64) < span;
        (batch.records, batch.is_sound) = (count, true);
        Ok(())
    }

    fn finish(&mut self, trouble: Option<Trouble>, partition: &mut Partition, tools: &mut Tools) {
        let (path, events, end) = (&self.file.path, &mut tools.events, self.order.floor);
        // Indexes are dropped at the first damage, after which the holes are not the cleaner's.
        partition.compacted |= self.order.compacted && self.indexes.is_some();
        partition.end = Some(end).filter(|_| trouble.is_none() && self.indexes.is_some());
        let mut severity = Severity::Note;
        if let Some(trouble) = trouble {
            let unwritten = matches!(&trouble, Trouble::Flaw(flaw) if flaw.may_be_unwritten());
            let counted = partition.high_watermark.is_some_and(|limit| limit > end);
            let zeros = matches!(trouble, Trouble::Flaw(Flaw::Zeros));
            let harmless =
                (self.file.active && !counted) || (zeros && self.file.ceiling == Some(end));
            severity = if unwritten && harmless { Severity::Note } else { Severity::Damage };
            events.push_back(Finding::event(
                severity,
                path,
                self.window.byte(),
                Some(end),
                trouble,
            ));
        }
        if let Some(indexes) = self.indexes.take().filter(|_| severity == Severity::Note) {
            // A live broker has indexed what it appended since the log was opened.
            let has_grown = path.metadata().is_ok_and(|now| now.len() > self.window.len());
            if !has_grown {
                indexes.finish(self.file.ceiling.is_some(), events);
            }
        }
        if let Some(Range { start, end }) = self.hole.take()
            && !partition.compacted
            && partition.cleaned_to.is_none_or(|cleaned| cleaned < end)
        {
            let last = end.0 - 1;
            let message = format_args!(
                "offsets {start} to {last} are missing before it, and nothing shows compaction"
            );
            events.push_back(Finding::damage(path, 0, Some(start), message));
        }
        events.push_back(Event::Summary(self.summary));
    }
}

fn describe(byte: u64, raw: &RawBatch<'_>) -> Batch {
    Batch {
        byte,
        len: raw.as_bytes().len(),
        base_offset: raw.base_offset(),
        last_offset: raw.last_offset(),
        records: 0,
        magic: raw.magic(),
        codec: raw.trust().ok().map(|batch| batch.codec()),
        max_timestamp: raw.max_timestamp(),
        leader_epoch: raw.leader_epoch(),
        producer: raw.producer(),
        is_transactional: raw.is_transactional(),
        is_control: raw.is_control(),
        control_type: None,
        is_sound: false,
    }
}
