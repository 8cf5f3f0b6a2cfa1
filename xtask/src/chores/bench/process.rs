//! Running programs, and what Linux knows of their costs.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// `USER_HZ`.
const TICKS_PER_SECOND: f64 = 100.0;

/// In seconds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) wall: f64,
    pub(crate) cpu: f64,
}

/// Runs `command` to its end, and returns what it prints.
pub(crate) fn read(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed ({}): {}", output.status, said.trim_end());
    Ok(String::from_utf8(output.stdout)?)
}

/// The mean of some runs with output to /dev/null. CPU time comes in ticks, so short runs need several.
pub(crate) fn time(command: &mut Command, runs: usize) -> Result<Cost> {
    let (start, cpu_before) = (Instant::now(), cpu_of_ended_children()?);
    for _ in 0..runs {
        read(command.stdout(Stdio::null()))?;
    }
    let (wall, cpu) = (start.elapsed().as_secs_f64(), cpu_of_ended_children()? - cpu_before);
    Ok(Cost { wall: wall / runs as f64, cpu: cpu / runs as f64 })
}

/// A tool of the lab without the options that trade the JVM's speed for a quick start.
pub(crate) fn optimising(tool: &Command) -> Command {
    let mut command = Command::new(tool.get_program());
    command.args(tool.get_args().filter(|it| !it.as_encoded_bytes().starts_with(b"-XX:")));
    command
}

/// `VmHWM` in bytes, or `None` once the process has ended.
pub(crate) fn peak_memory(pid: u32) -> Option<u64> {
    memory(pid, "VmHWM:")
}

/// `VmRSS` in bytes, or `None` once the process has ended.
pub(crate) fn resident_memory(pid: u32) -> Option<u64> {
    memory(pid, "VmRSS:")
}

fn memory(pid: u32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status.split_once(field)?.1.split_whitespace().next()?;
    Some(kib.parse::<u64>().ok()? << 10)
}

/// The seconds of all threads of a process, ended ones included, to the nanosecond.
#[cfg(target_os = "linux")]
pub(crate) fn cpu_of(pid: u32) -> Result<f64> {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid.try_into()?));
    let time = clock.and_then(|clock| clock.now());
    let time = time.with_context(|| format!("cannot read the CPU clock of process {pid}"))?;
    Ok(std::time::Duration::from(time).as_secs_f64())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn cpu_of(pid: u32) -> Result<f64> {
    anyhow::bail!("only Linux tells the CPU time of process {pid}")
}

/// In seconds.
pub(crate) fn own_cpu() -> Result<f64> {
    cpu_at(14)
}

/// In seconds.
pub(crate) fn cpu_of_ended_children() -> Result<f64> {
    cpu_at(16)
}

/// Adds user and system time, which start at this field as proc(5) counts them.
fn cpu_at(field: usize) -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let (_, from_third) = stat.rsplit_once(") ").context("/proc/self/stat has no name")?;
    let ticks = from_third.split(' ').skip(field - 3).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}
