//! A run at a fixed rate, with a consumer that waits for each record.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use klamm::{Assignment, Consumer, Start, TopicPartition};
use tokio::time::timeout;

use super::arrivals::{Arrivals, RunId};
use super::clients::{self, Clients};
use super::records::Records;
use super::schedule::{Rate, Schedule};
use super::sender::{Sender, Sent};
use crate::commands::CLOSE_PATIENCE;
use crate::measure::grouped;

#[derive(Debug, Clone, Copy)]
pub(super) struct Trial {
    pub(super) rate: Rate,
    warm_up: u64,
    total: u64,
    /// How long to wait for the next record, once all are acknowledged.
    patience: Duration,
}

/// A run in which every record reached the consumer.
#[derive(Debug)]
pub(super) struct Timed {
    pub(super) sent: Sent,
    pub(super) arrivals: Arrivals,
}

impl Trial {
    /// `warm_up` and `timed` are numbers of records.
    pub(super) fn new(rate: Rate, warm_up: u64, timed: u64, patience: Duration) -> Self {
        Self { rate, warm_up, total: warm_up + timed, patience }
    }

    /// It has no time limit: leaving out records that are overdue would hide the worst latencies.
    pub(super) fn schedule(&self) -> Schedule {
        Schedule { count: Some(self.total), time: None, rate: Some(self.rate) }
    }

    pub(super) async fn run(
        &self,
        clients: &Clients,
        topic: &str,
        records: Records,
        label: &str,
    ) -> Result<Timed> {
        let mut sender =
            Sender::connect(&clients.producer, topic, records, self.schedule()).await?;
        let mut consumer = consumer_at_end(clients, topic, sender.partitions).await?;
        let (run, producer) = (RunId::random(), sender.producer.clone());
        let mut arrivals = Arrivals::new(run, self.rate, self.warm_up, self.total);
        sender.run = Some(run);

        let start = Instant::now();
        let mut sending = pin!(sender.start(start, label));
        let mut sent = loop {
            tokio::select! {
                sent = &mut sending => break sent?,
                received = receive_any(&mut consumer, &mut arrivals, start) => {
                    if let Err(error) = received {
                        _ = tokio::join!(producer.close(Duration::ZERO), sending);
                        return Err(error);
                    }
                }
            }
        };
        while arrivals.missing > 0 {
            let received = timeout(self.patience, receive_any(&mut consumer, &mut arrivals, start));
            received.await.ok().with_context(|| self.describe_loss(arrivals.missing))??;
        }
        consumer.close(CLOSE_PATIENCE).await?;
        sent.settings.extend(clients::reported(&clients.consumer.effective()));
        Ok(Timed { sent, arrivals })
    }

    fn describe_loss(&self, missing: u64) -> String {
        let ([missing, total], patience) = ([missing, self.total].map(grouped), self.patience);
        format!(
            "{missing} of {total} records never reached the consumer, which waited {patience:?} \
             (--timeout) after the last one"
        )
    }
}

/// The ends are looked up first: a consumer that did so by itself could pass the first records.
async fn consumer_at_end(clients: &Clients, topic: &str, partitions: u32) -> Result<Consumer> {
    let names = (0..partitions as i32).map(|index| TopicPartition::new(topic, index));
    let mut assignments = Vec::new();
    for (name, range) in clients.consumer.clone().admin().await?.offsets(names).await {
        let start = Start::Offset(range?.end);
        assignments.push(Assignment::partition(topic, name.partition()).start(start));
    }
    Ok(clients.consumer.clone().assign(assignments).connect().await?)
}

/// Reads until a record of the run is new. Cancel safe.
async fn receive_any(
    consumer: &mut Consumer,
    arrivals: &mut Arrivals,
    start: Instant,
) -> Result<()> {
    let missing = arrivals.missing;
    while arrivals.missing == missing {
        let chunk = consumer.next().await?.context("the consumer has lost its partitions")?;
        let elapsed = start.elapsed();
        chunk.iter().for_each(|record| arrivals.note(record.value(), elapsed));
    }
    Ok(())
}
