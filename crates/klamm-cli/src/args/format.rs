//! How to print records.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;

use crate::exit::Usage;
use crate::output::{Envelope, Format, Layout, Template, unescape_delimiter};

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
    /// Print each record in kcat's JSON envelope; for binary data, use --jsonl
    #[arg(short = 'J', long)]
    json: bool,
    /// As -J, but print a value that is JSON as such, and not as a string
    #[arg(long)]
    embed_json: bool,
    /// Print each record whole, as a line of JSON with its bytes in base64
    #[arg(long, conflicts_with_all = ["format", "delimiter", "key_delimiter", "show_null"])]
    #[arg(conflicts_with_all = ["json", "embed_json"])]
    jsonl: bool,
    /// Write each record by itself, even when more are ready
    #[arg(short, long)]
    unbuffered: bool,
    /// Do nothing, as in kcat 1.7.1; for offsets, use -f '%o %s\n'
    #[arg(short = 'O', hide_short_help = true)]
    _with_offset: bool,
}

impl FormatArgs {
    pub(crate) fn format(&self) -> Result<Format, Usage> {
        Ok(Format { layout: self.layout()?, is_unbuffered: self.unbuffered })
    }

    fn layout(&self) -> Result<Layout, Usage> {
        if self.jsonl {
            return Ok(Layout::Jsonl);
        }
        let is_json = self.json || self.embed_json;
        let template = match &self.format {
            Some(text) => Template::parse(text.as_encoded_bytes()).map_err(in_flag("-f"))?,
            None if is_json => delimiter("-D", &self.delimiter)?,
            None => {
                let after_key = self.key_delimiter.as_ref().map(|text| delimiter("-K", text));
                Template::delimited(after_key.transpose()?, delimiter("-D", &self.delimiter)?)
            }
        };
        Ok(match is_json {
            true => Layout::Envelope(Envelope::new(template, self.embed_json)),
            false => Layout::Template(template.show_null(self.show_null)),
        })
    }
}

/// kcat reads it as a delimiter, and the result as a format.
fn delimiter(flag: &str, text: &OsStr) -> Result<Template, Usage> {
    let text = unescape_delimiter(text.as_encoded_bytes());
    text.and_then(|text| Template::parse(&text)).map_err(in_flag(flag))
}

fn in_flag<E: Display>(flag: &str) -> impl FnOnce(E) -> Usage {
    move |error| Usage(format!("{flag}, {error}"))
}
