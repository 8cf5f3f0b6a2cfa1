//! `klamm offsets`.

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(super) async fn run(_: Args) -> anyhow::Result<()> {
    anyhow::bail!("`klamm offsets` is not built yet")
}
