//! How to print records.

use std::ffi::{OsStr, OsString};

use crate::exit::Usage;
use crate::output::{Format, Template};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct FormatArgs {
    /// Print each record by this format, as kcat does; overrides -D and -K
    ///
    /// %s value    %S its length    %R that length as 4 big-endian bytes
    /// %k key      %K its length    %h headers, as name=value,...
    /// %t topic    %p partition     %o offset    %T time in milliseconds
    /// %% percent  \n \r \t \xNN    The length of a null is -1.
    #[arg(short, long, verbatim_doc_comment, allow_hyphen_values = true)]
    format: Option<OsString>,
    /// Print this after each record
    #[arg(
        short = 'D',
        long,
        value_name = "TEXT",
        default_value = r"\n",
        allow_hyphen_values = true
    )]
    delimiter: OsString,
    /// Print each key, and this between it and the value
    #[arg(short = 'K', long, value_name = "TEXT", allow_hyphen_values = true)]
    key_delimiter: Option<OsString>,
    /// Print NULL for a key or value that is null or empty
    #[arg(short = 'Z', long)]
    show_null: bool,
    /// Print each record whole, as a line of JSON with its bytes in base64
    #[arg(long, conflicts_with_all = ["format", "delimiter", "key_delimiter", "show_null"])]
    jsonl: bool,
}

impl FormatArgs {
    pub(crate) fn format(&self) -> Result<Format, Usage> {
        if self.jsonl {
            return Ok(Format::Jsonl);
        }
        let template = match &self.format {
            Some(format) => parse("-f", format)?,
            None => {
                let after_key = self.key_delimiter.as_ref().map(|text| parse("-K", text));
                Template::delimited(after_key.transpose()?, parse("-D", &self.delimiter)?)
            }
        };
        Ok(Format::Template(template.show_null(self.show_null)))
    }
}

fn parse(flag: &str, text: &OsStr) -> Result<Template, Usage> {
    Template::parse(text.as_encoded_bytes()).map_err(|error| Usage(format!("{flag}, {error}")))
}
