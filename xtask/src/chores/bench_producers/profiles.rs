//! klamm's default settings and its profiles.

use anyhow::{Result, ensure};

use super::contender::Pace;
use super::klamm::{Cost, Percentiles};
use super::{Bench, PARTITIONS, Table, sample};

const PROFILES: [&str; 3] = ["", "--profile throughput", "--profile latency"];

struct Turn {
    produce: Cost,
    bytes_each: f64,
    consume: Cost,
    latency: Percentiles,
    paced: Cost,
}

pub(super) fn measure(bench: &Bench) -> Result<String> {
    let (count, pace) = (bench.count(5_000_000), Pace::new(bench, 10_000, 3000));
    let outcomes = bench.take_turns(&PROFILES, |flags| turn(bench, flags, count, pace))?;

    let mut table = Table::new(["", "Default", "`throughput`", "`latency`"]);
    let mut row = |name: &str, digits: usize, figure: fn(&Turn) -> f64| {
        let [a, b, c] = [0, 1, 2].map(|it| format!("{:.digits$}", sample(&outcomes[it], figure)));
        table.push([name.into(), a, b, c]);
    };
    row("Produce: million records a second", 2, |it| it.produce.millions_a_second);
    row("Produce: CPU ns a record", 0, |it| it.produce.cpu_nanos_each);
    row("Produce: bytes sent a record", 0, |it| it.bytes_each);
    row("Consume: million records a second", 2, |it| it.consume.millions_a_second);
    row("Consume: CPU ns a record", 0, |it| it.consume.cpu_nanos_each);
    row("Fixed rate: p50 ms", 2, |it| it.latency.p50);
    row("Fixed rate: p99 ms", 2, |it| it.latency.p99);
    row("Fixed rate: p99.9 ms", 2, |it| it.latency.p999);
    row("Fixed rate: CPU µs a record, both ends", 1, |it| it.paced.cpu_nanos_each / 1e3);
    Ok(format!(
        "## Profiles\n\n{count} values of 100 bytes on {PARTITIONS} partitions, written and read under \
         the same profile.\nThe fixed rate is {} records a second. Median and range of {} turns.\n\n{table}",
        pace.rate, bench.rounds,
    ))
}

fn turn(bench: &Bench, flags: &str, count: u64, pace: Pace) -> Result<Turn> {
    let paced = bench.on_new_topic(|topic| {
        let report = bench.klamm.perf("latency", topic, &format!("{flags} {}", pace.flags()))?;
        Ok((report, pace.records()))
    })?;
    let (written, read) = bench.on_new_topic(|topic| {
        let written = bench.klamm.perf("produce", topic, &format!("{flags} --count {count}"))?;
        Ok(((written, bench.klamm.perf("consume", topic, flags)?), count))
    })?;
    ensure!(read.records()? == count, "{} of {count} records were read back", read.records()?);
    Ok(Turn {
        produce: written.cost()?,
        bytes_each: written.per_record("request_bytes")?,
        consume: read.cost()?,
        latency: paced.percentiles()?,
        paced: paced.cost()?,
    })
}
