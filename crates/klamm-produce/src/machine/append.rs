//! Taking a record into a batch.

use std::time::{Duration, Instant};

use klamm_pool::Buffer;
use klamm_records::{Draft, EncodeError, NewRecord};

use super::batch::{Batch, Stage};
use super::topic::{Key, Sticky};
use super::{Life, Machine, Round, because_of};
use crate::{Delivery, Error, ErrorCode, ErrorKind, ProducerRecord};

/// A batch that outgrows its buffer moves to one this many times the size.
const GROWTH: usize = 4;

/// Where a caller stands in its wait.
#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    /// What [`Machine::start_waiting`] gave, or `None` before the caller has had to wait.
    pub since: Option<Round>,
    /// False while others are ahead of it in the queue for memory.
    pub may_take_memory: bool,
}

/// Why a record was not taken.
#[derive(Debug)]
pub enum Refusal {
    /// Try again after a change.
    NoMetadata,
    /// Try again after a change.
    NoMemory,
    /// It never will be.
    Failed(Error),
}

impl Machine {
    /// Takes a record, with the timestamp that it has. `now` is called at most once for each batch.
    #[inline]
    pub fn append(
        &mut self,
        record: &ProducerRecord<'_>,
        attempt: Attempt,
        now: impl FnOnce() -> Instant,
    ) -> Result<Delivery, Refusal> {
        match self.append_to_open_batch(record) {
            Some(delivery) => Ok(delivery),
            None => self.append_slowly(record, attempt, now()),
        }
    }

    /// How many partitions a topic has.
    pub fn partition_count(
        &mut self,
        topic: &str,
        attempt: Attempt,
        now: Instant,
    ) -> Result<u32, Refusal> {
        let topic = self.described_topic(topic, None, attempt, now)?;
        Ok(self.topics[topic].count)
    }

    /// How long a caller may wait, and from when on an answer about its topic is new enough to fail it.
    pub fn start_waiting(&self) -> (Duration, Round) {
        (self.plan.settings.max_block, self.round)
    }

    /// The error for a caller whose wait has run out.
    pub fn blocked_too_long(&mut self, topic: &str, lacks_memory: bool) -> Error {
        let problem = self.topics.find(topic).and_then(|at| self.topics[at].problem);
        let (patience, memory) = (self.plan.settings.max_block, self.plan.settings.memory);
        let trouble = because_of(self.last_fault().as_ref());
        let error = match problem {
            _ if lacks_memory => Error::new(
                ErrorKind::BufferFull,
                format_args!(
                    "the buffer of {memory} bytes stayed full for {patience:?}{trouble}; raise \
                     buffer.memory or max.block.ms"
                ),
            ),
            Some((ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, _)) => Error::missing_topic(format_args!(
                "it was not there within {patience:?} (max.block.ms)"
            )),
            Some((code, _)) => Error::new(
                ErrorKind::TimedOut,
                format_args!("it was not ready within {patience:?} ({code}); raise max.block.ms"),
            ),
            None => Error::new(
                ErrorKind::TimedOut,
                format_args!(
                    "no broker described it within {patience:?}{trouble}; raise max.block.ms"
                ),
            ),
        };
        error.about(format_args!("topic {topic}"))
    }

    /// The way of nearly every record. Whatever is out of the ordinary is left to the slow way.
    #[inline]
    fn append_to_open_batch(&mut self, record: &ProducerRecord<'_>) -> Option<Delivery> {
        let Life::Open = self.life else { return None };
        let topic = self.topics.find(record.topic)?;
        let (fixed, limit) = (self.fixed_partition(topic, record), self.plan.settings.batch_bytes);
        let topic = &mut self.topics[topic];
        let sticky = topic.sticky.as_mut().filter(|_| fixed.is_none());
        let partition = fixed.or(sticky.as_ref().map(|sticky| sticky.partition))?;
        let batch =
            topic.partitions[..topic.count as usize].get_mut(partition)?.queue.back_mut()?;
        let (delivery, len) = batch.push(&record.content, limit).ok()??;
        if let Some(sticky) = sticky {
            sticky.bytes += len;
        }
        self.books.sent += 1;
        Some(delivery)
    }

    /// The partition that the record names or that its key hashes to. It may not exist.
    #[inline]
    fn fixed_partition(&self, topic: usize, record: &ProducerRecord<'_>) -> Option<usize> {
        match record.partition {
            Some(partition) => Some(usize::try_from(partition.0).unwrap_or(usize::MAX)),
            None => {
                let hash = self.plan.settings.partitioner.hash(record.key)?;
                Some(hash.checked_rem(self.topics[topic].count)? as usize)
            }
        }
    }

    fn append_slowly(
        &mut self,
        record: &ProducerRecord<'_>,
        attempt: Attempt,
        now: Instant,
    ) -> Result<Delivery, Refusal> {
        let failed =
            |error: Error| Refusal::Failed(error.about(format_args!("topic {}", record.topic)));
        let alone = self.len_alone(&record.content).map_err(failed)?;
        let topic = self.described_topic(record.topic, record.partition, attempt, now)?;
        let fixed = self.fixed_partition(topic, record);
        let partition = fixed.unwrap_or_else(|| self.sticky_partition(topic, &record.content));
        let key = Key { topic, partition };

        let limit = self.plan.settings.batch_bytes;
        match self.len_with(key, &record.content).filter(|len| *len <= limit) {
            Some(len) => self.grow_batch(key, len, attempt)?,
            None => self.start_batch(key, alone, attempt, now)?,
        }
        let batch = self.topics[key].queue.back_mut().expect("it has just been given room");
        let pushed = batch.push(&record.content, limit.max(alone));
        let (delivery, len) = pushed.ok().flatten().expect("the record was measured");
        if batch.len() >= limit {
            self.close_batch(key);
        }
        if let (None, Some(sticky)) = (fixed, &mut self.topics[topic].sticky) {
            sticky.bytes += len;
        }
        self.books.sent += 1;
        Ok(delivery)
    }

