//! Throughput against latency, for each value of one property.

use std::str::FromStr;
use std::{fmt, fs};

use anyhow::{Context, Result, bail};
use klamm::Properties;
use serde_json::{Value, json};

use super::latency::Timed;
use super::schedule::Rate;
use super::sender::{self, Sent};
use super::{Args, Clients, chart};
use crate::exit::Usage;
use crate::measure::grouped;
use crate::output::{self, Align, Table, Tone};

/// Stands for the value that the other flags give, or else klamm's own.
const UNCHANGED: &str = "default";

#[derive(Clone)]
pub(super) struct Sweep {
    /// As it was typed. It is checked later, since clap would quote it in an error.
    text: String,
}

#[derive(Debug)]
pub(super) struct Curve<'a> {
    pub(super) property: &'a str,
    pub(super) rate: Rate,
    pub(super) points: Vec<Point<'a>>,
}

#[derive(Debug)]
pub(super) struct Point<'a> {
    pub(super) value: &'a str,
    pub(super) full_speed: Sent,
    pub(super) paced: Timed,
}

impl Sweep {
    pub(super) async fn run(&self, base: &Properties, args: &Args) -> Result<()> {
        let (property, values) = split(&self.text)?;
        let (topic, trial, schedule) = (args.topic()?, args.trial()?, args.full_speed());
        // A wrong value is found before anything is written.
        let all = values.iter().map(|value| clients(base, property, value));
        let all = all.collect::<Result<Vec<_>>>()?;

        // Latency goes first, before the broker has the other runs' data to write out.
        let (mut paced, mut points) = (Vec::new(), Vec::new());
        for (value, clients) in values.iter().zip(&all) {
            let (records, name) = (args.records(&trial.schedule()), format!("{property}={value}"));
            let timed = trial.run(clients, topic, records, &format!("timing {name}")).await;
            paced.push(timed.context(name)?);
        }
        for ((value, clients), paced) in values.into_iter().zip(&all).zip(paced) {
            let (records, name) = (args.records(&schedule), format!("{property}={value}"));
            let sent = sender::run(
                &clients.producer,
                topic,
                records,
                schedule,
                &format!("writing {name}"),
            )
            .await;
            points.push(Point { value, full_speed: sent.context(name)?, paced });
        }

        let curve = Curve { property, rate: trial.rate, points };
        let report = if args.json { format!("{}\n", curve.to_json()) } else { curve.to_string() };
        // Neither a closed pipe nor a full disk costs both the table and the chart.
        let printed = output::print(report);
        if let Some(path) = &args.plot {
            let failure = || format!("cannot write {}", path.display());
            fs::write(path, chart::draw(&curve)?).with_context(failure)?;
        }
        Ok(printed?)
    }
}

pub(crate) fn split(text: &str) -> Result<(&str, Vec<&str>)> {
    let (property, values) = text.split_once('=').unwrap_or_default();
    let (property, values) = (property.trim(), Vec::from_iter(values.split(',').map(str::trim)));
    if property.is_empty() || values.contains(&"") {
        bail!(Usage("--sweep takes a property and its values, such as linger.ms=0,5,20".into()));
    }
    Ok((property, values))
}

fn clients(base: &Properties, property: &str, value: &str) -> Result<Clients> {
    let mut properties = base.clone();
    if value == UNCHANGED {
        return Clients::new(&properties);
    }
    properties.set(property, value);
    let clients = Clients::new(&properties)?;
    if Properties::from_iter([(property, value)]).iter().next().is_none() {
        bail!(Usage(format!(
            "{property} cannot be swept: it is a secret, or klamm does not apply it"
        )));
    }
    Ok(clients)
}

impl FromStr for Sweep {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { text: text.to_owned() })
    }
}

/// Leaves out the text, which may hold a password.
impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").finish_non_exhaustive()
    }
}

impl Curve<'_> {
    fn to_json(&self) -> Value {
        let point = |it: &Point<'_>| json!({"value": it.value, "produce": it.full_speed.to_json(), "latency": it.paced.to_json()});
        json!({"property": self.property, "points": self.points.iter().map(point).collect::<Value>()})
    }
}

impl fmt::Display for Curve<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heads =
            ["RECORDS/S", "CPU NS", "P50 MS", "P99 MS", "P99.9 MS", "MAX MS", "RECORDS/BATCH"];
        let [a, b, c, d, e, g, h] = heads.map(|head| (head, Align::Right));
        let mut table =
            Table::new([(self.property, Align::Left), a, b, c, d, e, g, h, ("", Align::Left)]);
        for Point { value, full_speed, paced } in &self.points {
            let [p50, p99, p999, max] =
                paced.arrivals.millis().map(|millis| format!("{millis:.2}"));
            table.push([
                value,
                &grouped(full_speed.records_a_second()),
                &grouped(full_speed.cpu_nanos_each()),
                &p50,
                &p99,
                &p999,
                &max,
                &format!("{:.1}", paced.sent.records_a_batch()),
                if paced.sent.fell_behind() { "rate not reached" } else { "" },
            ]);
        }
        let rate = grouped(self.rate.get());
        let note = format!(
            "Speed and CPU a record are at full speed; the rest is at {rate} records a second."
        );
        writeln!(f, "{table}\n{}", Tone::Faint.paint(&note))
    }
}
