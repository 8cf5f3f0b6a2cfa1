//! Timing a contender's turn from outside its process.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::lab::{Rival, StandingBroker};

use super::bench::{Peer, Program, process};
use super::contender::{Contender, Klamm};
use super::log::Tally;
use super::reading::Reading;
use super::results::Turn;
use super::workload::Workload;

/// How long a turn may take, beyond the time in which its records arrive.
const PATIENCE: Duration = Duration::from_secs(90);

/// Enough for any client to connect and send its first fetch.
const CONNECTING: Duration = Duration::from_millis(600);

/// A peer stays alive, and so warm. klamm is a new process in each turn.
pub(super) enum Runner {
    Klamm(Klamm),
    Peer { peer: Peer, fields: &'static str, decodes: bool },
}

/// The clocks of a process, as they were at the start.
struct Stopwatch<'a> {
    program: &'a Program,
    wall: Instant,
    cpu: f64,
}

impl Runner {
    pub(super) fn start(
        contender: &Contender,
        workload: &Workload,
        broker: &StandingBroker,
    ) -> Result<Self> {
        let (rival, decodes) = match contender {
            Contender::Klamm(klamm) => return Ok(Self::Klamm(klamm.clone())),
            Contender::Peer(rival) => (*rival, true),
            Contender::Socket => (Rival::Bare, false),
        };
        let peer = Peer::start(rival, rival.consumer()?.current_dir(broker.dir()))?;
        Ok(Self::Peer { peer, fields: contender.fields(workload), decodes })
    }

    /// Reads a topic that is complete.
    pub(super) fn read(&self, reading: &Reading<'_>) -> Result<(Turn, Tally)> {
        match self {
            Self::Klamm(klamm) => {
                // The first pass warms the process, and the third keeps it there to be measured.
                let program = Program::start(&klamm.label, &mut reading.command(klamm, 3))?;
                program.receive(PATIENCE)?;
                self.finish(Stopwatch::start(&program)?, Duration::ZERO)
            }
            Self::Peer { peer, fields, .. } => {
                let stopwatch = Stopwatch::start(&peer.program)?;
                peer.program.send(&format!("{} {fields}", reading.job()))?;
                self.finish(stopwatch, Duration::ZERO)
            }
        }
    }

    /// Follows an empty topic, which `feed` starts to fill for `duration`. Connecting is not timed.
    pub(super) fn follow(
        &self,
        reading: &Reading<'_>,
        duration: Duration,
        feed: impl FnOnce() -> Result<()>,
    ) -> Result<(Turn, Tally)> {
        let program = match self {
            Self::Klamm(klamm) => &Program::start(&klamm.label, &mut reading.command(klamm, 2))?,
            Self::Peer { peer, fields, .. } => {
                peer.program.send(&format!("{} {fields}", reading.job()))?;
                &peer.program
            }
        };
        thread::sleep(CONNECTING);
        let stopwatch = Stopwatch::start(program)?;
        feed()?;
        self.finish(stopwatch, duration)
    }

    pub(super) fn check(&self, read: Tally, written: Tally) -> Result<()> {
        let decodes = !matches!(self, Self::Peer { decodes: false, .. });
        ensure!(
            read.records == written.records && (!decodes || read.checksum == written.checksum),
            "it read {} records with the checksum {}, but {} with {} were written",
            read.records,
            read.checksum,
            written.records,
            written.checksum,
        );
        Ok(())
    }

    fn finish(&self, stopwatch: Stopwatch<'_>, duration: Duration) -> Result<(Turn, Tally)> {
        let (turn, answer) = stopwatch.stop_at_answer(duration + PATIENCE)?;
        let Self::Peer { peer, .. } = self else { return Ok((turn, parse_report(&answer)?)) };
        peer.wait_until_idle()?;
        Ok((turn, Tally::parse(&answer)?))
    }
}

fn parse_report(line: &str) -> Result<Tally> {
    let report: Value = serde_json::from_str(line).with_context(|| format!("it printed {line}"))?;
    let number = |name| report[name].as_u64().with_context(|| format!("no {name} in {line}"));
    Ok(Tally { records: number("records")?, checksum: number("checksum")? })
}

impl<'a> Stopwatch<'a> {
    fn start(program: &'a Program) -> Result<Self> {
        Ok(Self { program, wall: Instant::now(), cpu: process::cpu_of(program.pid())? })
    }

    fn stop_at_answer(self, patience: Duration) -> Result<(Turn, String)> {
        let (pid, mut resident_bytes) = (self.program.pid(), Vec::new());
        let answer = loop {
            if let Some(answer) = self.program.poll(Duration::from_secs(1))? {
                break answer;
            }
            ensure!(self.wall.elapsed() < patience, "it took over {patience:?}");
            resident_bytes.extend(process::resident_memory(pid));
        };
        let seconds = self.wall.elapsed().as_secs_f64();
        let cpu_seconds = process::cpu_of(pid)? - self.cpu;
        let peak_bytes = process::peak_memory(pid).context("it ended before it was measured")?;
        Ok((Turn { seconds, cpu_seconds, peak_bytes, resident_bytes }, answer))
    }
}
