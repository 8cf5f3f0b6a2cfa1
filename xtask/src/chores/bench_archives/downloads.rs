//! Bytes downloaded and peak memory, however the application takes its records.

use std::io::Read;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::data::VALUE_BYTES;
use super::klamm::Source;
use super::{Bench, Store, Table, process};

/// A value and its newline.
const LINE_BYTES: usize = VALUE_BYTES as usize + 1;
/// More than a pipe holds.
const ALL_THAT_IS_READY: usize = 1 << 20;
/// The peak is gone when the process ends, so it is read each time this much output has come.
const SAMPLE_BYTES: u64 = 256 << 10;

pub(super) fn measure(bench: &Bench, store: &mut Store, table: &mut Table) -> Result<()> {
    let (set, pause) = (&bench.data.large, bench.pause);
    let minio = store.with(set)?;
    for (reader, read_bytes, pause) in [
        ("full speed".into(), ALL_THAT_IS_READY, Duration::ZERO),
        ("a record at a time".into(), LINE_BYTES, Duration::ZERO),
        (format!("pause of {pause:?}"), ALL_THAT_IS_READY, pause),
    ] {
        let (words, before) = (["consume", "--memory", "32MiB"], minio.counters()?);
        let mut command = bench.klamm.reading(&words, set, Source::S3(minio.address()));
        let mut klamm = command.stdout(Stdio::piped()).spawn().context("cannot run klamm")?;
        let peak = drain(&mut klamm, set.records * LINE_BYTES as u64, read_bytes, pause);
        let status = klamm.wait()?;
        ensure!(status.success(), "klamm failed ({status})");

        let after = minio.counters()?;
        let (bytes, gets) = (after.bytes - before.bytes, after.gets - before.gets);
        table.row(
            format!("Downloaded over size, {:.0} MiB, {reader}", set.mib()),
            format!("{:.4} in {gets} GETs", bytes as f64 / set.bytes as f64),
            "at most 1.02",
        );
        let peak = format!("{:.1} MiB", peak? as f64 / f64::from(1 << 20));
        table.row(format!("Peak RSS with --memory 32MiB, {reader}"), peak, "under 56 MiB");
    }
    Ok(())
}

/// Takes `total` bytes of output, with a pause in the middle. Returns the process's peak memory.
///
/// Nothing here looks at single bytes, which would be too slow in an unoptimised build.
fn drain(klamm: &mut Child, total: u64, read_bytes: usize, pause: Duration) -> Result<u64> {
    let (mut pipe, mut buffer) = (klamm.stdout.take().expect("it is piped"), vec![0; read_bytes]);
    let (mut taken, mut sample_at, mut peak, mut pause) = (0, 0, None, Some(pause));
    while let len @ 1.. = pipe.read(&mut buffer)? {
        taken += len as u64;
        if taken >= sample_at {
            peak = peak.max(process::peak_memory(klamm.id()));
            sample_at = taken + SAMPLE_BYTES;
            if let Some(pause) = pause.take_if(|_| taken >= total / 2) {
                thread::sleep(pause);
            }
        }
    }
    ensure!(taken == total, "klamm printed {taken} of {total} bytes");
    peak.context("/proc gives no VmHWM")
}