    /// The length of a batch of this one record, if that can be sent.
    fn len_alone(&self, record: &NewRecord<'_>) -> Result<usize, Error> {
        let draft = Draft::new(self.plan.options);
        let len = match draft.record_len(record) {
            Ok(len) => draft.header_len() + len,
            Err(EncodeError::TooLong(len)) => len,
            Err(_) => {
                let why = "headers need Kafka 0.11 or later";
                return Err(Error::new(ErrorKind::UnsupportedVersion, why));
            }
        };
        let settings = &self.plan.settings;
        let limits =
            [("max.request.size", settings.max_request_bytes), ("buffer.memory", settings.memory)];
        match limits.into_iter().find(|(_, limit)| len > *limit) {
            Some((name, limit)) => Err(Error::new(
                ErrorKind::TooLarge,
                format_args!(
                    "the record takes {len} bytes, over the limit of {limit}; raise {name}"
                ),
            )),
            None => Ok(len),
        }
    }

    /// The length that the partition's open batch would have with this record.
    fn len_with(&self, key: Key, record: &NewRecord<'_>) -> Option<usize> {
        let batch = self.topics[key].queue.back().filter(|batch| batch.stage == Stage::Open)?;
        Some(batch.len() + batch.draft.record_len(record).ok()?)
    }

    /// Stays until the batch is full, or a batch's worth has left in smaller ones. Moving on with
    /// each batch instead would send the most to the slowest broker, whose batches stay open longest.
    fn sticky_partition(&mut self, topic: usize, record: &NewRecord<'_>) -> usize {
        let limit = self.plan.settings.batch_bytes;
        let present = self.topics[topic].sticky;
        if let Some(Sticky { partition, bytes }) =
            present.filter(|it| it.partition < self.topics[topic].count as usize)
        {
            let key = Key { topic, partition };
            match self.len_with(key, record) {
                Some(len) if len <= limit => return partition,
                Some(_) => self.close_batch(key),
                None if bytes < limit && self.topics[key].leader.is_some() => return partition,
                None => {}
            }
        }
        let partition = self.topics[topic].draw(&mut self.random);
        self.topics[topic].sticky = Some(Sticky { partition, bytes: 0 });
        partition
    }

    fn grow_batch(&mut self, key: Key, len: usize, attempt: Attempt) -> Result<(), Refusal> {
        let old = self.topics[key].queue.back().and_then(|batch| batch.buffer.as_ref());
        let capacity = old.map_or(0, Buffer::capacity);
        if len > capacity {
            let mut new = self.take_buffer(len, GROWTH * capacity, attempt)?;
            if let Some(old) = self.topics[key].queue.back_mut().and_then(|it| it.buffer.as_mut()) {
                new.extend_from_slice(old);
                *old = new;
                self.books.changed = true;
            }
        }
        Ok(())
    }

    fn start_batch(
        &mut self,
        key: Key,
        len: usize,
        attempt: Attempt,
        now: Instant,
    ) -> Result<(), Refusal> {
        self.close_batch(key);
        let usual = self.topics[key.topic].usual_len;
        let buffer = self.take_buffer(len, usual + usual / 4, attempt)?;
        let slot = self.books.slots.take(self.topics[key].id);
        let batch = Batch::new(self.next_batch, Draft::new(self.plan.options), buffer, slot, now);
        self.next_batch.0 += 1;
        self.topics[key].queue.push_back(batch);
        if self.next_expiry.is_none() {
            self.next_expiry = Some(now + self.plan.settings.delivery_timeout);
            self.wake_supervisor();
        }
        self.offer(key, Some(now + self.plan.settings.linger));
        Ok(())
    }

    fn close_batch(&mut self, key: Key) {
        let open = self.topics[key].queue.back_mut().filter(|batch| batch.stage == Stage::Open);
        if let Some(batch) = open {
            batch.stage = Stage::Closed;
            self.topics[key.topic].usual_len = batch.len();
            self.offer(key, None);
        }
    }

    fn take_buffer(
        &mut self,
        needed: usize,
        likely: usize,
        attempt: Attempt,
    ) -> Result<Buffer, Refusal> {
        let len = likely.min(self.plan.settings.batch_bytes).max(needed);
        // The pool would lend a buffer that rounds up past the limit on top of all the others.
        let used = self.budget.stats();
        let has_room = used.overdrawn == 0 && used.in_use + len <= used.limit;
        let may_take = attempt.may_take_memory && has_room;
        let buffer = may_take.then(|| self.buffers.try_get(len)).flatten();
        buffer.ok_or_else(|| {
            // Lingering batches hold the memory that is waited for.
            self.hurry();
            Refusal::NoMemory
        })
    }
}
