//! A pass in which each partition has a task of its own.

use anyhow::Result;
use klamm::{Consumer, PartitionStream};
use tokio::task::JoinSet;

use super::{Meter, Pass, Progress, Tally};

impl Pass {
    /// Visits every record. The meter and `progress` hear of a partition only when it has ended.
    pub(crate) async fn run_split(
        connect: impl Future<Output = Result<Consumer>>,
        progress: &Progress,
    ) -> Result<(Self, Consumer)> {
        let (mut tally, mut meter) = (Tally::default(), Meter::start());

        let consumer = connect.await?;
        let mut tasks = JoinSet::new();
        for partition in consumer.assignment() {
            tasks.spawn(visit(consumer.split(&partition)?));
        }
        while let Some(ended) = tasks.join_next().await {
            let part = ended??;
            tally.records += part.records;
            tally.bytes += part.bytes;
            tally.checksum = tally.checksum.wrapping_add(part.checksum);
            progress.add(part.records);
            meter.note(tally.records);
        }

        let pass = Self { tally, cost: meter.stop(), stats: consumer.stats() };
        Ok((pass, consumer))
    }
}

async fn visit(mut stream: PartitionStream) -> Result<Tally> {
    let mut tally = Tally::default();
    while let Some(chunk) = stream.next().await? {
        tally.add(chunk.iter());
    }
    Ok(tally)
}
