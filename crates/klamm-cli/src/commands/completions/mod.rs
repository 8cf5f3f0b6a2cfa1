//! `klamm completions`.

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(_: &Args) -> anyhow::Result<()> {
    anyhow::bail!("`klamm completions` is not built yet")
}
