//! Each client's end-to-end latency, with the settings of klamm's latency profile.

use anyhow::Result;

use super::contender::{Pace, Work};
use super::{Bench, Contender, PARTITIONS, Table, sample};

/// With the milliseconds that a turn measures. The lower rate needs longer to have a tail.
const RATES: [(u64, u64); 2] = [(1000, 5000), (10_000, 3000)];

pub(super) fn measure(bench: &Bench, contenders: &[Contender]) -> Result<String> {
    let work = Work::new(bench, 100, 0, "--profile latency")?;
    for contender in contenders {
        // Twice for the JVM, which drops some compiled code when the first clients close.
        let (runs, millis) = if contender.is_jvm() { (2, 8000) } else { (1, 1000) };
        for _ in 0..runs {
            contender.latency(bench, &work, Pace::new(bench, 10_000, millis))?;
        }
    }

    let mut table = Table::new(["Records a second", "Client", "p50 ms", "p99 ms", "p99.9 ms"]);
    for (rate, millis) in RATES {
        let pace = Pace::new(bench, rate, millis);
        eprintln!("  {} records a second", pace.rate);
        let outcomes = bench.take_turns(contenders, |it| it.latency(bench, &work, pace))?;
        for (contender, turns) in contenders.iter().zip(&outcomes) {
            table.push([
                if matches!(contender, Contender::Klamm) {
                    pace.rate.to_string()
                } else {
                    String::new()
                },
                contender.name(),
                format!("{:.2}", sample(turns, |it| it.p50)),
                format!("{:.2}", sample(turns, |it| it.p99)),
                format!("{:.2}", sample(turns, |it| it.p999)),
            ]);
        }
    }
    Ok(format!(
        "## Latency\n\n`{}`, with 100-byte values on {PARTITIONS} partitions.\n\
         Median and range of {} turns.\n\n{table}",
        work.settings, bench.rounds,
    ))
}
