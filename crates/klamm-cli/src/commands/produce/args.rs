//! The flags of `klamm produce`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::Result;
use klamm::{Codec, Header, ProducerBuilder};

use super::source::Source;
use crate::args::ClientArgs;
use crate::exit::Usage;
use crate::output::unescape_input_delimiter;

const EXAMPLES: &str = "\
Examples:
  klamm produce -b localhost:9092 -t orders < orders.txt
  klamm produce -b localhost:9092 -t orders -K : -H source=import -z zstd -l orders.txt
  klamm produce -b localhost:9092 -t images logo.png
  klamm produce -b localhost:9092 --jsonl dump.jsonl";

/// Once the cluster has answered, faults are retried for as long as it takes.
const DEFAULTS: &[(&str, &str)] =
    &[("delivery.timeout.ms", "0"), ("max.block.ms", "18446744073709551615")];

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Send each file as one record, or with -l or --jsonl each of its lines; `-` is stdin
    #[arg(id = "inputs", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The topic; with --jsonl, it overrides the one in each line
    #[arg(short, long)]
    pub(super) topic: Option<String>,
    /// The partition, or -1 to let the key choose; with --jsonl, it overrides the one in each line
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(-1..))]
    pub(super) partition: Option<i32>,
    /// Exit after this many records; 0 is no limit
    #[arg(short, long, value_name = "N")]
    count: Option<u64>,
    /// Compress with none, gzip, snappy, lz4 or zstd [property: compression.type]
    #[arg(short = 'z', long, value_name = "CODEC")]
    compression: Option<Codec>,
    /// Go on after a bad line or a failed delivery, and exit with 1 at the end
    #[arg(short = 'E', long)]
    pub(super) keep_going: bool,
    /// Print each line that is sent, without its delimiter, as kcat does
    #[arg(short = 'T', long)]
    pub(super) tee: bool,
    #[command(flatten)]
    pub(super) input: InputArgs,
    #[command(flatten)]
    pub(in crate::commands) client: ClientArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Input")]
pub(super) struct InputArgs {
    /// Split files into lines, as stdin is
    #[arg(short, long)]
    lines: bool,
    /// What ends a line; it may have \n, \r, \t, \0 and \xNN
    #[arg(short = 'D', long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(default_value = r"\n")]
    delimiter: OsString,
    /// What stands before the first of these in a line is its key
    #[arg(short = 'K', long, value_name = "TEXT", allow_hyphen_values = true)]
    key_delimiter: Option<OsString>,
    /// The key of each record that has none of its own
    #[arg(short, long, allow_hyphen_values = true)]
    pub(super) key: Option<OsString>,
    /// Add a header to each record; without `=`, its value is null
    #[arg(short = 'H', long = "header", value_name = "NAME=VALUE")]
    headers: Vec<OsString>,
    /// Send null for a key or value that -K leaves empty
    #[arg(short = 'Z', long)]
    pub(super) empty_is_null: bool,
    /// Read whole records, as `klamm consume --jsonl` prints them
    #[arg(long)]
    #[arg(conflicts_with_all = ["delimiter", "key_delimiter", "key", "headers", "empty_is_null"])]
    pub(super) jsonl: bool,
}

impl Args {
    pub(super) fn builder(&self) -> Result<ProducerBuilder> {
        let builder = ProducerBuilder::from_properties(&self.client.with_brokers(DEFAULTS)?)?;
        Ok(self.compression.into_iter().fold(builder, ProducerBuilder::compression))
    }

    /// Checks the files now, so that a slip in the last name sends nothing.
    pub(super) fn sources(&self) -> Result<Vec<Source>, Usage> {
        match self.files.as_slice() {
            [] => Ok(vec![Source::Stdin]),
            files => files.iter().map(|path| Source::named(path)).collect(),
        }
    }

    /// The most records to send.
    pub(super) fn limit(&self) -> u64 {
        self.count.filter(|&count| count > 0).unwrap_or(u64::MAX)
    }

    /// What ends a line, or `None` if each file is one record.
    pub(super) fn delimiter(&self) -> Result<Option<Vec<u8>>, Usage> {
        let delimiter = unescape("-D", &self.input.delimiter)?;
        if delimiter.is_empty() {
            return Err(Usage("-D is empty; to send all of stdin as one record, give `-`".into()));
        }
        Ok(self.has_lines().then_some(delimiter))
    }

    /// An empty one splits nothing off, and a whole file is never split.
    pub(super) fn key_delimiter(&self) -> Result<Option<Vec<u8>>, Usage> {
        let delimiter = self.input.key_delimiter.as_ref().map(|text| unescape("-K", text));
        if delimiter.is_some() && !self.has_lines() {
            tracing::warn!("-K does not split a whole file; add -l to send its lines");
        }
        Ok(delimiter.transpose()?.filter(|it| !it.is_empty() && self.has_lines()))
    }

    pub(super) fn headers(&self) -> Result<Vec<Header<'_>>, Usage> {
        let headers = self.input.headers.iter().map(|text| {
            let mut parts = text.as_encoded_bytes().splitn(2, |&byte| byte == b'=');
            let name = parts.next().filter(|name| !name.is_empty());
            let name = name.ok_or_else(|| Usage("-H takes NAME=VALUE or NAME".into()))?;
            Ok(Header::new(name, parts.next()))
        });
        headers.collect()
    }

    pub(super) fn has_lines(&self) -> bool {
        self.files.is_empty() || self.input.lines || self.input.jsonl
    }
}

fn unescape(flag: &str, text: &OsStr) -> Result<Vec<u8>, Usage> {
    unescape_input_delimiter(text.as_encoded_bytes())
        .map_err(|error| Usage(format!("{flag}, {error}")))
}
