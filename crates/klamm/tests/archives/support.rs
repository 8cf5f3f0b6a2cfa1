//! One history, of which an archive and a broker each have a part.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use klamm::{
    Archive, Assignment, Backoff, Chunk, Consumer, ConsumerBuilder, Error, IsolationLevel,
    LeaderEpoch, Offset, Start, Stop, TopicPartition,
};
use klamm_records::{BatchBuilder, BatchOptions, Compressor, ControlType, NewRecord};
use klamm_testkit::{ApiKey, Cluster};
use tempfile::TempDir;

pub(crate) const TOPIC: &str = "orders";
/// Only a failing test waits this long.
pub(crate) const GIVE_UP: Duration = Duration::from_secs(60);
pub(crate) const BRIEF: Duration = Duration::from_millis(5);
pub(crate) const EPOCH_MS: i64 = 1_700_000_000_000;

pub(crate) fn part(index: i32) -> TopicPartition {
    TopicPartition::new(TOPIC, index)
}

/// Batches whose values are their offsets, and whose times are as many milliseconds past `EPOCH_MS`.
#[derive(Default, Clone)]
pub(crate) struct History {
    pub(crate) batches: Vec<(Range<i64>, Vec<u8>)>,
    pub(crate) width: usize,
    pub(crate) epoch: i32,
    /// How many offsets the cleaner has removed before the next batch.
    pub(crate) cleaned: i64,
}

impl History {
    /// Batches of ten records.
    pub(crate) fn plain(records: i64) -> Self {
        let mut history = Self::default();
        (0..records / 10).for_each(|_| history.append(10));
        history
    }

    pub(crate) fn end(&self) -> i64 {
        self.batches.last().map_or(0, |(offsets, _)| offsets.end) + self.cleaned
    }

    pub(crate) fn starts(&self) -> impl Iterator<Item = i64> {
        self.batches.iter().map(|(offsets, _)| offsets.start)
    }

    pub(crate) fn append(&mut self, count: i64) {
        self.records(BatchOptions::default(), count);
    }

    pub(crate) fn append_in_transaction(&mut self, producer: i64, count: i64) {
        self.records(transactional(producer), count);
    }

    pub(crate) fn end_transaction(&mut self, producer: i64, outcome: ControlType) {
        let time = EPOCH_MS + self.end();
        self.push(transactional(producer).control(true), |batch| {
            batch.push_marker(outcome, time).unwrap()
        });
    }

    pub(crate) fn bytes(&self, offsets: Range<i64>) -> Vec<u8> {
        let within = self.batches.iter().filter(|(batch, _)| offsets.contains(&batch.start));
        within.flat_map(|(_, bytes)| bytes).copied().collect()
    }

    fn records(&mut self, options: BatchOptions, count: i64) {
        let (start, width) = (self.end(), self.width);
        self.push(options, |batch| {
            for offset in start..start + count {
                let value = format!("{offset} {}", " ".repeat(width));
                batch.push(NewRecord::new().timestamp(EPOCH_MS + offset).value(&value)).unwrap();
            }
        });
    }

    fn push(&mut self, options: BatchOptions, fill: impl FnOnce(&mut BatchBuilder)) {
        let (start, mut bytes) = (self.end(), Vec::new());
        let mut batch = BatchBuilder::new(
            options.base_offset(Offset(start)).leader_epoch(LeaderEpoch(self.epoch)),
        );
        fill(&mut batch);
        let end = batch.next_offset().0;
        batch.finish(&mut Compressor::new(), &mut bytes).unwrap();
        self.batches.push((start..end, bytes));
        self.cleaned = 0;
    }
}

fn transactional(producer: i64) -> BatchOptions {
    BatchOptions::default().producer(producer.into(), 0, 0).transactional(true)
}

/// A folder in Pinterest's layout, which has no transaction indexes.
pub(crate) struct Bucket(pub(crate) TempDir);

impl Bucket {
    /// With partition 0 in segments that start and end at these offsets.
    pub(crate) fn of(history: &History, segments: &[(i64, i64)]) -> Self {
        let bucket = Self(tempfile::tempdir().unwrap());
        segments.iter().for_each(|&(start, end)| _ = bucket.upload(0, history, start..end));
        bucket
    }

    pub(crate) fn upload(&self, partition: i32, history: &History, offsets: Range<i64>) -> PathBuf {
        let folder = self.0.path().join(format!("main/{TOPIC}-{partition}"));
        fs::create_dir_all(&folder).unwrap();
        let log = folder.join(format!("{:020}.log", offsets.start));
        fs::write(&log, history.bytes(offsets.clone())).unwrap();
        ["index", "timeindex"].iter().for_each(|it| fs::write(log.with_extension(it), []).unwrap());
        fs::write(folder.join("offset.wm"), format!("{:020}", offsets.start)).unwrap();
        log
    }

