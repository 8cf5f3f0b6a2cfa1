//! Which cluster, and with what settings.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use klamm::{ConsumerBuilder, Properties};

use crate::exit::Usage;
use crate::output::printable;

/// A builder wants brokers even where none is to be contacted. These never are.
pub(crate) const NO_BROKERS: (&str, &str) = ("bootstrap.servers", "none.invalid:9092");

#[derive(clap::Args)]
#[command(next_help_heading = "Client")]
pub(crate) struct ClientArgs {
    /// The brokers to contact first [property: bootstrap.servers]
    #[arg(short, long, value_name = "HOST:PORT,...")]
    brokers: Option<String>,
    /// Set a property by its Java or librdkafka name; `-X list` shows them all
    #[arg(short = 'X', long = "property", value_name = "NAME=VALUE")]
    properties: Vec<String>,
    /// Read properties from a file, such as a client.properties; -X overrides it
    #[arg(short = 'F', long = "config", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Start from the settings for this goal; -X and -F override them [property: profile]
    #[arg(long, value_name = "GOAL", value_parser = ["throughput", "latency"])]
    profile: Option<String>,
    /// The memory budget, such as 32MiB [property: memory.max.bytes]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    /// For kcat's forms: a property that lies under all others
    #[arg(long = "kcat-default", hide = true)]
    kcat_defaults: Vec<String>,
    /// For kcat's forms: a file in its syntax
    #[arg(long = "kcat-config", hide = true)]
    kcat_files: Vec<PathBuf>,
    #[arg(skip)]
    is_dumped: bool,
}

impl ClientArgs {
    /// The text to print in place of running the command, if `-X list` asks for it.
    pub(crate) fn listing(&self) -> Option<impl fmt::Display> {
        self.properties.iter().any(|it| it == "list").then(Properties::reference)
    }

    /// Whether `-X dump` is given. A command that does not ask refuses it.
    pub(crate) fn take_dump(&mut self) -> bool {
        self.is_dumped = self.properties.extract_if(.., |it| it == "dump").count() > 0;
        self.is_dumped
    }

    pub(crate) fn consumer(&self) -> Result<ConsumerBuilder> {
        Ok(ConsumerBuilder::from_properties(&self.with_brokers(&[])?)?)
    }

    /// The properties of a command that cannot do without a broker.
    pub(crate) fn with_brokers(&self, defaults: &[(&str, &str)]) -> Result<Properties> {
        if !self.is_given() && !self.is_dumped {
            bail!(Usage("there is no broker to contact; name one with -b HOST:PORT".into()));
        }
        self.properties(defaults)
    }

    /// Whether any flag is there that can name a broker.
    pub(crate) fn is_given(&self) -> bool {
        let has_file = !self.files.is_empty() || !self.kcat_files.is_empty();
        self.brokers.is_some() || !self.properties.is_empty() || has_file
    }

    /// Defaults, files, `-X`, then the flags that stand for a property. The last to set one wins.
    pub(crate) fn properties(&self, defaults: &[(&str, &str)]) -> Result<Properties> {
        let mut properties: Properties = defaults.iter().copied().collect();
        properties.extend(self.is_dumped.then_some(NO_BROKERS));
        properties.extend(self.kcat_defaults.iter().filter_map(|pair| pair.split_once('=')));
        for file in &self.kcat_files {
            properties.load_kcat(file)?;
        }
        for file in &self.files {
            properties.load(file)?;
        }
        for (number, pair) in (1..).zip(&self.properties) {
            if pair == "dump" {
                bail!(Usage("-X dump works with `klamm consume` and `klamm produce`".into()));
            }
            let (name, value) = pair.split_once('=').ok_or_else(|| {
                let hidden = "it is not shown, as it may be a secret";
                Usage(format!("-X takes name=value, but -X number {number} has no `=`; {hidden}"))
            })?;
            properties.set(name, value);
        }
        if let Some(brokers) = &self.brokers {
            properties.set("bootstrap.servers", brokers);
        }
        if let Some(profile) = &self.profile {
            properties.set("profile", profile);
        }
        if let Some(memory) = &self.memory {
            properties.set("memory.max.bytes", memory);
        }
        Ok(properties)
    }
}

/// What `-X dump` prints, given a builder's `effective()`.
pub(crate) fn dump(properties: &Properties) -> String {
    let pairs = properties.iter().filter(|pair| *pair != NO_BROKERS);
    pairs.map(|(name, value)| format!("{name} = {}\n", printable(value))).collect()
}

/// Leaves out the properties, which may hold passwords.
impl fmt::Debug for ClientArgs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientArgs").field("brokers", &self.brokers).finish_non_exhaustive()
    }
}
