//! Each client's CPU per record and speed, with equal settings.

use anyhow::{Context, Result};

use super::contender::Work;
use super::{Bench, Contender, PARTITIONS, Table, sample};

/// Those that every peer applies. The batches are large, since librdkafka sends only one a request.
const SETTINGS: [&str; 6] = [
    "acks=all",
    "enable.idempotence=true",
    "batch.size=262144",
    "linger.ms=5",
    "compression.type=none",
    "buffer.memory=33554432",
];

pub(super) struct Workload {
    name: &'static str,
    size: u64,
    keys: u64,
    count: u64,
    flags: &'static str,
}

const PLAIN: Workload =
    Workload { name: "100 bytes, no keys", size: 100, keys: 0, count: 3_000_000, flags: "" };

pub(super) const WORKLOADS: [Workload; 5] = [
    PLAIN,
    Workload { name: "100 bytes, 10,000 keys", keys: 10_000, count: 2_000_000, ..PLAIN },
    Workload { name: "1,000 bytes", size: 1000, count: 400_000, ..PLAIN },
    Workload {
        name: "100 bytes, lz4",
        count: 2_000_000,
        flags: "-X compression.type=lz4",
        ..PLAIN
    },
    Workload {
        name: "100 bytes, 16 KiB batches",
        count: 1_500_000,
        flags: "-X batch.size=16384",
        ..PLAIN
    },
];

pub(super) fn measure(
    bench: &Bench,
    contenders: &[Contender],
    settings: &[&str],
    workloads: &[Workload],
) -> Result<String> {
    let head = ["Records", "Client", "CPU ns a record", "× klamm", "Million records a second"];
    let mut table = Table::new(head);
    for (index, workload) in workloads.iter().enumerate() {
        eprintln!("  {}", workload.name);
        let flags = format!("-X {} {}", settings.join(" -X "), workload.flags);
        let work = Work::new(bench, workload.size, workload.keys, &flags)?;
        let turn =
            |contender: &Contender| contender.produce(bench, &work, bench.count(workload.count));
        for contender in contenders {
            // Each workload has paths that the JVM has yet to compile.
            let warm_ups = match (contender.is_jvm(), index) {
                (true, 0) => 3,
                (true, _) | (false, 0) => 1,
                (false, _) => 0,
            };
            (0..warm_ups).try_for_each(|_| turn(contender).map(drop))?;
        }
        let outcomes = bench.take_turns(contenders, turn)?;
        let klamm = sample(&outcomes[0], |it| it.cpu_nanos_each).median();
        for (contender, turns) in contenders.iter().zip(&outcomes) {
            let cpu = sample(turns, |it| it.cpu_nanos_each);
            table.push([
                if matches!(contender, Contender::Klamm) { workload.name } else { "" }.into(),
                contender.name(),
                format!("{cpu:.0}"),
                format!("{:.2}", cpu.median() / klamm),
                format!("{:.2}", sample(turns, |it| it.millions_a_second)),
            ]);
        }
    }
    Ok(format!(
        "## Cost at full speed\n\n`{}` unless the row says otherwise, on {PARTITIONS} partitions.\n\
         Median and range of {} turns.\n\n{table}",
        settings.join(" "),
        bench.rounds,
    ))
}

/// The settings for all clients, with the user's `name=value` changes.
pub(super) fn settings(changes: &[String]) -> Result<[&str; SETTINGS.len()]> {
    let mut settings = SETTINGS;
    for change in changes {
        let name = |pair: &str| pair.split_once('=').map(|(name, _)| name.to_owned());
        let setting = settings.iter_mut().find(|setting| name(setting) == name(change));
        *setting
            .with_context(|| format!("-X {change} is not a setting that all clients apply"))? =
            change;
    }
    Ok(settings)
}
