//! `klamm demo`.

mod broker;
mod orders;

use std::time::Instant;

use anyhow::{Result, ensure};
use klamm::{Assignment, Consumer, Start, Stop};

use super::CLOSE_PATIENCE;
use crate::measure::{Pass, grouped};
use crate::output::Align::{Left, Right};
use crate::output::{Table, Tone, print};
use broker::Broker;
pub(super) use broker::{COMMAND as BROKER_COMMAND, serve};
use orders::{LAYOUTS, TOPIC};

const EXAMPLES: &str = "Examples:
  klamm demo
  klamm demo --records 100000";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many records to write and read; the broker keeps them in memory
    #[arg(long, value_name = "N", default_value_t = 3_000_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=50_000_000))]
    records: u64,
}

pub(super) async fn run(args: Args) -> Result<()> {
    if cfg!(debug_assertions) {
        tracing::warn!("this is a debug build, which is many times slower; build with --release");
    }
    print(format_args!("Writing {} records to an embedded broker.\n", grouped(args.records)))?;
    let start = Instant::now();
    let broker = Broker::start(args.records)?;
    let (address, seconds) = (&broker.address, start.elapsed().as_secs_f64());
    print(format_args!(
        "That took {seconds:.1} s. The topic `{TOPIC}` at {address} starts so:\n\n"
    ))?;
    show_first_records(address).await?;

    print("\nReading it all, with every CRC checked and every record and header visited:\n\n")?;
    let everything = Assignment::topic(TOPIC).start(Start::Beginning).stop(Stop::End);
    let connect = async { Ok(Consumer::builder(address).assign([everything]).connect().await?) };
    let (pass, consumer) = Pass::run(connect, u64::MAX).await?;
    consumer.close(CLOSE_PATIENCE).await?;
    print(&pass)?;

    let (read, written) = (pass.tally, broker.written);
    ensure!(read == written, "the demo wrote {written:?}, but read {read:?}");
    let verdict = Tone::Good.paint("The count and the checksum match what was written.");
    Ok(print(format_args!("\n{verdict}\n"))?)
}

async fn show_first_records(address: &str) -> Result<()> {
    let mut consumer = Consumer::builder(address).connect().await?;
    let mut table =
        Table::new([("PARTITION", Right), ("FORMAT", Left), ("KEY", Left), ("VALUE", Left)]);
    for (partition, layout) in (0..).zip(LAYOUTS) {
        let first = Assignment::partition(TOPIC, partition).start(Start::Beginning);
        consumer.assign([first.stop(Stop::End)]).await?;
        let Some(chunk) = consumer.next().await? else { continue };
        consumer.unassign(chunk.topic_partition())?;
        for record in chunk.iter().take(1) {
            let [key, value] = [record.key(), record.value()]
                .map(|field| String::from_utf8_lossy(field.unwrap_or_default()));
            table.push([&partition.to_string(), layout.name, &key, &value]);
        }
    }
    consumer.close(CLOSE_PATIENCE).await?;
    Ok(print(table)?)
}
