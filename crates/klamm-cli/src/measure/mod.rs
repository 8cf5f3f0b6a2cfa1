//! What reading costs.

mod process;
mod report;
mod tally;
mod warm_up;

use std::time::{Duration, Instant};

use klamm::{Consumer, ConsumerBuilder, Stats};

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
        builder: ConsumerBuilder,
        limit: u64,
    ) -> Result<(Self, Consumer), klamm::Error> {
        let (mut tally, mut timeline) = (Tally::default(), Timeline::new());
        let (start, cpu_before, allocations_before) = (Instant::now(), cpu_time(), allocations());

        let mut consumer = builder.connect().await?;
        while tally.records < limit
            && let Some(chunk) = consumer.next().await?
        {
            match limit - tally.records {
                left if left < chunk.len() as u64 => tally.add(chunk.iter().take(left as usize)),
                _ => tally.add(chunk.iter()),
            }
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
