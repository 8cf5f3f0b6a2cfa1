//! What reading and writing cost.

mod meter;
mod process;
mod progress;
mod report;
mod split;
mod tally;
mod warm_up;

use anyhow::Result;
use klamm::{Chunk, Consumer, Stats};

pub(crate) use meter::{Cost, Meter};
pub(crate) use process::allocations;
pub(crate) use progress::Progress;
pub(crate) use report::{Rows, grouped, mib};
pub(crate) use tally::Tally;

/// One read with a new consumer, from before it connects to its last record.
#[derive(Debug)]
pub(crate) struct Pass {
    pub(crate) tally: Tally,
    cost: Cost,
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
        let (mut tally, mut meter) = (Tally::default(), Meter::start());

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
            meter.note(tally.records);
        }

        let pass = Self { tally, cost: meter.stop(), stats: consumer.stats() };
        Ok((pass, consumer))
    }
}
