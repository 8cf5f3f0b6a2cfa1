//! `klamm metadata`.

mod kcat;
mod report;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use crate::args::ClientArgs;
use crate::exit;
use crate::output::{print, printable_json};

const EXAMPLES: &str = "Examples:
  klamm metadata -b localhost:9092              # the brokers, and a row for each topic
  klamm metadata -b localhost:9092 -t orders    # a row for each partition
  klamm metadata -b localhost:9092 --json | jq -r '.topics[].name'";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Show this topic's partitions; may repeat [default: a summary of every topic]
    #[arg(short, long = "topic", value_name = "TOPIC")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    topics: Vec<String>,
    /// Print one JSON document in place of the tables
    #[arg(long)]
    json: bool,
    /// Print what `kcat -L` does
    #[arg(long, hide = true)]
    kcat: bool,
    #[command(flatten)]
    pub(super) client: ClientArgs,
}

pub(super) async fn run(args: Args) -> Result<()> {
    let builder = args.client.consumer()?;
    let admin = builder.clone().admin().await?;
    let metadata = match &args.topics[..] {
        [] => admin.all_metadata().await?,
        topics => admin.metadata(topics).await?,
    };
    if args.kcat {
        let protocol = builder.effective().get("security.protocol").map(str::to_lowercase);
        let listing = kcat::Listing::new(metadata, &args.topics, protocol.as_deref());
        return Ok(print(if args.json { listing.json() } else { listing.to_string() })?);
    }
    print(match args.json {
        true => printable_json(&report::json(&metadata)) + "\n",
        false => report::tables(&metadata, !args.topics.is_empty()),
    })?;
    // The library has the words for each fault, and waits for a topic that is being created.
    let faulty = metadata.topics.iter().filter(|it| it.error.is_some()).map(|it| &it.name);
    let faulty: Vec<_> = faulty.filter(|name| args.topics.contains(name)).collect();
    if !faulty.is_empty()
        && let Err(error) = admin.partitions(faulty).await
    {
        return Err(exit::suggest_topic(error, &builder, &args.topics).await);
    }
    Ok(())
}
