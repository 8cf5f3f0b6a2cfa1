//! The heap and the collector that HotSpot chooses from its options and its machine.

use std::fmt;
use std::path::Path;

use super::launch::Launch;
use super::{Fact, Root};
use crate::commands::doctor::size::Size;

const NO_VERSION: &str = "it depends on the Java version, which is not known";

#[derive(Debug)]
pub(crate) struct Jvm {
    pub(crate) heap: Fact<Chosen<Size>>,
    pub(crate) collector: Fact<Chosen<Collector>>,
    /// What G1 has, or would have.
    pub(crate) region: Fact<Chosen<Size>>,
}

/// A value, and whether an option gives it outright.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Chosen<T> {
    pub(crate) value: T,
    origin: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Collector {
    G1,
    Z,
    Shenandoah,
    Parallel,
    ConcMarkSweep,
    Serial,
    Epsilon,
}

/// What the process may use.
#[derive(Debug)]
pub(super) struct Machine {
    pub(super) memory: Fact<Size>,
    pub(super) processors: Option<u64>,
}

impl Jvm {
    pub(super) fn new(launch: &Launch, java: &Fact<u32>, machine: &Machine) -> Self {
        let memory = launch.size(&["-XX:MaxRAM="]).map_or_else(|| machine.memory.clone(), Ok);
        let heap = heap(launch, &memory);
        let region = heap.clone().and_then(|heap| region(launch, java, heap.value, &memory));
        Self { heap, collector: collector(launch, java, machine), region }
    }
}

/// The major version of the Java that `program` belongs to.
pub(super) fn version(files: &Root, program: &Path) -> Fact<u32> {
    // Java 8's launcher may be in jre/bin.
    let in_home = program.ancestors().skip(2).take(2).find_map(|home| {
        let Ok(version) = files.field(&home.join("release").to_string_lossy(), "JAVA_VERSION=")
        else {
            let has = |jar| files.resolve(&home.join(jar)).is_ok();
            return (has("lib/rt.jar") || has("jre/lib/rt.jar")).then_some(8);
        };
        let version = version.trim_matches('"');
        let version = version.strip_prefix("1.").unwrap_or(version);
        version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    });
    in_home.ok_or_else(|| format!("no `release` file lies above {}", program.display()))
}

fn heap(launch: &Launch, memory: &Fact<Size>) -> Fact<Chosen<Size>> {
    if let Some(value) = launch.size(&["-Xmx", "-XX:MaxHeapSize="]) {
        return Ok(Chosen { value, origin: None });
    }
    let (percent, origin) = match percentage(launch, "Max") {
        Some(percent) => (percent, "as a share of the memory"),
        None => (25.0, "by default, a quarter of the memory"),
    };
    let share = Size((memory.clone()?.0 as f64 * percent / 100.0) as u64);
    Ok(match initial_heap(launch) {
        Some(value) if value > share => Chosen { value, origin: Some("from -Xms") },
        _ => Chosen { value: share, origin: Some(origin) },
    })
}

fn initial_heap(launch: &Launch) -> Option<Size> {
    launch.size(&["-Xms", "-XX:InitialHeapSize="])
}

fn percentage(launch: &Launch, of: &str) -> Option<f64> {
    let number = |form| launch.value(&[&format!("-XX:{of}RAM{form}=")])?.parse::<f64>().ok();
    number("Percentage").or_else(|| Some(100.0 / number("Fraction")?))
}

fn collector(launch: &Launch, java: &Fact<u32>, machine: &Machine) -> Fact<Chosen<Collector>> {
    use Collector::*;
    let all = [G1, Z, Shenandoah, Parallel, ConcMarkSweep, Serial, Epsilon];
    let is_on = |name: &str| launch.switch(name) == Some(true);
    let named = all.into_iter().find(|it| is_on(&it.switch()));
    if let Some(value) = named.or(is_on("UseParallelOldGC").then_some(Parallel)) {
        return Ok(Chosen { value, origin: None });
    }
    let given = launch.value(&["-XX:ActiveProcessorCount="]).and_then(|it| it.parse().ok());
    let is_small =
        given.or(machine.processors) == Some(1) || machine.memory.clone()? < Size::mib(1792);
    if is_small && !is_on("AlwaysActAsServerClassMachine") {
        let origin = Some("the default with one processor or under 1792 MiB");
        return Ok(Chosen { value: Serial, origin });
    }
    Ok(match java.as_ref().map_err(|why| format!("{NO_VERSION}: {why}"))? {
        ..=8 => Chosen { value: Parallel, origin: Some("the default of Java 8") },
        _ => Chosen { value: G1, origin: Some("by default") },
    })
}

