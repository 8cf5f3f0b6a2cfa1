//! Sending a run's records, from a thread of its own. That leaves the runtime to the clients' tasks,
//! and lets the pace be finer than the millisecond steps of tokio's timer.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use klamm::{Delivery, Producer, ProducerBuilder, ProducerRecord, ProducerStats};
use tokio::runtime::Handle;

use super::arrivals::RunId;
use super::clients::{self, Settings};
use super::records::Records;
use super::schedule::{Rate, Schedule};
use crate::commands::CLOSE_PATIENCE;
use crate::measure::{Cost, Meter, Progress, grouped};

/// `delivery.timeout.ms` ends each record's wait, so a flush needs no limit of its own.
const FLUSH_PATIENCE: Duration = Duration::MAX;

/// The most between two looks at the clock and the counters.
const STRETCH_RECORDS: u64 = 1024;
const STRETCH_BYTES: u64 = 256 << 10;
const STRETCH_TIME: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(super) struct Sender {
    pub(super) producer: Producer,
    pub(super) partitions: u32,
    /// If set, each value is stamped with it.
    pub(super) run: Option<RunId>,
    topic: String,
    records: Records,
    schedule: Schedule,
    linger: Duration,
    settings: Settings,
}

/// A run in which every record was acknowledged.
#[derive(Debug)]
pub(super) struct Sent {
    pub(super) records: u64,
    pub(super) bytes: u64,
    pub(super) cost: Cost,
    pub(super) stats: ProducerStats,
    /// The rate that was asked for, and whether it was reached.
    pub(super) rate: Option<(Rate, bool)>,
    pub(super) settings: Settings,
}

/// A run with no consumer.
pub(super) async fn run(
    builder: &ProducerBuilder,
    topic: &str,
    records: Records,
    schedule: Schedule,
    label: &str,
) -> Result<Sent> {
    Sender::connect(builder, topic, records, schedule).await?.start(Instant::now(), label).await
}

impl Sender {
    /// Lets the broker create the topic.
    pub(super) async fn connect(
        builder: &ProducerBuilder,
        topic: &str,
        records: Records,
        schedule: Schedule,
    ) -> Result<Self> {
        let (producer, effective) = (builder.clone().connect().await?, builder.effective());
        Ok(Self {
            partitions: producer.partition_count(topic).await?,
            producer,
            run: None,
            topic: topic.to_owned(),
            records,
            schedule,
            linger: clients::linger(&effective),
            settings: clients::reported(&effective),
        })
    }

    /// Starts at once, with the first record due at `start`. Closing the producer ends it early.
    pub(super) fn start(
        self,
        start: Instant,
        label: &str,
    ) -> impl Future<Output = Result<Sent>> + use<> {
        let (runtime, progress) = (Handle::current(), Progress::show(label, self.schedule.count));
        let thread =
            tokio::task::spawn_blocking(move || runtime.block_on(self.measure(start, progress)));
        async { thread.await? }
    }

    async fn measure(self, start: Instant, progress: Progress) -> Result<Sent> {
        let mut meter = Meter::start();
        let outcome = self.send_all(start, &mut meter, &progress).await;
        let (cost, stats) = (meter.stop(), self.producer.stats());
        drop(progress);
        _ = self.producer.close(CLOSE_PATIENCE).await;

        let (records, delivered) = (stats.sent, stats.delivered);
        let tally = || format!("the run failed with {} records delivered", grouped(delivered));
        outcome.with_context(tally)?;
        ensure!(delivered == records, "{}, of {}", tally(), grouped(records));
        let rate =
            self.schedule.rate.map(|it| (it, it.was_reached(records, cost.time, self.linger)));
        if let Some((rate, false)) = rate {
            let [asked, reached] = [rate.get(), cost.per_second(records) as u64].map(grouped);
            tracing::warn!("the rate was not reached: {reached} records a second, not {asked}");
        }
        let bytes = records * self.records.bytes_each();
        Ok(Sent { records, bytes, cost, stats, rate, settings: self.settings })
    }

    /// Returns once every record that it sent has its outcome. It sends no more after a failure.
    async fn send_all(&self, start: Instant, meter: &mut Meter, progress: &Progress) -> Result<()> {
        let Schedule { count, time, rate } = self.schedule;
        let (mut cursor, mut stamped) =
            (self.records.cursor(), Vec::with_capacity(self.records.size()));
        let (mut sent, mut last) = (0, None::<Delivery>);
        let (count, stretch) = (count.unwrap_or(u64::MAX), self.stretch());
        while sent < count && self.producer.stats().failed == 0 {
            let end = count.min(sent + stretch);
            for sequence in sent..end {
                let (key, mut value) = cursor.next();
                if let Some(run) = self.run {
                    value = run.stamp(sequence, value, &mut stamped);
                }
                if let Some(rate) = rate {
                    thread::sleep(rate.due(sequence).saturating_sub(start.elapsed()));
                }
                let record = ProducerRecord::to(&self.topic).nullable_key(key).value(value);
                last = Some(self.producer.send(record).await?);
            }
            progress.add(end - sent);
            sent = end;
            meter.note(sent);
            if time.is_some_and(|time| start.elapsed() >= time) {
                break;
            }
        }
        // A flush would spare the last records their linger, and so flatter their latency.
        if let Some(last) = last.filter(|_| self.run.is_some()) {
            _ = last.await;
        }
        Ok(self.producer.flush(FLUSH_PATIENCE).await?)
    }

    fn stretch(&self) -> u64 {
        let by_bytes = STRETCH_BYTES.div_ceil(self.records.bytes_each().max(1));
        let by_time = self.schedule.rate.map_or(u64::MAX, |rate| rate.records_in(STRETCH_TIME));
        STRETCH_RECORDS.min(by_bytes).min(by_time)
    }
}
