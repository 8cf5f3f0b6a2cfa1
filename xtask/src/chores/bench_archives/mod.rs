//! `cargo xtask bench-archives`: what reading segments costs, from MinIO and from disk. Linux only.

mod data;
mod disk;
mod downloads;
mod inspect;
mod klamm;
mod requests;
mod segment;
mod store;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use self::data::Data;
use self::klamm::Klamm;
use self::store::Store;
use super::bench::{self, Sample, process};

type Table = bench::Table<3>;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The binary to measure [default: a new release build]
    #[arg(long, value_name = "BIN")]
    klamm: Option<PathBuf>,
    /// Measure only this; may repeat
    #[arg(long, value_name = "NAME")]
    only: Vec<Part>,
    /// Check the benchmark itself, with 32 MiB, a pause of 3 s and fewer turns
    #[arg(long)]
    small: bool,
}

/// Those that need MinIO come first, so that it has stopped before the others run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Bytes downloaded and peak memory, for a fast, a slow and a pausing reader
    Downloads,
    /// Open connections with 100 partitions
    Connections,
    /// Throughput with 30 ms added to each request
    Latency,
    /// Allocations per MiB from S3
    Allocations,
    /// CPU and allocations from disk, beside those from a broker
    Disk,
    /// `klamm inspect` beside DumpLogSegments
    Inspect,
}

/// What every part works with.
struct Bench {
    klamm: Klamm,
    data: Data,
    pause: Duration,
    /// Odd, so that a median is one of the measurements.
    turns: usize,
}

pub(crate) fn run(options: Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this reads memory and CPU time from Linux's /proc");
    let klamm = Klamm::new(bench::klamm(options.klamm)?);
    let (size, pause, turns) = if options.small { (32 << 20, 3, 3) } else { (1 << 30, 60, 5) };
    let bench = Bench { klamm, data: Data::get(size)?, pause: Duration::from_secs(pause), turns };

    let mut table = Table::new(["Measure", "Result", "Target"]);
    let outcome = measure(&bench, &options.only, &mut table);
    // A late failure should not cost the earlier figures.
    print!("{table}");
    outcome
}

fn measure(bench: &Bench, only: &[Part], table: &mut Table) -> Result<()> {
    let mut store = Store::default();
    for part in Part::value_variants().iter().filter(|it| only.is_empty() || only.contains(it)) {
        eprintln!("Measuring {}", format!("{part:?}").to_lowercase());
        if matches!(part, Part::Disk | Part::Inspect) {
            store.stop();
        }
        match part {
            Part::Downloads => downloads::measure(bench, &mut store, table),
            Part::Connections => requests::connections(bench, &mut store, table),
            Part::Latency => requests::latency(bench, &mut store, table),
            Part::Allocations => requests::allocations(bench, &mut store, table),
            Part::Disk => disk::measure(bench, table),
            Part::Inspect => inspect::measure(bench, table),
        }?;
    }
    Ok(())
}
