//! The flags, and the runs that they stand for.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::value_parser;
use jiff::SignedDuration;

use super::arrivals::{MAX_RECORDS, STAMP_BYTES};
use super::latency::Trial;
use super::records::{MAX_KEYS, MAX_SIZE, Records};
use super::schedule::{MAX_RATE, Rate, Schedule};
use super::sweep::Sweep;
use crate::args::ClientArgs;
use crate::exit::Usage;
use crate::measure::grouped;

/// Without `-c` or `--duration`, `produce` stops at the first of these.
const DEFAULT_COUNT: u64 = 1_000_000;
const DEFAULT_BYTES: u64 = 100_000_000;

const DEFAULT_RATE: Rate = Rate(NonZeroU64::new(1000).unwrap());
const DEFAULT_DURATION: Duration = Duration::from_secs(10);
const DEFAULT_WARM_UP: Duration = Duration::from_secs(2);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Debug, clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(in crate::commands::perf) client: ClientArgs,
    /// The topic to write to. Name a scratch one: the records stay there
    // Not required of clap, which would then ask for it with `-X list` too.
    #[arg(short, long, help_heading = "Records")]
    topic: Option<String>,
    #[command(flatten)]
    values: ValuesArgs,
    /// Use this many different keys, in turn; with 0, keys are null
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Records")]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_KEYS))]
    keys: u64,
    /// Stop after this many records [default for produce: 1000000, or 100 MB if that is less]
    #[arg(short, long, value_name = "N", help_heading = "Run")]
    count: Option<NonZeroU64>,
    /// Stop after this long, such as 30s or 5m [default for latency: 10s]
    #[arg(long, value_name = "TIME", value_parser = positive_time, help_heading = "Run")]
    duration: Option<Duration>,
    /// Records a second [default for produce: full speed; for latency: 1000]
    #[arg(long, value_name = "N", help_heading = "Run")]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_RATE))]
    rate: Option<u64>,
    /// Before timing latency, send for this long [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Run")]
    warm_up: Option<Duration>,
    /// When timing latency, wait this long for records that are acknowledged [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = positive_time, help_heading = "Run")]
    timeout: Option<Duration>,
    /// For each value of a property, time the latency at --rate for --duration, and send -c records
    /// at full speed. The value `default` leaves the property as it is
    #[arg(long, value_name = "NAME=A,B,...", help_heading = "Report")]
    pub(super) sweep: Option<Sweep>,
    /// Draw the sweep as a chart
    #[arg(long, value_name = "FILE.svg", requires = "sweep", help_heading = "Report")]
    #[arg(value_parser = svg_path)]
    pub(super) plot: Option<PathBuf>,
    /// Print a line of JSON in place of the table
    #[arg(long, help_heading = "Report")]
    pub(super) json: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct ValuesArgs {
    /// The bytes in each value
    #[arg(long, value_name = "BYTES", default_value = "100", help_heading = "Records")]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_SIZE))]
    pub(super) size: u64,
}

impl Args {
    pub(super) fn topic(&self) -> Result<&str, Usage> {
        let missing = || Usage("there is no topic to write to; name a scratch one with -t".into());
        self.topic.as_deref().ok_or_else(missing)
    }

    pub(super) fn records(&self, schedule: &Schedule) -> Records {
        Records::new(self.values.size as usize, self.keys, schedule.count.unwrap_or(u64::MAX))
    }

    /// The run of `perf produce`.
    pub(super) fn speed_schedule(&self) -> Result<Schedule> {
        if self.warm_up.or(self.timeout).is_some() {
            bail!(Usage("--warm-up and --timeout are for `perf latency` and --sweep".into()));
        }
        let due = self.rate().zip(self.duration).map(|(rate, time)| rate.records_in(time));
        let count = match self.duration {
            Some(_) => self.count.map(u64::from).into_iter().chain(due).min(),
            None => self.full_speed().count,
        };
        Ok(Schedule { count, time: self.duration, rate: self.rate() })
    }

    /// A sweep's run at full speed.
    pub(super) fn full_speed(&self) -> Schedule {
        let default = DEFAULT_COUNT.min(DEFAULT_BYTES / self.values.size.max(1));
        Schedule { count: Some(self.count.map_or(default, u64::from)), time: None, rate: None }
    }

    /// The run of `perf latency`, or that of a sweep, where `-c` belongs to the other run.
    pub(super) fn trial(&self) -> Result<Trial> {
        if self.values.size < STAMP_BYTES as u64 {
            bail!(Usage(format!(
                "timing latency needs a --size of {STAMP_BYTES} or more, to mark each record"
            )));
        }
        let rate = self.rate().unwrap_or(DEFAULT_RATE);
        let count = self.count.filter(|_| self.sweep.is_none()).map(u64::from);
        let bounds = count.into_iter().chain(self.duration.map(|time| rate.records_in(time)));
        let timed = bounds.min().unwrap_or(rate.records_in(DEFAULT_DURATION));
        let warm_up = rate.records_in(self.warm_up.unwrap_or(DEFAULT_WARM_UP));
        if timed.saturating_add(warm_up) > MAX_RECORDS {
            let most = grouped(MAX_RECORDS);
            bail!(Usage(format!(
                "a latency run has at most {most} records; lower -c, --rate or --duration"
            )));
        }
        Ok(Trial::new(rate, warm_up, timed, self.timeout.unwrap_or(DEFAULT_TIMEOUT)))
    }

    fn rate(&self) -> Option<Rate> {
        self.rate.and_then(NonZeroU64::new).map(Rate)
    }
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let signed = text.parse::<SignedDuration>().ok();
    let time = signed.and_then(|it| Duration::try_from(it).ok()).filter(|it| *it <= MAX_DURATION);
    time.ok_or("expected a time of up to a year with its unit, such as 500ms, 30s, 5m or 2h")
}

fn positive_time(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?).filter(|time| !time.is_zero()).ok_or("it must be above 0")
}

/// A wrong path should not come to light only after the runs.
fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg")) {
        return Err("the chart is SVG, so the name must end in .svg");
    }
    match path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        Some(folder) if !folder.is_dir() => Err("its folder does not exist"),
        _ => Ok(path),
    }
}
