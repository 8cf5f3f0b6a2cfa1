//! Judging each thing that a reader gets.

use std::time::Duration;

use klamm_fetch::{
    Chunk, Error, ErrorCode, ErrorKind, Event, ResetCause, ResetPolicy, Start, Stop,
};

use super::Oracle;
use super::cursor::{Cursor, places};
use crate::fetch::cluster::{Cluster, Flaw, Partition, Slot};
use crate::journal::{Journal, note};

impl Oracle {
    /// `stream` is the reader's partition, unless it is the client's own.
    pub(in crate::fetch) fn check(
        &mut self,
        event: &Result<Event, Error>,
        stream: Option<Slot>,
        cluster: &Cluster,
        journal: &mut Journal,
    ) {
        note!(journal, kind(event), "{event:?}");
        self.see_activity();
        let name = match event {
            Ok(Event::Chunk(chunk)) => {
                self.last_chunk_at = journal.now;
                self.check_offsets_rise(chunk);
                chunk.topic_partition()
            }
            _ if self.lenient => return,
            Ok(
                Event::EndOfPartition { partition, .. }
                | Event::Finished { partition, .. }
                | Event::Reset { partition, .. },
            ) => partition,
            Ok(_) => return,
            Err(error) => match error.partition() {
                Some(partition) => partition,
                None => return self.check_failure(error, journal),
            },
        };
        let slot = cluster.slot(name.topic(), name.partition());
        let Some(slot) = slot.filter(|_| !self.lenient) else { return };
        let cursor = self.cursors.get_mut(&slot).expect("it is not assigned");
        assert!(!cursor.paused && !cursor.finished, "{cursor:?} got {event:?}");
        assert_eq!(stream, cursor.has_stream.then_some(slot), "the wrong reader got it");
        let mut judge = Judge {
            cursor,
            partition: &cluster.partitions[slot],
            recreated: cluster.topics[cluster.partitions[slot].topic].deletions > 0,
            committed: self.setup.reads_committed(),
            policy: self.setup.fetch.reset_policy,
        };
        match *event {
            Ok(Event::Chunk(ref chunk)) => {
                judge.cursor.deliver(chunk, judge.partition, judge.committed)
            }
            Ok(Event::EndOfPartition { offset, .. }) => judge.end(offset.0),
            Ok(Event::Finished { offset, .. }) => judge.finish(offset.0),
            Ok(Event::Reset { from, to, cause, .. }) => judge.reset(from.0, to.0, cause),
            Ok(_) => {}
            Err(ref error) => judge.error(error),
        }
    }

    fn check_offsets_rise(&mut self, chunk: &Chunk) {
        let offsets = chunk.position().offsets();
        let reached = self.reached.entry(chunk.position().generation()).or_insert(offsets.start);
        for record in chunk {
            assert!(record.offset() >= *reached, "offset {} after {reached}", record.offset());
            *reached = record.offset().next();
        }
        assert!(offsets.end >= *reached, "{chunk:?} ends before its records do");
        *reached = offsets.end;
    }

    fn check_failure(&self, error: &Error, journal: &Journal) {
        let due = match error.kind() {
            ErrorKind::Authentication => journal.counts.contains_key("refusal"),
            ErrorKind::MemoryHeld => {
                journal.counts.contains_key("chunks kept")
                    && journal.now >= self.last_chunk_at + Duration::from_secs(29)
            }
            _ => false,
        };
        assert!(due, "nothing called for {error:?}");
    }
}

/// One partition, while an event of its own is judged.
struct Judge<'a> {
    cursor: &'a mut Cursor,
    partition: &'a Partition,
    /// Whether its topic was ever deleted. Lookups go by name, so they may then meet the wrong log.
    recreated: bool,
    committed: bool,
    policy: ResetPolicy,
}

