//! `cargo xtask bench-producers`: the producer beside other clients, and under its profiles. Linux only.

mod contender;
mod cost;
mod klamm;
mod latency;
mod linger;
mod profiles;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xtask::lab::{Broker, Rival, Topic, Version};
use xtask::paths;

use self::contender::Contender;
use self::klamm::Klamm;
use super::bench::{self, Peer, Sample, Table, process};

const PARTITIONS: u32 = 6;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The binary to measure [default: a new release build]
    #[arg(long, value_name = "BIN")]
    klamm: Option<PathBuf>,
    /// Measure only these [default: all]
    #[arg(long, value_name = "PART,...", value_delimiter = ',')]
    only: Vec<Part>,
    /// The other clients: java, librdkafka or franz
    #[arg(
        long,
        value_name = "NAME,...",
        value_delimiter = ',',
        default_value = "java,librdkafka,franz",
        hide_possible_values = true
    )]
    rivals: Vec<Rival>,
    /// How many turns each contender gets
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
    /// In the cost part, change a setting for all clients: acks, enable.idempotence, batch.size,
    /// linger.ms, compression.type or buffer.memory
    #[arg(short = 'X', value_name = "NAME=VALUE")]
    properties: Vec<String>,
    /// Where the linger curve goes [default: target/bench-producers/linger.svg]
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Check the benchmark itself, with a hundredth of the records and a tenth of the rates and times
    #[arg(long)]
    quick: bool,
}

/// Those that time latency come first, before gigabytes have passed through the page cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Each client's end-to-end latency, with the settings of the latency profile
    Latency,
    /// Each client's CPU per record and speed, with equal settings
    Cost,
    /// klamm's default settings and its profiles
    Profiles,
    /// klamm under each linger.ms, with a chart
    Linger,
}

/// What every part works with.
struct Bench {
    broker: Broker,
    klamm: Klamm,
    /// Where the peers run, and find their values.
    folder: PathBuf,
    rounds: usize,
    /// What rates and times are divided by. Counts are divided by its square.
    shrink: u64,
}

pub(crate) fn run(options: Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the other clients' programs are written for Linux");
    let chosen = |part: &Part| options.only.is_empty() || options.only.contains(part);
    let settings = cost::settings(&options.properties)?;
    let has_rivals = chosen(&Part::Latency) || chosen(&Part::Cost);
    let rivals = if has_rivals { &options.rivals[..] } else { &[] };
    let shrink = if options.quick { 10 } else { 1 };
    let (bench, contenders) =
        Bench::start(bench::klamm(options.klamm)?, rivals, options.rounds.get(), shrink)?;
    let plot = options.plot.unwrap_or_else(|| bench.folder.join("linger.svg"));

    let start = Instant::now();
    for part in Part::value_variants().iter().filter(|part| chosen(part)) {
        eprintln!("Measuring {}", format!("{part:?}").to_lowercase());
        let section = match part {
            Part::Latency => latency::measure(&bench, &contenders),
            Part::Cost => cost::measure(&bench, &contenders, &settings, &cost::WORKLOADS),
            Part::Profiles => profiles::measure(&bench),
            Part::Linger => linger::measure(&bench, &plot),
        }?;
        println!("{section}");
    }
    eprintln!("Measured for {} s", start.elapsed().as_secs());
    Ok(())
}

/// The cost part on its first workload, for the race.
pub(super) fn plain_cost(klamm: PathBuf, rivals: &[Rival], rounds: usize) -> Result<String> {
    let (bench, contenders) = Bench::start(klamm, rivals, rounds, 1)?;
    cost::measure(&bench, &contenders, &cost::settings(&[])?, &cost::WORKLOADS[..1])
}

fn start_broker() -> Result<Broker> {
    eprintln!("Starting Kafka {}", Version::V4_3.release());
    Broker::builder(Version::V4_3)
        .full_speed()
        .set("num.partitions", PARTITIONS)
        // A turn's topic is gone before the next turn, and mostly before it reaches the disk.
        .set("log.segment.delete.delay.ms", 100)
        .set("log.initial.task.delay.ms", 0)
        .start()
}

impl Bench {
    fn start(
        klamm: PathBuf,
        rivals: &[Rival],
        rounds: usize,
        shrink: u64,
    ) -> Result<(Self, Vec<Contender>)> {
        let folder = paths::target().join("bench-producers");
        fs::create_dir_all(&folder)?;
        // All building comes first, so that a failure costs no broker.
        let mut contenders = vec![Contender::Klamm];
        for &rival in rivals {
            let peer = Peer::start(rival, rival.producer()?.current_dir(&folder))?;
            contenders.push(Contender::Peer(peer));
        }
        let broker = start_broker()?;
        let klamm = Klamm::new(klamm, broker.address());
        let bench = Self { broker, klamm, folder, rounds, shrink };
        bench.warm_up_broker()?;
        Ok((bench, contenders))
    }

    /// Gives `turn` a new topic, and checks that it leaves there as many records as it says.
    fn on_new_topic<T>(&self, turn: impl FnOnce(&str) -> Result<(T, u64)>) -> Result<T> {
        let topic = Topic::create(&self.broker)?;
        let (outcome, sent) = turn(topic.name())?;
        let stored = topic.records()?;
        ensure!(stored == sent, "{sent} records were sent, but the end offsets add up to {stored}");
        topic.delete()?;
        Ok(outcome)
    }

    /// For each of `entrants`, what its turns gave.
    fn take_turns<E, T>(
        &self,
        entrants: &[E],
        turn: impl Fn(&E) -> Result<T>,
    ) -> Result<Vec<Vec<T>>> {
        let mut outcomes: Vec<_> = entrants.iter().map(|_| Vec::new()).collect();
        for index in bench::turns(entrants.len(), self.rounds) {
            outcomes[index].push(turn(&entrants[index])?);
        }
        Ok(outcomes)
    }

    fn count(&self, full: u64) -> u64 {
        full / self.shrink.pow(2)
    }

    /// The broker's JVM compiles its produce and fetch paths only after many requests.
    fn warm_up_broker(&self) -> Result<()> {
        eprintln!("Warming the broker up");
        let (rate, count) = (10_000 / self.shrink, self.count(200_000));
        let flags = format!("--profile latency --rate {rate} --count {count} --warm-up 0s");
        self.on_new_topic(|topic| Ok((self.klamm.perf("latency", topic, &flags)?, count))).map(drop)
    }
}

fn sample<T>(turns: &[T], figure: impl Fn(&T) -> f64) -> Sample {
    turns.iter().map(figure).collect()
}
