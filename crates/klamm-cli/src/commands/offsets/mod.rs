//! `klamm offsets`.

mod kcat;
mod query;
mod report;
mod rows;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use klamm::Admin;

use self::query::{Moment, Query};
use crate::args::ClientArgs;
use crate::exit::{self, Usage};
use crate::output::{print, printable_json};

const EXAMPLES: &str = "Examples:
  klamm offsets -b localhost:9092 -t orders              # where each partition begins and ends
  klamm offsets -b localhost:9092 -t orders --at 15m     # and where it was 15 minutes ago
  klamm offsets -b localhost:9092 -t orders -p 0 --at 2024-05-01T12:00:00Z --json";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A topic, or a partition and its time; may repeat [default: every topic]
    #[arg(short = 't', long = "topic", value_name = "TOPIC[:N[:TIME]]")]
    queries: Vec<Query>,
    /// Show only this partition of each topic; may repeat
    #[arg(short, long = "partition", value_name = "N", requires = "queries")]
    #[arg(value_parser = clap::value_parser!(i32).range(0..))]
    partitions: Vec<i32>,
    /// Also find the offset for an RFC 3339 time, an age such as 15m, or ms since 1970
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<Moment>,
    /// Print one JSON document in place of the table
    #[arg(long)]
    json: bool,
    /// Print what `kcat -Q` does
    #[arg(long, hide = true)]
    kcat: bool,
    #[command(flatten)]
    pub(super) client: ClientArgs,
}

pub(super) async fn run(args: Args) -> Result<()> {
    let mut queries: Vec<_> =
        args.queries.into_iter().flat_map(|query| query.narrow(&args.partitions)).collect();
    if args.kcat && (queries.is_empty() || queries.iter().any(|it| it.moment.is_none())) {
        bail!(Usage("-Q needs -t TOPIC:PARTITION:MILLISECONDS".into()));
    }
    let builder = args.client.consumer()?;
    let admin = builder.clone().admin().await?;
    if queries.is_empty() {
        queries = every_topic(&admin).await?;
    }
    let topics = || queries.iter().map(|query| &query.topic);
    let existing = match admin.partitions(topics()).await {
        Ok(existing) => existing,
        Err(error) => return Err(exit::suggest_topic(error, &builder, topics()).await),
    };
    let rows = rows::look_up(&admin, &rows::expand(&queries, args.at, &existing)).await;
    print(match (args.kcat, args.json) {
        (false, false) => report::table(&rows),
        (false, true) => printable_json(&report::json(&rows)) + "\n",
        (true, false) => kcat::lines(&rows),
        (true, true) => kcat::json(&rows),
    })?;
    // A broker that is away fails all its partitions in the same words.
    let faults = rows.iter().filter_map(|row| row.answer.as_ref().err().map(ToString::to_string));
    exit::all_of(BTreeSet::from_iter(faults).into_iter().map(anyhow::Error::msg))
}

async fn every_topic(admin: &Admin) -> Result<Vec<Query>> {
    let topics = admin.all_metadata().await?.topics.into_iter().filter(|it| !it.is_internal);
    Ok(topics.map(|topic| Query { topic: topic.name, partition: None, moment: None }).collect())
}