impl Judge<'_> {
    fn pass(&mut self, offset: i64) {
        self.cursor.pass(offset, self.partition, self.committed);
    }

    fn was_an_end(&self, offset: i64) -> bool {
        self.partition.told.ends.contains(&offset)
    }

    fn end(&mut self, offset: i64) {
        self.pass(offset);
        assert!(self.was_an_end(offset), "{offset} was never the end");
        assert_ne!(self.cursor.announced_end.replace(offset), Some(offset), "it was told before");
    }

    fn finish(&mut self, offset: i64) {
        self.pass(offset);
        let due = match self.cursor.stops(self.partition) {
            Some(stops) => stops.iter().any(|stop| offset >= *stop),
            None => self.cursor.stop == Stop::CaughtUp && self.was_an_end(offset),
        };
        assert!(due, "{:?} finished too soon", self.cursor);
        self.cursor.finished = true;
    }

    fn reset(&mut self, from: i64, to: i64, cause: ResetCause) {
        self.lose(from, cause);
        let answers = &self.partition.told.lookups[self.cursor.start_set_at..];
        let leads_there = |start| places(start, answers).contains(&to);
        let by_policy = match self.policy {
            ResetPolicy::Latest => leads_there(Start::End),
            ResetPolicy::ByDuration(_) => {
                answers.iter().any(|(time, _)| *time >= 0 && leads_there(Start::Timestamp(*time)))
            }
            _ => false,
        };
        // A start at the beginning follows the beginning, whatever the policy.
        let looked_up = by_policy || leads_there(Start::Beginning);
        if cause == ResetCause::Truncated && !self.recreated && !self.partition.told.unfenced {
            // It must go back far enough, and no record that it will read again may have survived.
            let lost = self.cursor.unread(to);
            let mut logs = self.cursor.logs(self.partition);
            let exact = logs.any(|log| lost.as_ref().is_none_or(|lost| !log.holds(lost)));
            assert!(to < from && exact, "the logs do not part at {to}");
        } else {
            assert!(looked_up || cause == ResetCause::Truncated, "{to} is not among {answers:?}");
            self.cursor.unread(i64::MIN);
        }
        self.cursor.jump(to);
    }

    /// The position must really be gone.
    fn lose(&mut self, position: i64, cause: ResetCause) {
        self.pass(position);
        let due = match cause {
            ResetCause::OutOfRange => self.partition.told.out_of_range.contains(&position),
            ResetCause::Truncated => self.partition.logs.len() > 1,
            _ => self.recreated,
        };
        assert!(due, "{position} was not lost for {cause:?}");
    }

    fn error(&mut self, error: &Error) {
        let position = error.offset().map(|offset| offset.0);
        match error.kind() {
            ErrorKind::Refused(ErrorCode::TOPIC_AUTHORIZATION_FAILED | ErrorCode(999)) => {}
            ErrorKind::PositionLost(cause) => {
                assert_eq!(self.policy, ResetPolicy::Fail);
                self.lose(position.unwrap(), cause);
            }
            kind @ (ErrorKind::BadData | ErrorKind::TooLarge) => {
                self.pass(position.unwrap());
                let logs = self.cursor.logs(self.partition);
                let mut flaws = logs.filter_map(|log| log.from(self.cursor.position).first()?.flaw);
                let too_large = |flaw| matches!(flaw, Flaw::Huge | Flaw::InflatesTooFar);
                let due = flaws.any(|flaw| too_large(flaw) == (kind == ErrorKind::TooLarge));
                assert!(due, "nothing there calls for {error:?}");
            }
            _ => panic!("nothing called for {error:?}"),
        }
    }
}

fn kind(event: &Result<Event, Error>) -> &'static str {
    match event {
        Ok(Event::Chunk(_)) => "chunk",
        Ok(Event::EndOfPartition { .. }) => "end of partition",
        Ok(Event::Finished { .. }) => "finished",
        Ok(Event::Reset { cause: ResetCause::OutOfRange, .. }) => "reset out of range",
        Ok(Event::Reset { cause: ResetCause::Truncated, .. }) => "reset on truncation",
        Ok(Event::Reset { .. }) => "reset on recreation",
        Ok(_) => "partition added",
        Err(error) => match error.kind() {
            ErrorKind::BadData => "bad data",
            ErrorKind::TooLarge => "too large",
            ErrorKind::PositionLost(_) => "position lost",
            ErrorKind::MemoryHeld => "memory held",
            ErrorKind::Refused(_) => "partition refused",
            _ => "client failed",
        },
    }
}
