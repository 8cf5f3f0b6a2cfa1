//! A broker's heap and its collector.

use crate::commands::doctor::facts::{Collector, Fact, GcLog, Jvm, Process};
use crate::commands::doctor::finding::{Verdict, counted, listed};
use crate::commands::doctor::size::Size;

/// A heap of "a quarter of 24 GB" comes out a little under 6 GiB.
const MIN_HEAP: Size = Size(6_000_000_000);
const MAX_HEAP: Size = Size::gib(8);
/// Java 18 allows more, but few heaps have enough of such regions.
const MAX_REGION: Size = Size::mib(32);
/// Someone asked for these, so they say nothing of the heap.
const REQUESTED: [&str; 5] = [
    "System.gc()",
    "Diagnostic Command",
    "Heap Dump Initiated GC",
    "Heap Inspection Initiated GC",
    "JvmtiEnv ForceGarbageCollection",
];

pub(super) fn heap(jvm: &Jvm) -> Fact<Verdict> {
    let heap = jvm.heap.clone()?;
    let (why, gib) = if heap.value < MIN_HEAP {
        ("under load, a heap below 6 GB collects often and can run out", 6)
    } else if heap.value > MAX_HEAP {
        ("a broker keeps records in the page cache, and heap above 8 GB is taken from that", 8)
    } else {
        return Ok(Verdict::ok(heap));
    };
    Ok(Verdict::warn(
        heap,
        why,
        format_args!("start it with `KAFKA_HEAP_OPTS='-Xms{gib}g -Xmx{gib}g'`"),
    ))
}

pub(super) fn collector(jvm: &Jvm) -> Fact<Verdict> {
    let collector = jvm.collector.clone()?;
    let why = match collector.value {
        Collector::G1 | Collector::Z | Collector::Shenandoah => return Ok(Verdict::ok(collector)),
        Collector::Epsilon => "it frees nothing, so the broker dies when its heap is full",
        _ => {
            "it stops the broker to compact the whole heap, which can outlast its sessions and \
              move its partitions' leaders"
        }
    };
    let fix = format!(
        "put `-XX:+UseG1GC -XX:MaxGCPauseMillis=20` in KAFKA_JVM_PERFORMANCE_OPTS, and take out \
         any -XX:+{}",
        collector.value.switch()
    );
    Ok(Verdict::warn(collector, why, fix))
}

pub(super) fn region(process: &Process) -> Fact<Verdict> {
    let collector = process.jvm.collector.clone()?.value;
    if collector != Collector::G1 {
        return Err(format!("this is a check of G1, and the collector is {collector}"));
    }
    let region = process.jvm.region.clone()?;
    let own = process.config.as_ref()?.largest_message()?;
    let (largest, setting) = match &process.largest_in_topics {
        Some((size, topic)) if *size > own => {
            (*size, format!("max.message.bytes of topic {topic}"))
        }
        _ => (own, "message.max.bytes".to_owned()),
    };
    let seen = format!("{region}, and the largest message is {largest} ({setting})");
    if largest.0 < region.value.0 / 2 {
        return Ok(Verdict::ok(seen));
    }
    let why = "G1 gives an object of half a region or more whole regions of the old generation, and \
         many such objects end in Full GCs";
    let flag = |size: Size| {
        format!("add `-XX:G1HeapRegionSize={}m` to KAFKA_JVM_PERFORMANCE_OPTS", size.0 >> 20)
    };
    let half = Size(MAX_REGION.0 / 2);
    let fix = match largest < half {
        true => flag(Size((largest.0 * 2 + 1).next_power_of_two())),
        false => format!("bring {setting} under {half}, and {}", flag(MAX_REGION)),
    };
    Ok(Verdict::warn(seen, why, fix))
}

pub(super) fn full_gcs(log: &Fact<GcLog>) -> Fact<Verdict> {
    let log = log.as_ref()?;
    let place = format!("{} ({})", log.path.display(), counted(log.files, "file"));
    if log.causes.is_empty() {
        return Ok(Verdict::ok(format_args!("none in {place}")));
    }
    let causes: Vec<_> =
        log.causes.iter().map(|(cause, count)| format!("{cause}: {count}")).collect();
    let (count, longest) =
        (counted(log.causes.values().sum::<u64>(), "Full GC"), log.longest.as_millis());
    let seen = format!("{count} in {place}, the longest of {longest} ms; {}", listed(&causes));
    let why = "a Full GC stops the broker, and a long one drops its replicas out of sync";
    let forced: Vec<_> = log.causes.keys().filter(|it| !REQUESTED.contains(&it.as_str())).collect();
    let fix = if forced.is_empty() {
        "they were asked for: take no heap dumps or histograms under load, and add \
         `-XX:+ExplicitGCInvokesConcurrent` to KAFKA_JVM_PERFORMANCE_OPTS"
    } else if forced.iter().all(|it| it.starts_with("Metadata GC")) {
        "add `-XX:MetaspaceSize=96m` to KAFKA_JVM_PERFORMANCE_OPTS"
    } else {
        "mend the heap, the collector and the region size first; then start marking sooner, with \
         `-XX:InitiatingHeapOccupancyPercent=35`, or move partitions to other brokers"
    };
    Ok(Verdict::warn(seen, why, fix))
}
