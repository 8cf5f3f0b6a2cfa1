//! `klamm perf consume`.

use std::num::NonZeroU32;

use anyhow::Result;
use klamm::Stop;

use crate::args::{ClientArgs, SourceArgs};
use crate::commands::CLOSE_PATIENCE;
use crate::measure::Pass;
use crate::output;

#[derive(Debug, clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    source: SourceArgs,
    /// Read this many times, each with a new consumer and its own report
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Report")]
    passes: NonZeroU32,
    /// Print a line of JSON in place of each table
    #[arg(long, help_heading = "Report")]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<()> {
    if let Some(listing) = args.client.listing() {
        return Ok(output::print(listing)?);
    }
    let builder = args.client.consumer()?.assign(args.source.assignments(Stop::End)?);
    for index in 0..args.passes.get() {
        let (pass, consumer) = Pass::run(builder.clone(), args.source.limit()).await?;
        consumer.close(CLOSE_PATIENCE).await?;
        output::print(match index {
            _ if args.json => format!("{}\n", pass.to_json()),
            0 => pass.to_string(),
            _ => format!("\n{pass}"),
        })?;
    }
    Ok(())
}
