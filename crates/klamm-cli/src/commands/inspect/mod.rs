//! `klamm inspect`.

mod json;
mod table;
mod totals;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use klamm::inspect::{Codec, ControlType, Event, Inspection};

use self::json::Json;
use self::table::Table;
use self::totals::{Totals, counted};
use crate::args::Location;
use crate::exit::Usage;
use crate::measure::allocations;
use crate::output::{Output, WriteError};

const EXAMPLES: &str = "Examples:
  klamm inspect orders-0/00000000000000004096.log     # every batch of one segment
  klamm inspect --summary /var/lib/kafka               # verify a broker's whole log folder
  klamm inspect --json orders-0 | jq '.events[] | select(.type == \"finding\")'

It only reads, so the broker may be running. The exit code is 1 if anything is damaged.";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A segment's .log or one of its indexes, a partition's folder, or a broker's log folder
    path: PathBuf,
    /// Verify as much, but leave out the batches' rows
    #[arg(long)]
    summary: bool,
    /// Print one JSON document in place of the tables
    #[arg(long)]
    json: bool,
}

/// A form of output. It allocates nothing for a batch.
trait Report {
    fn event(&mut self, out: &mut Output, event: &Event) -> Result<(), WriteError>;

    fn end(&mut self, out: &mut Output, totals: &Totals) -> Result<(), WriteError>;
}

pub(super) fn run(args: &Args) -> Result<()> {
    let Location::Path(path) = Location::of(&args.path)? else {
        bail!(Usage("inspect reads only local files; `klamm consume --from` reads a store".into()));
    };
    let path = segment_of(path);
    let inspection = Inspection::open(&path).map_err(|error| match path.read_dir() {
        Ok(_) => anyhow!("{error}; a folder of tiered storage is read by `klamm consume --from`"),
        Err(_) => anyhow!(error),
    })?;
    let totals = if args.json {
        print(inspection, args.summary, Json::default())?
    } else {
        print(inspection, args.summary, Table::default())?
    };
    tracing::info!("checked {} batches, with {} allocations", totals.batches, allocations());
    ensure!(totals.damage == 0, "there is damage in {}", counted(totals.damage, "place", "places"));
    Ok(())
}

/// An index can only be checked against its log.
fn segment_of(path: PathBuf) -> PathBuf {
    let kind = path.extension().and_then(|it| it.to_str());
    let is_index = matches!(kind, Some("index" | "timeindex" | "txnindex")) && path.is_file();
    if is_index { path.with_extension("log") } else { path }
}

fn print(inspection: Inspection, is_summary: bool, mut report: impl Report) -> Result<Totals> {
    let (mut out, mut totals) = (Output::stdout()?, Totals::default());
    for event in inspection {
        totals.add(&event);
        if !(is_summary && matches!(event, Event::Batch(_))) {
            report.event(&mut out, &event)?;
        }
        // Without rows, the buffer would take a whole disk to fill.
        if matches!(event, Event::Summary(_)) {
            out.flush()?;
        }
    }
    report.end(&mut out, &totals)?;
    out.flush()?;
    Ok(totals)
}

fn codec_name(codec: Codec) -> &'static str {
    match codec {
        Codec::None => "none",
        Codec::Gzip => "gzip",
        Codec::Snappy => "snappy",
        Codec::Lz4 => "lz4",
        Codec::Zstd => "zstd",
        _ => "other",
    }
}

fn marker_name(marker: Option<ControlType>) -> &'static str {
    match marker {
        Some(ControlType::COMMIT) => "commit",
        Some(ControlType::ABORT) => "abort",
        _ => "control",
    }
}
