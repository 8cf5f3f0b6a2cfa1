//! From the start of a process to the first record that it prints.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::bench::{self, Program, Sample, Table, process};
use super::contender::Klamm;
use super::workload::MAIN;

/// A start takes milliseconds, so each round can afford several.
const STARTS_A_ROUND: usize = 7;

pub(super) fn measure(builds: &[Klamm], rounds: usize) -> Result<String> {
    let log = MAIN[0].log;
    let broker = log.site.up()?;
    log.fill(&broker)?;
    let words = format!("-C -b {} -t {} -o beginning -c 1 -u -q", broker.address(), log.topic());
    let command = |program: &std::path::Path, flags: &[String]| {
        let mut command = Command::new(program);
        // Neither is to find a file of settings.
        command.args(words.split(' ')).args(flags).env_remove("HOME").env_remove("KCAT_CONFIG");
        command
    };
    let mut entrants = vec![(kcat()?, command("kcat".as_ref(), &[]), Sample::default())];
    for Klamm { label, binary, flags } in builds {
        entrants.push((label.clone(), command(binary, flags), Sample::default()));
    }

    let starts = rounds * STARTS_A_ROUND;
    for (turn, index) in bench::turns(entrants.len(), 1 + starts).enumerate() {
        let is_warm_up = turn < entrants.len();
        let (name, command, millis) = &mut entrants[index];
        thread::sleep(Duration::from_millis(50));
        let start = Instant::now();
        let program = Program::start(name, command)?;
        let line = program.receive(Duration::from_secs(30))?;
        if !is_warm_up {
            millis.add(start.elapsed().as_secs_f64() * 1e3);
        }
        ensure!(line.len() == log.value_bytes as usize, "{name} printed `{line}`, not a value");
    }

    let mut table = Table::new(["Program", "Milliseconds"]);
    entrants.into_iter().for_each(|(name, _, millis)| table.push([name, format!("{millis:.1}")]));
    Ok(format!(
        "## From process start to the first record\n\nMedian and range of {starts} starts.\n\n{table}"
    ))
}

fn kcat() -> Result<String> {
    let banner = process::read(Command::new("kcat").arg("-V")).context("`start` needs kcat")?;
    let after = |word: &str| banner.split_once(word)?.1.split_whitespace().next();
    let versions = after("\nVersion ").zip(after(", librdkafka "));
    let (own, library) = versions.with_context(|| format!("no versions in {banner}"))?;
    Ok(format!("kcat {own} on librdkafka {library}"))
}
