//! `cargo xtask race`: klamm beside other consumers. Linux only. `docs/race.md` has the method.

mod chart;
mod contender;
mod first_record;
mod heat;
mod log;
mod reading;
mod report;
mod results;
mod runner;
mod setup;
mod workload;

use std::fs;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;
use xtask::lab::Rival;
use xtask::paths;

use self::contender::{Contender, Klamm};
use self::results::Results;
use self::workload::{MAIN, Workload};
use super::{bench, bench_producers};

/// Stands for the workloads of [`MAIN`].
const TEN: &str = "ten";
const START: &str = "start";
const PRODUCE: &str = "produce";

const EVERY_RIVAL: &str = "socket,barnabas,kacrab,java,franz,krafka,sarama,librdkafka,rdkafka";

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The brokers stay up for the next race. `cargo xtask kafka down` stops them."
)]
pub(crate) struct Options {
    /// What to measure, where `ten` is `plain` to `legacy` [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = part_names())]
    parts: Vec<String>,
    /// Who races beside klamm and the bare loop, or `none`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = EVERY_RIVAL)]
    rivals: Vec<String>,
    /// How many turns each contender gets
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
    /// A binary to measure; may repeat [default: a new release build]
    #[arg(long, value_name = "BIN")]
    klamm: Vec<PathBuf>,
    /// Give klamm's consumer a property, for an experiment; may repeat
    #[arg(short = 'X', value_name = "NAME=VALUE")]
    properties: Vec<String>,
    /// Make each turn of a live workload last this long
    #[arg(long, value_name = "N")]
    live_seconds: Option<NonZeroU64>,
    /// Draw the CPU per record of the ten workloads
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    /// Where the results go [default: target/race.json]
    #[arg(long, value_name = "FILE.json")]
    save: Option<PathBuf>,
    /// Measure nothing, and show these saved results
    #[arg(long, value_name = "FILE.json")]
    #[arg(conflicts_with_all = ["parts", "rivals", "rounds", "klamm", "properties", "live_seconds", "save"])]
    load: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let results = match &options.load {
        Some(path) => Results::load(path)?,
        None => measure(&options)?,
    };
    print!("{}", report::markdown(&results));
    if let Some(path) = &options.chart {
        let written = fs::write(path, chart::draw(&results)?);
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let failures = results.failures();
    ensure!(failures.is_empty(), "not all finished:\n  {}", failures.join("\n  "));
    Ok(())
}

fn measure(options: &Options) -> Result<Results> {
    ensure!(cfg!(target_os = "linux"), "the race reads other processes' clocks as Linux has them");
    let (rivals, builds, rounds) = (options.rivals()?, options.builds()?, options.rounds.get());
    let mut all = vec![Contender::Peer(Rival::Bare)];
    all.extend(builds.iter().cloned().map(Contender::Klamm).chain(rivals));
    let setup = setup::describe(&all, rounds, &options.properties)?;
    let mut results = Results { setup, outcomes: Vec::new(), sections: Vec::new() };
    fs::create_dir_all(paths::target())?;
    let path = options.save.clone().unwrap_or_else(|| paths::target().join("race.json"));

    let heats: Vec<_> = options.workloads().map(|it| (it, Contender::field(&all, &it))).collect();
    heats.iter().try_for_each(|(workload, field)| heat::prepare(workload, field))?;
    // Otherwise new topics would be written to disk during the turns.
    rustix::fs::sync();

    let start = Instant::now();
    for (workload, field) in &heats {
        eprintln!("Racing {} ({} s so far)", workload.name, start.elapsed().as_secs());
        results.outcomes.push(heat::run(workload, field, rounds).context(workload.name)?);
        results.save(&path)?;
    }
    if options.wants(START) {
        results.sections.push(first_record::measure(&builds, rounds).context(START)?);
        results.save(&path)?;
    }
    if options.wants(PRODUCE) {
        results.sections.push(produce(&all, &builds[0], rounds).context(PRODUCE)?);
        results.save(&path)?;
    }
    eprintln!(
        "Measured for {} s. The results are in {}",
        start.elapsed().as_secs(),
        path.display()
    );
    Ok(results)
}

fn produce(all: &[Contender], klamm: &Klamm, rounds: usize) -> Result<String> {
    let producer = |contender: &Contender| match contender {
        Contender::Peer(rival) if rival.produces() => Some(*rival),
        _ => None,
    };
    let rivals: Vec<_> = all.iter().filter_map(producer).collect();
    let section = bench_producers::plain_cost(klamm.binary.clone(), &rivals, rounds)?;
    Ok(section.replacen("## Cost", "## Producing", 1))
}

fn part_names() -> PossibleValuesParser {
    PossibleValuesParser::new(workload::all().map(|it| it.name).chain([START, PRODUCE, TEN]))
}

impl Options {
    fn wants(&self, part: &str) -> bool {
        let is_main = MAIN.iter().any(|it| it.name == part);
        self.parts.is_empty() || self.parts.iter().any(|it| it == part || (is_main && it == TEN))
    }

    fn workloads(&self) -> impl Iterator<Item = Workload> {
        let wanted = workload::all().filter(|it| self.wants(it.name));
        wanted.map(|it| self.live_seconds.map_or(it, |seconds| it.lasting(seconds.get())))
    }

    /// In the order of the default, and each once.
    fn rivals(&self) -> Result<Vec<Contender>> {
        for name in &self.rivals {
            let is_known = name == "none" || EVERY_RIVAL.split(',').any(|it| it == name);
            ensure!(is_known, "--rivals takes none, or some of {EVERY_RIVAL}, but not `{name}`");
        }
        let chosen = EVERY_RIVAL.split(',').filter(|name| self.rivals.iter().any(|it| it == name));
        let contender = |name| match name {
            contender::SOCKET => Ok(Contender::Socket),
            _ => Rival::from_str(name, false).map(Contender::Peer).map_err(anyhow::Error::msg),
        };
        chosen.map(contender).collect()
    }

    /// Several are told apart by their place and their file's name.
    fn builds(&self) -> Result<Vec<Klamm>> {
        let flags: Vec<_> = self.properties.iter().map(|it| format!("-X{it}")).collect();
        let build = |label: String, path: Option<&PathBuf>| {
            Ok(Klamm { label, binary: bench::klamm(path.cloned())?, flags: flags.clone() })
        };
        if self.klamm.len() < 2 {
            return Ok(vec![build("klamm".into(), self.klamm.first())?]);
        }
        let label = |place: usize, path: &PathBuf| {
            format!("klamm {place} ({})", path.file_name().unwrap_or_default().display())
        };
        self.klamm
            .iter()
            .zip(1..)
            .map(|(path, place)| build(label(place, path), Some(path)))
            .collect()
    }
}
