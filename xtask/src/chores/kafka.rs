//! `cargo xtask kafka`.

use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};
use xtask::lab::background::Instance;
use xtask::lab::{self, Version};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Action {
    /// Start a broker in the background, and print its address
    Up {
        /// 4.3, 3.9 or 0.10.2
        #[arg(default_value_t)]
        version: Version,
        /// Listen here, and also take the next port [default: 19492, 19392 or 19292, by version]
        #[arg(long)]
        port: Option<u16>,
        /// Set a broker property
        #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_setting)]
        settings: Vec<(String, String)>,
        /// Serve each test vector as a topic
        #[arg(long)]
        vectors: bool,
    },
    /// Stop the brokers that `up` started
    Down {
        /// Stop only this version
        version: Option<Version>,
        /// Delete their data too
        #[arg(long)]
        wipe: bool,
    },
    /// Run one of Kafka's tools
    Run {
        /// 4.3, 3.9 or 0.10.2
        version: Version,
        /// A class, such as org.apache.kafka.tools.TopicCommand, and its arguments
        #[arg(value_name = "CLASS", required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
}

pub(crate) fn run(action: Action) -> Result<()> {
    match action {
        Action::Up { version, port, settings, vectors } => {
            let instance = Instance::new(version, port.unwrap_or(version.default_port()))?;
            instance.up(&settings, vectors).with_context(|| format!("Kafka {version}"))?;
            eprintln!("Kafka {} is up, in {}", version.release(), instance.dir().display());
            println!("{}", instance.address());
            Ok(())
        }
        Action::Down { version, wipe } => down(version, wipe),
        Action::Run { version, command } => {
            let (class, arguments) = command.split_first().context("name a class")?;
            Err(lab::tool(version, class)?.args(arguments).exec()).context("cannot run Java")
        }
    }
}

fn down(only: Option<Version>, wipe: bool) -> Result<()> {
    for instance in Instance::all()? {
        if only.is_some_and(|version| version != instance.version()) {
            continue;
        }
        if instance.down()? {
            eprintln!("Stopped Kafka {} on {}", instance.version(), instance.address());
        }
        if wipe {
            instance.wipe()?;
        }
    }
    Ok(())
}

fn parse_setting(setting: &str) -> Result<(String, String)> {
    let (name, value) = setting.split_once('=').context("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
