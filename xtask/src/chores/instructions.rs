//! `cargo xtask bench`: instructions per record on the decode paths, against committed limits.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::paths;

use super::bench::{Table, process};
use super::cargo;

/// Counts repeat exactly, but another compiler or C library moves them a little.
const HEADROOM: f64 = 1.03;

/// How many passes are counted, after one that fills the pools.
const WARM_PASSES: u32 = 4;

const HEAD: &str =
    "# The most instructions a record. `cargo xtask bench --update` writes this file.\n";

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Set the limits a little above the present counts
    #[arg(long)]
    update: bool,
}

type Limits = BTreeMap<String, f64>;

pub(crate) fn run(options: Options) -> Result<()> {
    process::read(Command::new("valgrind").arg("--version")).context("install Valgrind")?;
    let build = ["build", "--release", "--package", "klamm-benches", "--bin", "decode"];
    cargo::run(cargo::command().args(build))?;
    let program = paths::target().join("release/decode");
    let mut counts = Vec::new();
    for shape in process::read(&mut Command::new(&program))?.lines() {
        counts.push((shape.to_owned(), per_record(&program, shape).context(shape.to_owned())?));
    }

    let path = paths::root().join(format!("benches/instructions-{ARCH}.txt"));
    if options.update {
        let line = |(shape, count): &(_, f64)| format!("{shape} {:.1}\n", count * HEADROOM);
        fs::write(&path, HEAD.to_owned() + &counts.iter().map(line).collect::<String>())?;
    }
    let read = || parse(&fs::read_to_string(&path)?);
    let limits =
        read().with_context(|| format!("cannot read {}; --update writes it", path.display()))?;

    let mut table = Table::new(["Records", "Instructions a record", "Limit"]);
    for (shape, count) in &counts {
        let limit = limits.get(shape).map_or("-".into(), |limit| format!("{limit:.1}"));
        table.push([format!("`{shape}`"), format!("{count:.1}"), limit]);
    }
    print!("{table}");
    let faults = faults(&counts, &limits).join("\n  ");
    ensure!(
        faults.is_empty(),
        "against {}:\n  {faults}\nIf that is meant, run --update",
        path.display()
    );
    Ok(())
}

/// The difference of two runs leaves out the first pass.
fn per_record(program: &Path, shape: &str) -> Result<f64> {
    let ((cold, few), (all, many)) =
        (count(program, shape, 1)?, count(program, shape, 1 + WARM_PASSES)?);
    ensure!(
        all > cold,
        "callgrind counted nothing in `decode_and_visit`: was it renamed or inlined?"
    );
    Ok((all - cold) as f64 / (many - few) as f64)
}

/// The instructions, and the records that they were for.
fn count(program: &Path, shape: &str, passes: u32) -> Result<(u64, u64)> {
    let profile = paths::target().join(format!("callgrind.{shape}.out"));
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--tool=callgrind", "--toggle-collect=*::decode_and_visit"]);
    valgrind.arg(format!("--callgrind-out-file={}", profile.display()));
    let records = process::read(valgrind.arg(program).arg(shape).arg(passes.to_string()))?;
    let text = fs::read_to_string(&profile)?;
    let total = text.lines().find_map(|line| line.strip_prefix("totals: "));
    let total = total.with_context(|| format!("{} has no totals", profile.display()))?;
    Ok((total.parse()?, records.trim().parse()?))
}

fn parse(text: &str) -> Result<Limits> {
    let entry = |line: &str| {
        let (shape, limit) = line.split_once(' ')?;
        Some((shape.to_owned(), limit.parse().ok().filter(|it: &f64| it.is_finite())?))
    };
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| entry(line).with_context(|| format!("`{line}` is not a name and a limit")))
        .collect()
}

fn faults(counts: &[(String, f64)], limits: &Limits) -> Vec<String> {
    let over = counts.iter().filter_map(|(shape, count)| match limits.get(shape) {
        None => Some(format!("{shape} has no limit")),
        Some(limit) => {
            (count > limit).then(|| format!("{shape} takes {count:.1}, over {limit:.1}"))
        }
    });
    let unused = limits.keys().filter(|name| counts.iter().all(|(shape, _)| shape != *name));
    over.chain(unused.map(|name| format!("{name} has a limit, but was not measured"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_limits_must_match() {
        let limits = parse("# A comment\nplain 100.0\nlz4 200\ngone 1\n").unwrap();
        let counts = [("plain", 100.0), ("lz4", 200.1), ("new", 5.0)];
        let expected = [
            "lz4 takes 200.1, over 200.0",
            "new has no limit",
            "gone has a limit, but was not measured",
        ];
        assert_eq!(faults(&counts.map(|(shape, count)| (shape.into(), count)), &limits), expected);
        assert!(parse("plain NaN\n").is_err());
    }
}
