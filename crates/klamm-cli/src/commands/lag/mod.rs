//! `klamm lag`.

mod report;

use anyhow::{Error, Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use klamm::{Admin, GroupLag};

use crate::args::ClientArgs;
use crate::exit;
use crate::output::{self, printable, printable_json};

const EXAMPLES: &str = "Examples:
  klamm lag -b localhost:9092                          # every group
  klamm lag -b localhost:9092 -G billing -t orders --json";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The group to show [default: all]
    #[arg(short = 'G', long, value_parser = NonEmptyStringValueParser::new())]
    group: Option<String>,
    /// Show only this topic; may repeat
    #[arg(short, long = "topic", value_name = "TOPIC")]
    topics: Vec<String>,
    /// Print one JSON document in place of the tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) client: ClientArgs,
}

pub(super) async fn run(args: Args) -> Result<()> {
    let builder = args.client.consumer()?;
    let admin = builder.clone().admin().await?;
    let wanted = |topic: &str| args.topics.is_empty() || args.topics.iter().any(|it| it == topic);
    let (lags, failures) = match &args.group {
        Some(group) => match admin.lags([group], wanted).await.remove(0)? {
            Some(lag) => (vec![lag], Vec::new()),
            None => return Err(unknown_group(&admin, group).await),
        },
        None => every_group(&admin, wanted, args.topics.is_empty()).await?,
    };
    // A topic that shows nowhere may be mistyped. One that is deleted can still have commits.
    let rows = || lags.iter().flat_map(|lag| &lag.partitions);
    let unseen = args.topics.iter().filter(|&name| rows().all(|it| it.partition.topic() != name));
    if let Err(error) = admin.partitions(unseen).await {
        return Err(exit::suggest_topic(error, &builder, &args.topics).await);
    }

    for (partition, error) in
        rows().filter_map(|it| Some((&it.partition, it.offsets.as_ref().err()?)))
    {
        tracing::warn!("the lag of {partition} is not known: {error}");
    }
    output::print(match &lags[..] {
        _ if args.json => printable_json(&report::json(&lags)) + "\n",
        [] if failures.is_empty() => "There is no group to show.\n".to_owned(),
        _ => lags.iter().map(report::table).collect::<Vec<_>>().join("\n"),
    })?;
    exit::all_of(failures.into_iter().map(Error::from))
}

/// One group that cannot be read does not hide the others.
async fn every_group(
    admin: &Admin,
    wanted: impl Fn(&str) -> bool,
    keep_idle: bool,
) -> Result<(Vec<GroupLag>, Vec<klamm::Error>)> {
    let groups = admin.groups().await?;
    // Old clients that set no group.id commit under an empty name, which cannot be looked up.
    let names = groups.iter().map(|group| &group.id).filter(|name| !name.is_empty());
    let (mut lags, mut failures) = (Vec::new(), Vec::new());
    for lag in admin.lags(names, wanted).await {
        match lag {
            Ok(lag) => lags.extend(lag.filter(|lag| keep_idle || !lag.partitions.is_empty())),
            Err(error) => failures.push(error),
        }
    }
    Ok((lags, failures))
}

async fn unknown_group(admin: &Admin, group: &str) -> Error {
    let known = admin.groups().await.unwrap_or_default();
    let advice = match exit::nearest(group, known.iter().map(|it| &*it.id)) {
        Some(near) => format!("did you mean {}?", printable(near)),
        None => "without -G, every group is shown".to_owned(),
    };
    anyhow!("group {} does not exist; {advice}", printable(group))
}