    pub(crate) fn archive(&self) -> Archive {
        Archive::path(self.0.path())
    }

    pub(crate) fn alone(&self) -> ConsumerBuilder {
        Consumer::archive_builder(self.archive()).archive_poll_interval(BRIEF)
    }

    pub(crate) fn with(&self, cluster: &Cluster) -> ConsumerBuilder {
        with_brokers(self.archive(), cluster)
    }
}

pub(crate) fn with_brokers(archive: Archive, cluster: &Cluster) -> ConsumerBuilder {
    let backoff = Backoff::new(Duration::from_millis(1), BRIEF);
    let builder =
        Consumer::builder(cluster.bootstrap()).archive(archive).archive_poll_interval(BRIEF);
    builder.fetch_max_wait(BRIEF).retry_backoff(backoff).reconnect_backoff(backoff)
}

/// A broker that had the whole history in partition 0, and has deleted it up to `start`.
pub(crate) fn broker(history: &History, start: i64) -> Cluster {
    let cluster = Cluster::start().unwrap();
    cluster.create_topic(TOPIC, 1);
    cluster.append_raw(TOPIC, 0, &history.bytes(0..history.end()));
    cluster.delete_records(TOPIC, 0, start);
    cluster
}

/// The offsets that the brokers were asked for, without repeats in a row.
pub(crate) fn fetched(cluster: &Cluster) -> Vec<i64> {
    let fetches = cluster.requests(ApiKey::FETCH).into_iter().filter_map(|request| request.fetch);
    let mut offsets: Vec<_> = fetches.flat_map(|it| it.partitions).map(|it| it.offset.0).collect();
    offsets.dedup();
    offsets
}

pub(crate) fn committed_only(builder: ConsumerBuilder) -> ConsumerBuilder {
    builder.isolation_level(IsolationLevel::ReadCommitted)
}

pub(crate) async fn soon<T>(future: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(GIVE_UP, future).await.expect("it never happened")
}

pub(crate) async fn open(
    builder: ConsumerBuilder,
    start: impl Into<Start>,
    stop: Stop,
) -> Consumer {
    builder.assign([Assignment::topic(TOPIC).start(start).stop(stop)]).connect().await.unwrap()
}

pub(crate) fn offsets(chunk: &Chunk) -> impl Iterator<Item = i64> {
    chunk.iter().map(|record| {
        let value = str::from_utf8(record.value().unwrap()).unwrap();
        assert_eq!(value.split(' ').next().unwrap().parse(), Ok(record.offset().0));
        record.offset().0
    })
}

/// What was read up to the end or the first error.
#[derive(Debug, Default)]
pub(crate) struct Read {
    pub(crate) offsets: Vec<i64>,
    /// The runs of offsets, each with where it came from.
    runs: Vec<(&'static str, Range<i64>)>,
    pub(crate) error: Option<Error>,
}

impl Read {
    pub(crate) fn story(&self) -> String {
        let runs = self.runs.iter().map(|(source, offsets)| format!("{source} {offsets:?}"));
        let error = self
            .error
            .iter()
            .map(|it| format!("{:?} up to {:?}", it.kind(), it.skip_to().map(|it| it.0)));
        runs.chain(error).collect::<Vec<_>>().join(", ")
    }
}

pub(crate) async fn drain(consumer: &mut Consumer) -> Read {
    take(consumer, usize::MAX).await
}

pub(crate) async fn take(consumer: &mut Consumer, count: usize) -> Read {
    let mut read = Read::default();
    while read.offsets.len() < count {
        let chunk = match soon(consumer.next()).await {
            Ok(Some(chunk)) => chunk,
            other => return Read { error: other.err(), ..read },
        };
        let source = if chunk.broker().is_some() { "broker" } else { "archive" };
        for offset in offsets(&chunk) {
            read.offsets.push(offset);
            match read.runs.last_mut() {
                Some((last, run)) if (*last, run.end) == (source, offset) => run.end += 1,
                _ => read.runs.push((source, offset..offset + 1)),
            }
        }
        consumer.mark_done(chunk.position());
    }
    read
}

pub(crate) async fn story(builder: ConsumerBuilder, start: impl Into<Start>) -> String {
    drain(&mut open(builder, start, Stop::End).await).await.story()
}
