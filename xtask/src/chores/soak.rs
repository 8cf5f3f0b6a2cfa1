//! `cargo xtask soak`.

use anyhow::{Result, ensure};

use super::cargo;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// How long the faults go on, at least 3
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(3..))]
    minutes: u32,
    /// Chooses the faults, their order and their lengths [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the soak reads /proc, so it needs Linux");
    let mut test = cargo::command();
    test.args(["test", "--workspace", "--test", "soak", "--", "--ignored", "--nocapture"]);
    test.env("KLAMM_SOAK_MINUTES", options.minutes.to_string());
    test.envs(options.seed.map(|seed| ("KLAMM_SOAK_SEED", seed.to_string())));
    cargo::run_tests(&mut test)
}
