//! The connections, time and allocations that requests to a store take.

use std::time::Duration;

use anyhow::Result;
use xtask::lab::DelayProxy;

use super::data::PARTITIONS;
use super::klamm::Source;
use super::{Bench, Sample, Store, Table, process};

const DELAY: Duration = Duration::from_millis(30);

pub(super) fn connections(bench: &Bench, store: &mut Store, table: &mut Table) -> Result<()> {
    let set = &bench.data.wide;
    // The delay makes every partition want a connection at once.
    let proxy = DelayProxy::start(store.with(set)?.address(), DELAY)?;
    bench.klamm.perf(set, Source::S3(proxy.address()))?;
    let traffic = proxy.traffic();
    table.row(
        format!("Peak open connections, {PARTITIONS} partitions"),
        format!("{} ({} opened in all)", traffic.peak_connections, traffic.connections),
        "at most 8",
    );
    Ok(())
}

pub(super) fn latency(bench: &Bench, store: &mut Store, table: &mut Table) -> Result<()> {
    let set = &bench.data.large;
    let minio = store.with(set)?.address();
    let proxies = [DelayProxy::start(minio, Duration::ZERO)?, DelayProxy::start(minio, DELAY)?];
    let seconds = |address| anyhow::Ok(bench.klamm.perf(set, Source::S3(address))?.seconds);
    // Brings the object into the page cache.
    seconds(minio)?;

    let [mut direct, mut prompt, mut delayed, mut proxy_load] = <[Sample; 4]>::default();
    for _ in 0..bench.turns {
        direct.add(set.mib() / seconds(minio)?);
        let (cpu_before, time) = (process::own_cpu()?, seconds(proxies[0].address())?);
        proxy_load.add(100.0 * (process::own_cpu()? - cpu_before) / time);
        prompt.add(set.mib() / time);
        delayed.add(set.mib() / seconds(proxies[1].address())?);
    }
    table.row("MiB/s from MinIO, direct", format!("{direct:.0}"), "");
    table.row("MiB/s through the proxy, no delay", format!("{prompt:.0}"), "");
    table.row(format!("MiB/s through the proxy, {DELAY:?}"), format!("{delayed:.0}"), "");
    let share = |base: &Sample| format!("{:.0}%", 100.0 * delayed.median() / base.median());
    table.row("Delayed over not delayed", share(&prompt), "at least 80%");
    // A proxy that held back the undelayed runs would flatter the row above. These two would show it.
    table.row("Delayed over direct", share(&direct), "");
    table.row("The proxy's CPU without delay, % of a core", format!("{proxy_load:.0}"), "");
    Ok(())
}

pub(super) fn allocations(bench: &Bench, store: &mut Store, table: &mut Table) -> Result<()> {
    for (set, target) in [(&bench.data.quarter, ""), (&bench.data.large, "no more than above")] {
        let minio = store.with(set)?;
        let before = minio.counters()?.gets;
        let count = bench.klamm.perf(set, Source::S3(minio.address()))?.allocations;
        let gets = minio.counters()?.gets - before;
        table.row(
            format!("Allocations per MiB from S3, {:.0} MiB", set.mib()),
            format!("{:.1} ({count} in {gets} GETs)", count as f64 / set.mib()),
            target,
        );
    }
    Ok(())
}
