//! The linger curve, from one sweep.

use std::path::Path;

use anyhow::{Context, Result};

use super::contender::Pace;
use super::klamm::Report;
use super::{Bench, PARTITIONS, Table};

const LINGERS: &str = "0,1,2,5,10,20,50";

pub(super) fn measure(bench: &Bench, plot: &Path) -> Result<String> {
    let (count, pace) = (bench.count(2_000_000), Pace::new(bench, 10_000, 3000));
    let flags = format!(
        "--sweep linger.ms={LINGERS} -X batch.size=262144 --count {count} {}",
        pace.flags()
    );
    let sweep = bench.on_new_topic(|topic| {
        let mut command = bench.klamm.perf_command("latency", topic, &flags);
        let sent = LINGERS.split(',').count() as u64 * (count + pace.records());
        Ok((Report::read(command.arg("--plot").arg(plot))?, sent))
    })?;

    let mut table = Table::new([
        "`linger.ms`",
        "Full speed: million records a second",
        "Fixed rate: records a batch",
        "CPU µs a record, both ends",
        "p50 ms",
        "p99 ms",
        "p99.9 ms",
    ]);
    for point in sweep.0["points"].as_array().context("the sweep has no points")? {
        let [full, paced] = ["produce", "latency"].map(|name| Report(point[name].clone()));
        let latency = paced.percentiles()?;
        table.push([
            point["value"].as_str().context("a point has no value")?.into(),
            format!("{:.2}", full.cost()?.millions_a_second),
            format!("{:.1}", paced.per_record("batches")?.recip()),
            format!("{:.1}", paced.cost()?.cpu_nanos_each / 1e3),
            format!("{:.2}", latency.p50),
            format!("{:.2}", latency.p99),
            format!("{:.2}", latency.p999),
        ]);
    }
    eprintln!("The chart is {}", plot.display());
    Ok(format!(
        "## Linger\n\n`klamm perf latency {flags}`,\nwith 100-byte values on {PARTITIONS} partitions.\n\n{table}"
    ))
}
