//! `klamm inspect` beside Kafka's own tool.

use anyhow::Result;
use xtask::lab::{self, Version};

use super::process::{self, Cost};
use super::{Bench, Table, disk};

const DUMP: &str = "org.apache.kafka.tools.DumpLogSegments";

pub(super) fn measure(bench: &Bench, table: &mut Table) -> Result<()> {
    // By default Kafka's tool prints a line for each record, which takes minutes for the large
    // segment. With the second flag it prints one for each batch, as klamm does.
    for (set, flags, target) in [
        (&bench.data.quarter, "--deep-iteration", "at least 10"),
        (&bench.data.large, "--deep-iteration --skip-record-metadata", ""),
    ] {
        disk::cache(&set.log())?;
        let mut dump = process::optimising(&lab::tool(Version::V4_3, DUMP)?);
        let theirs = process::time(dump.args(flags.split(' ')).arg("--files").arg(set.log()), 1)?;
        let ours = process::time(bench.klamm.command(&["inspect"]).arg(set.log()), bench.turns)?;

        let show = |Cost { wall, cpu }| format!("{wall:.2} s, CPU {cpu:.2} s");
        table.row(format!("klamm inspect, {:.0} MiB", set.mib()), show(ours), "");
        table.row(format!("DumpLogSegments {flags}"), show(theirs), "");
        let (wall, cpu) = (theirs.wall / ours.wall, theirs.cpu / ours.cpu);
        table.row("Times faster", format!("{wall:.1}, CPU {cpu:.1}"), target);
    }
    Ok(())
}
