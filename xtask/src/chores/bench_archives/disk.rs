//! The same records from a cached file and from a broker.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

use super::klamm::Source;
use super::{Bench, Sample, Table};

pub(super) fn measure(bench: &Bench, table: &mut Table) -> Result<()> {
    let set = &bench.data.large;
    let broker = set.serve()?;
    let sources = [Source::Disk, Source::Broker(broker.address())];
    cache(&set.log())?;
    // This warms the broker up.
    let checksum = bench.klamm.perf(set, sources[1])?.checksum;

    let (mut nanos, mut allocations) = (<[Sample; 2]>::default(), <[Sample; 2]>::default());
    for _ in 0..bench.turns {
        for (index, source) in sources.into_iter().enumerate() {
            let pass = bench.klamm.perf(set, source)?;
            ensure!(pass.checksum == checksum, "{source:?} gave other records");
            nanos[index].add(pass.cpu_seconds * 1e9 / set.records as f64);
            allocations[index].add(pass.allocations_after_warm_up as f64);
        }
    }
    table.row("CPU ns per record, broker", format!("{:.1}", nanos[1]), "");
    table.row("CPU ns per record, cached file", format!("{:.1}", nanos[0]), "no more than above");
    table.row("Allocations after warm-up, broker", format!("{:.0}", allocations[1]), "");
    table.row("Allocations after warm-up, cached file", format!("{:.0}", allocations[0]), "");
    // At the last batch the folder is listed again, which is no cost of a batch.
    let short = bench.klamm.perf_of_first(Some(set.records / 8 * 7), set, Source::Disk)?;
    table.row(
        "The same, stopping before its end",
        short.allocations_after_warm_up.to_string(),
        "0",
    );
    Ok(())
}

/// Brings a file into the page cache. A run of klamm would not, since it drops what it brought in.
pub(super) fn cache(path: &Path) -> Result<()> {
    let (mut file, mut buffer) = (File::open(path)?, vec![0; 1 << 20]);
    while file.read(&mut buffer)? > 0 {}
    Ok(())
}
