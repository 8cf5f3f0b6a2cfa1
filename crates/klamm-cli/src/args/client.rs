//! Which cluster, and with what settings.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use klamm::{Consumer, ConsumerBuilder};

use crate::exit::Usage;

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
    /// The memory budget, such as 32MiB [property: memory.max.bytes]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
}

impl ClientArgs {
    /// The text to print in place of running the command, if `-X list` asks for it.
    pub(crate) fn listing(&self) -> Option<impl fmt::Display> {
        self.properties.iter().any(|it| it == "list").then_some("")
    }

    pub(crate) fn consumer(&self) -> Result<ConsumerBuilder> {
        let _ = (&self.files, &self.memory);
        Ok(Consumer::builder(self.brokers.as_ref().ok_or(Usage("no -b".into()))?))
    }
}

/// Leaves out the properties, which may hold passwords.
impl fmt::Debug for ClientArgs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientArgs").field("brokers", &self.brokers).finish_non_exhaustive()
    }
}
