//! `cargo xtask fuzz`.

mod stats;

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xtask::paths;

use self::stats::Stats;
use super::bench::Table;
use super::bench::process::cpu_of_ended_children;
use super::cargo;

/// Room for the sanitizer's own memory, and little more.
const RSS_LIMIT_MIB: u32 = 2048;

/// Twice the default limit on a frame or an inflated batch: more means that a length was believed.
const ALLOCATION_LIMIT_MIB: u32 = 256;

/// An input that takes this long counts as a hang.
const TIMEOUT_SECONDS: u32 = 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The targets to run [default: all]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// `address` is slower, and checks the memory accesses of the codecs too
    // Not `none`: the limit on one allocation needs a sanitizer's hooks, and `leak` is the cheapest.
    #[arg(long, value_name = "NAME", default_value = "leak", value_parser = ["leak", "address"])]
    sanitizer: String,
}

pub(crate) fn run(options: Options) -> Result<()> {
    cargo::read(cargo::nightly().arg("--version")).ok().context(
        "fuzzing needs nightly Rust from rustup: run `rustup toolchain install nightly`",
    )?;
    cargo::read(cargo::nightly().args(["fuzz", "--version"]))
        .ok()
        .context("fuzzing needs cargo-fuzz: run `cargo install cargo-fuzz`")?;

    let known = cargo::read(cargo::nightly().args(["fuzz", "list", "--fuzz-dir", "fuzz"]))?;
    let known: Vec<_> = known.lines().map(String::from).collect();
    for target in &options.targets {
        ensure!(known.contains(target), "`{target}` is none of the targets: {}", known.join(", "));
    }
    let targets = if options.targets.is_empty() { &known } else { &options.targets };

    let mut table = Table::new(["Target", "Runs", "Edges", "CPU s"]);
    let outcome = targets.iter().try_for_each(|target| {
        let row = options.fuzz(target).with_context(|| format!("the fuzz target `{target}`"));
        row.map(|row| table.push(row))
    });
    print!("\n{table}");
    outcome
}

impl Options {
    fn fuzz(&self, target: &str) -> Result<[String; 4]> {
        // Apart, so that the compiler's time is not counted.
        cargo::run(&mut self.cargo_fuzz("build", target))?;

        let corpus = paths::root().join("fuzz/corpus").join(target);
        fs::create_dir_all(&corpus)?;
        // These two take the same input.
        let seeds = [target].into_iter().chain((target == "differential").then_some("protocol"));
        let seeds = seeds.map(|name| paths::root().join("fuzz/seeds").join(name));
        let mut command = self.cargo_fuzz("run", target);
        // libFuzzer writes only to the first folder, so the seeds stay as committed.
        command.arg(corpus).args(seeds.filter(|folder| folder.is_dir())).arg("--").args([
            format!("-max_total_time={}", self.seconds),
            format!("-rss_limit_mb={RSS_LIMIT_MIB}"),
            format!("-malloc_limit_mb={ALLOCATION_LIMIT_MIB}"),
            format!("-timeout={TIMEOUT_SECONDS}"),
            "-print_final_stats=1".to_owned(),
        ]);

        let before = cpu_of_ended_children().ok();
        let Stats { runs, edges } = watch(&mut command)?;
        let cpu = before.zip(cpu_of_ended_children().ok());
        let cpu = cpu.map_or("-".to_owned(), |(before, after)| format!("{:.0}", after - before));
        Ok([target.to_owned(), runs.to_string(), edges.to_string(), cpu])
    }

    fn cargo_fuzz(&self, action: &str, target: &str) -> Command {
        let mut command = cargo::nightly();
        command.args(["fuzz", action, "--fuzz-dir", "fuzz", "--features", "libfuzzer"]);
        command.args(["--sanitizer", &self.sanitizer, "--codegen-units", "16"]);
        command.arg("--target-dir").arg(paths::target().join("fuzz")).arg(target);
        // LTO slows the build, and can break the linking of coverage instrumentation.
        command.env("CARGO_PROFILE_RELEASE_LTO", "false");
        command.env("LSAN_OPTIONS", "suppressions=fuzz/leaks.supp:print_suppressions=0");
        if self.sanitizer == "address" {
            // cargo-fuzz instruments only Rust.
            command.env("CFLAGS", "-fsanitize=address");
        }
        command
    }
}

/// Runs libFuzzer, and passes on what it says.
fn watch(command: &mut Command) -> Result<Stats> {
    let mut fuzzer = command.stderr(Stdio::piped()).spawn().context("cannot run Cargo")?;
    let mut stats = Stats::default();
    for line in BufReader::new(fuzzer.stderr.take().expect("it is piped")).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        writeln!(io::stderr(), "{line}")?;
        stats.read(&line);
    }
    let status = fuzzer.wait()?;
    ensure!(status.success(), "it failed ({status})");
    Ok(stats)
}
