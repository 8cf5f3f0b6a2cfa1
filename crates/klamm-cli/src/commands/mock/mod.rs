//! `klamm mock`.

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use klamm_testkit::Cluster;

use crate::exit::Usage;
use crate::output::print;
use crate::{interrupt, log};

const EXAMPLES: &str = "Examples:
  klamm mock --port 9092                         # one broker at localhost:9092
  klamm mock --brokers 3 -t orders:6 -t audit    # on free ports, which it prints
  klamm mock --release 0.10.2

It listens on 127.0.0.1 and keeps everything in memory. Producing to a new topic creates it.";

const MAX_PARTITIONS: usize = 100_000;
/// Kafka's own limit.
const MAX_NAME_LEN: usize = 249;

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many brokers to run
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=100))]
    brokers: u16,
    /// The first broker's port; the others follow it [default: free ports]
    #[arg(long, value_name = "PORT")]
    port: Option<u16>,
    /// Create a topic, with one partition unless a count follows; may repeat
    #[arg(short, long = "topic", value_name = "TOPIC[:COUNT]")]
    topics: Vec<NewTopic>,
    /// The Kafka release whose API versions to speak
    #[arg(long, default_value = "4.3")]
    release: Release,
}

#[derive(Debug, Clone)]
struct NewTopic {
    name: String,
    partitions: usize,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Release {
    #[value(name = "0.10.2")]
    V0_10_2,
    #[value(name = "3.9")]
    V3_9,
    #[value(name = "4.3")]
    V4_3,
}

pub(super) async fn run(args: Args) -> Result<()> {
    args.check()?;
    // Before the address is out, since whoever reads it may signal at once.
    let stopped = interrupt::listen()?;
    let cluster = args.start()?;
    for topic in &args.topics {
        cluster.create_topic(&topic.name, topic.partitions);
    }
    print(format_args!("{}\n", cluster.bootstrap()))?;
    log::news(
        "ready",
        "give that address to a client, as in `klamm metadata -b ADDRESS`; Ctrl-C stops it",
    );
    stopped.await;
    Ok(())
}

impl Args {
    fn check(&self) -> Result<()> {
        let mut names = BTreeSet::new();
        if let Some(again) = self.topics.iter().find(|topic| !names.insert(&topic.name)) {
            bail!(Usage(format!("-t names the topic {} twice", again.name)));
        }
        if let Some(port) = self.port.filter(|port| port.checked_add(self.brokers - 1).is_none()) {
            let brokers = self.brokers;
            bail!(Usage(format!("{brokers} brokers do not fit from --port {port} to 65535")));
        }
        Ok(())
    }

    fn start(&self) -> Result<Cluster> {
        let release = match self.release {
            Release::V0_10_2 => klamm_testkit::Release::V0_10_2,
            Release::V3_9 => klamm_testkit::Release::V3_9,
            Release::V4_3 => klamm_testkit::Release::V4_3,
        };
        let builder = Cluster::builder().brokers(self.brokers.into()).replicated(true);
        // Nobody can read the log of requests here, and it would keep whole batches.
        let builder = builder.release(release).request_log(0);
        builder.port(self.port.unwrap_or(0)).start().with_context(|| match self.port {
            Some(port) => {
                format!("cannot listen from port {port} on (without --port, it takes free ones)")
            }
            None => "cannot listen on 127.0.0.1".to_owned(),
        })
    }
}

impl FromStr for NewTopic {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, count) = text.split_once(':').unwrap_or((text, "1"));
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if matches!(name, "" | "." | "..")
            || name.len() > MAX_NAME_LEN
            || !name.chars().all(is_legal)
        {
            return Err(format!(
                "a topic's name is 1 to {MAX_NAME_LEN} letters, digits, `.`, `_` and `-`"
            ));
        }
        match count.parse() {
            Ok(partitions @ 1..=MAX_PARTITIONS) => Ok(Self { name: name.to_owned(), partitions }),
            _ => Err(format!("the count of partitions must be from 1 to {MAX_PARTITIONS}")),
        }
    }
}
