//! What a race runs on and with.

use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result};
use xtask::lab::{Rival, Version};

use super::bench::{Peer, process};
use super::contender::Contender;
use super::results::Setup;

/// Builds the peers too, so that a failure to build comes before any measuring.
pub(super) fn describe(all: &[Contender], rounds: usize, properties: &[String]) -> Result<Setup> {
    let mut versions = Vec::new();
    for contender in all {
        versions.extend(version(contender)?);
    }
    let [new, old] = [Version::V4_3, Version::V0_10_2].map(Version::release);
    versions.push(format!("Kafka {new} and {old} on loopback"));
    let contenders = all.iter().map(|it| it.label().to_owned()).collect();
    Ok(Setup { hardware: hardware()?, rounds, contenders, versions, properties: properties.into() })
}

fn version(contender: &Contender) -> Result<Option<String>> {
    Ok(match contender {
        Contender::Klamm(klamm) => {
            let banner = process::read(Command::new(&klamm.binary).arg("--version"))?;
            let number = banner.split_whitespace().nth(1).context("klamm gave no version")?;
            Some(format!("{} {number}", klamm.label))
        }
        Contender::Peer(rival) => {
            let peer = Peer::start(*rival, &mut rival.consumer()?)?;
            (*rival != Rival::Bare).then_some(peer.name)
        }
        Contender::Socket => None,
    })
}

fn hardware() -> Result<String> {
    let read = |path: &str| fs::read_to_string(path).with_context(|| format!("cannot read {path}"));
    let field = |text: &str, name: &str| {
        let line = text.lines().find(|line| line.starts_with(name))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    };
    let cpu = field(&read("/proc/cpuinfo")?, "model name");
    let memory =
        field(&read("/proc/meminfo")?, "MemTotal").context("no MemTotal in /proc/meminfo")?;
    Ok(format!(
        "{}, {} cores, {:.0} GiB, Linux {}",
        cpu.as_deref().unwrap_or(std::env::consts::ARCH),
        thread::available_parallelism()?,
        memory.trim_end_matches(" kB").parse::<f64>()? / f64::from(1 << 20),
        read("/proc/sys/kernel/osrelease")?.split(['-', '\n']).next().unwrap_or_default(),
    ))
}
