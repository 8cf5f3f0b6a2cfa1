//! `klamm perf consume`.

use std::num::{NonZeroU16, NonZeroU32};

use anyhow::{Context, Result, bail};
use klamm::{Consumer, Stop};

use super::group;
use crate::args::{ArchiveArgs, ClientArgs, Mode, Origin, Plan, SourceArgs};
use crate::commands::{CLOSE_PATIENCE, COMMIT_PATIENCE};
use crate::exit::Usage;
use crate::measure::{Pass, Progress};
use crate::output;

const EXAMPLES: &str = "Examples:
  klamm perf consume -b localhost:9092 -t orders
  klamm perf consume --from /var/lib/kafka/orders-0 --passes 3 --json

With -G, each pass joins the group, starts at the beginning unless -o says otherwise, and commits
what it reads under that group. So use a scratch name.";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) client: ClientArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    archive: ArchiveArgs,
    /// At the end, wait for more records until there are as many as -c says
    #[arg(long, requires = "count", conflicts_with = "exit_at_end", help_heading = "Records")]
    follow: bool,
    /// Read each partition in a task of its own, on this many threads
    #[arg(long, value_name = "N", conflicts_with_all = ["group", "count"], help_heading = "Records")]
    workers: Option<NonZeroU16>,
    /// Read this many times, each with a new consumer and its own report
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Report")]
    passes: NonZeroU32,
    /// Print a line of JSON in place of each table
    #[arg(long, help_heading = "Report")]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<()> {
    let Some(workers) = args.workers else { return measure(args).await };
    let on_workers = move || {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(workers.get().into()).enable_all().build();
        runtime.context("cannot start the worker threads")?.block_on(measure(args))
    };
    tokio::task::spawn_blocking(on_workers).await?
}

async fn measure(args: Args) -> Result<()> {
    if args.source.asks_for_stored() {
        bail!(Usage("-o stored cannot be measured, as each pass reads the same records".into()));
    }
    let (builder, origin) = args.archive.consumer(&args.client, &args.source)?;
    let stop = match origin {
        _ if args.follow => Stop::Never,
        // Finding an archive's end first costs reads, and would meet a damaged tail too early.
        Origin::Archive => Stop::CaughtUp,
        _ => Stop::End,
    };
    let plan = args.source.plan(builder, origin, stop)?;
    plan.check_topics().await?;
    group::check_unused(&plan.builder).await?;
    for index in 0..args.passes.get() {
        let limit = args.source.limit();
        let progress = Progress::show("reading", (limit < u64::MAX).then_some(limit));
        let (measured, patience) = match plan.mode {
            _ if args.workers.is_some() => {
                (Pass::run_split(plan.connect(), &progress).await, CLOSE_PATIENCE)
            }
            Mode::Member => (group::pass(&plan, limit, &progress).await, COMMIT_PATIENCE),
            Mode::Plain | Mode::Stored => (pass(&plan, limit, &progress).await, CLOSE_PATIENCE),
        };
        drop(progress);
        let (pass, consumer) = measured.map_err(|error| plan.advise(error))?;
        consumer.close(patience).await?;
        output::print(match index {
            _ if args.json => format!("{}\n", pass.to_json()),
            0 => pass.to_string(),
            _ => format!("\n{pass}"),
        })?;
    }
    Ok(())
}

async fn pass(plan: &Plan, limit: u64, progress: &Progress) -> Result<(Pass, Consumer)> {
    let next = async |consumer: &mut Consumer| Ok(consumer.next().await?);
    Pass::run_with(plan.connect(), limit, next, |_, _, count| progress.add(count as u64)).await
}