/// G1 aims at 2048 regions. Java 8 goes by the mean of the initial and the largest heap and rounds
/// down; from 15 on it goes by the largest and rounds up.
fn region(
    launch: &Launch,
    java: &Fact<u32>,
    heap: Size,
    memory: &Fact<Size>,
) -> Fact<Chosen<Size>> {
    let given = launch.size(&["-XX:G1HeapRegionSize="]);
    let initial = initial_heap(launch).map_or_else(
        || {
            Ok((memory.clone()?.0 as f64 * percentage(launch, "Initial").unwrap_or(1.5625) / 100.0)
                as u64)
        },
        |size| Fact::Ok(size.0),
    )?;
    let wanted = |heap: u64| {
        let chosen = (heap / 2048).min(Size::mib(32).0);
        given.map_or(chosen, |it| it.0).clamp(Size::mib(1).0, Size::mib(512).0)
    };
    let old = 1 << wanted(heap.0.midpoint(initial.min(heap.0))).ilog2();
    let new = wanted(heap.0).next_power_of_two();
    let value = match java {
        Ok(..15) => old,
        Err(why) if old != new => return Err(format!("{NO_VERSION}: {why}")),
        _ => new,
    };
    Ok(Chosen { value: Size(value), origin: given.is_none().then_some("by default") })
}

impl Collector {
    /// As in `-XX:+UseG1GC`.
    pub(crate) fn switch(self) -> String {
        format!("Use{self:?}GC")
    }
}

impl fmt::Display for Collector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Z => f.write_str("ZGC"),
            Self::ConcMarkSweep => f.write_str("CMS"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl<T: fmt::Display> fmt::Display for Chosen<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.value)?;
        self.origin.map_or(Ok(()), |origin| write!(f, " ({origin})"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jvm(java: Fact<u32>, options: &str) -> Jvm {
        let command = format!("java {options} kafka.Kafka").replace(' ', "\0");
        let launch = Launch::of_broker(&command, |_| unreachable!()).unwrap();
        Jvm::new(&launch, &java, &Machine { memory: Ok(Size::mib(24_000)), processors: Some(2) })
    }

    /// The regions are those that `-XX:+PrintFlagsFinal` shows on Java 8 and 17 with 24 GB.
    #[test]
    fn heaps_and_regions_are_hotspots() {
        let cases = [
            ("-Xmx1g", 1024, [1, 1]),
            ("-Xmx6g", 6144, [1, 4]),
            ("-Xmx6g -Xms6g", 6144, [2, 4]),
            ("-Xmx12g -Xms4g", 12_288, [4, 8]),
            ("-Xmx6g -XX:G1HeapRegionSize=3m", 6144, [2, 4]),
            ("-XX:MaxRAMPercentage=50.0", 12_000, [2, 8]),
            ("-XX:MaxRAMFraction=2", 12_000, [2, 8]),
            ("-XX:MaxRAM=8g", 2048, [1, 1]),
            ("-XX:MaxHeapSize=2g -Xmx1g", 1024, [1, 1]),
            ("-Xmx1g -XX:MaxHeapSize=2g", 2048, [1, 1]),
            ("-Xms8g", 8192, [4, 4]),
        ];
        for (options, heap, regions) in cases {
            for (java, region) in [8, 17].into_iter().zip(regions) {
                let jvm = jvm(Ok(java), options);
                let sizes = [jvm.heap, jvm.region].map(|it| it.unwrap().value);
                assert_eq!(sizes, [heap, region].map(Size::mib), "Java {java}, {options}");
            }
        }
    }

    #[test]
    fn an_unknown_version_hides_only_what_depends_on_it() {
        let unknown = |options| jvm(Err("why".into()), options);
        assert!(unknown("-Xmx6g").region.is_err() && unknown("-Xmx6g").collector.is_err());
        assert_eq!(unknown("-Xmx1g").region.unwrap().value, Size::mib(1));
        assert_eq!(unknown("-XX:+UseZGC").collector.unwrap().value, Collector::Z);
    }
}
