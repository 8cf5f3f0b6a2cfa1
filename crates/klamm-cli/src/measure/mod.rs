//! What reading costs.

mod process;
mod report;
mod tally;
mod warm_up;

use std::time::{Duration, Instant};

use anyhow::Result;
use klamm::{Chunk, Consumer, Stats};

pub(crate) use process::allocations;
use process::cpu_time;
pub(crate) use report::grouped;
pub(crate) use tally::Tally;
use warm_up::Timeline;

/// One read with a new consumer, from before it connects to its last record.
#[derive(Debug)]
pub(crate) struct Pass {
    pub(crate) tally: Tally,
    time: Duration,
    cpu_time: Duration,
    allocations: u64,
    allocations_after_warm_up: u64,
    stats: Stats,
}

impl Pass {
    /// Visits at most `limit` records. The consumer is returned for the caller to close.
    pub(crate) async fn run(
        connect: impl Future<Output = Result<Consumer>>,
        limit: u64,
    ) -> Result<(Self, Consumer)> {
        let next = async |consumer: &mut Consumer| Ok(consumer.next().await?);
        Self::run_with(connect, limit, next, |_, _, _| {}).await
    }

    /// As [`run`](Self::run), with chunks from `next`. `visited` hears how many records of each were.
    pub(crate) async fn run_with(
        connect: impl Future<Output = Result<Consumer>>,
        limit: u64,
        mut next: impl AsyncFnMut(&mut Consumer) -> Result<Option<Chunk>>,
        visited: impl Fn(&Consumer, &Chunk, usize),
    ) -> Result<(Self, Consumer)> {
        let (mut tally, mut timeline) = (Tally::default(), Timeline::new());
        let (start, cpu_before, allocations_before) = (Instant::now(), cpu_time(), allocations());

        let mut consumer = connect.await?;
        while tally.records < limit
            && let Some(chunk) = next(&mut consumer).await?
        {
            let count = (limit - tally.records).min(chunk.len() as u64) as usize;
            if count < chunk.len() {
                tally.add(chunk.iter().take(count));
            } else {
                tally.add(chunk.iter());
            }
            visited(&consumer, &chunk, count);
            timeline.note(tally.records, allocations() - allocations_before);
        }

        let pass = Self {
            tally,
            time: start.elapsed(),
            cpu_time: cpu_time() - cpu_before,
            allocations: allocations() - allocations_before,
            allocations_after_warm_up: timeline.allocations_in_second_half(),
            stats: consumer.stats(),
        };
        Ok((pass, consumer))
    }
}
