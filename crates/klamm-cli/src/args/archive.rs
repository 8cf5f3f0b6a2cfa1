//! Which folder or store, and what part the brokers play beside it.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;
use klamm::store::S3;
use klamm::{Archive, ConsumerBuilder};

use super::{ClientArgs, Location, Origin, SourceArgs};
use crate::exit::Usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Archive")]
pub(crate) struct ArchiveArgs {
    /// Read a segment file, a partition folder, a log folder or s3://bucket/prefix
    ///
    /// Without brokers, -t is optional and the run ends where the archive does.
    /// With brokers, it goes on there without a gap or a repeat.
    /// For s3://, set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION.
    #[arg(long, value_name = "PATH|URL", verbatim_doc_comment)]
    from: Option<PathBuf>,
    /// An S3-compatible server, such as http://127.0.0.1:9000
    #[arg(long, value_name = "URL", requires = "from")]
    #[expect(rustdoc::bare_urls, reason = "it is the text of --help")]
    endpoint: Option<String>,
    /// How a store names its segments, if that is not to be detected [property: archive.layout]
    #[arg(long, value_name = "NAME", requires = "from")]
    #[arg(value_parser = PossibleValuesParser::new(["pinterest", "kip405", "aiven"]))]
    layout: Option<String>,
    /// Where to read, given brokers too [default: archive-first] [property: archive.mode]
    #[arg(long, requires = "from")]
    mode: Option<Order>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Order {
    /// The archive until it runs out, and then the brokers
    ArchiveFirst,
    /// The brokers, and the archive for what they no longer have
    BrokerFirst,
    /// The archive alone; the brokers only serve -G
    ArchiveOnly,
}

impl ArchiveArgs {
    /// A builder with its settings, and where it will get its records.
    pub(crate) fn consumer(
        &self,
        client: &ClientArgs,
        source: &SourceArgs,
    ) -> Result<(ConsumerBuilder, Origin)> {
        // Java's default would answer an offset that retention has passed by skipping all the rest.
        let reads_history = self.from.is_some() || source.starts_in_history();
        let defaults = reads_history.then_some(("auto.offset.reset", "earliest"));
        let Some(from) = &self.from else {
            let properties = client.with_brokers(defaults.as_slice())?;
            return Ok((ConsumerBuilder::from_properties(&properties)?, Origin::Brokers));
        };
        let archive = self.archive(from)?;
        let mut properties = client.properties(defaults.as_slice())?;
        properties.extend(self.layout.iter().map(|layout| ("archive.layout", layout)));
        if let Some(mode) = self.mode.and_then(|mode| mode.to_possible_value()) {
            properties.set("archive.mode", mode.get_name());
        }
        let builder = ConsumerBuilder::from_properties_and_archive(&properties, archive)?;
        let has_both = builder.reads_from_brokers();
        if !has_both && matches!(self.mode, Some(Order::BrokerFirst)) && !client.is_given() {
            bail!(Usage("--mode broker-first needs brokers; name one with -b HOST:PORT".into()));
        }
        Ok((builder, if has_both { Origin::Both } else { Origin::Archive }))
    }

    fn archive(&self, from: &Path) -> Result<Archive> {
        let path = match Location::of(from)? {
            Location::Path(path) => path,
            Location::Url { scheme: "s3", text } => {
                let store = S3::builder(text).environment();
                let store = self.endpoint.iter().fold(store, |store, url| store.endpoint(url));
                return Ok(Archive::store(store.build().map_err(klamm::Error::from)?));
            }
            Location::Url { scheme, .. } => bail!(Usage(format!(
                "--from takes a path, file:///path or s3://bucket/prefix, but not {scheme}://; \
                 name an S3-compatible server with --endpoint"
            ))),
        };
        if self.endpoint.is_some() {
            bail!(Usage("--endpoint is for --from s3://bucket/prefix, not for a path".into()));
        }
        if self.layout.is_some() && path.is_file() {
            bail!(Usage("--layout is for a bucket or a folder, not for a single file".into()));
        }
        Ok(Archive::path(path))
    }
}

/// Leaves out the addresses, which may hold passwords.
impl fmt::Debug for ArchiveArgs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layout, mode, .. } = self;
        f.debug_struct("ArchiveArgs")
            .field("layout", layout)
            .field("mode", mode)
            .finish_non_exhaustive()
    }
}
