//! `klamm perf produce` and `perf latency`, which write made-up records.
//!
//! A `sender` thread sends `records` on a `schedule`. For latency, a consumer beside it hands what it
//! reads to `arrivals`. A `sweep` does both kinds of run for each value of a property.

mod args;
mod arrivals;
mod chart;
mod clients;
mod latency;
mod records;
mod report;
mod schedule;
mod sender;
pub(crate) mod sweep;

use anyhow::Result;
use klamm::ProducerBuilder;

pub(crate) use self::args::{Args, ValuesArgs};
use self::clients::Clients;
use self::records::Records;
use crate::output;

/// What a command is there to measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Speed,
    Latency,
}

pub(super) async fn run(goal: Goal, args: Args) -> Result<()> {
    let properties = args.client.with_brokers(&[])?;
    if let Some(sweep) = &args.sweep {
        return sweep.run(&properties, &args).await;
    }
    let topic = args.topic()?;
    let (json, table) = match goal {
        Goal::Speed => {
            let (builder, schedule) =
                (ProducerBuilder::from_properties(&properties)?, args.speed_schedule()?);
            let sent =
                sender::run(&builder, topic, args.records(&schedule), schedule, "writing").await?;
            (sent.to_json(), sent.to_string())
        }
        Goal::Latency => {
            let (clients, trial) = (Clients::new(&properties)?, args.trial()?);
            let timed =
                trial.run(&clients, topic, args.records(&trial.schedule()), "timing").await?;
            (timed.to_json(), timed.to_string())
        }
    };
    Ok(output::print(if args.json { format!("{json}\n") } else { table })?)
}

pub(super) fn print_values(args: &ValuesArgs) -> Result<()> {
    Ok(output::print(Records::new(args.size as usize, 0, u64::MAX).into_lines())?)
}
