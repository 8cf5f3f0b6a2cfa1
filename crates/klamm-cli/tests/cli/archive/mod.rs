//! `--from`.

mod faults;
mod handover;
mod perf;
mod samples;
mod selection;

use std::env;
use std::path::Path;

use xtask::lab::{S3_KEY_ID, S3_SECRET, S3Mock};

use crate::{Klamm, klamm};

const OFFSETS: &str = "-f %o,";

fn from(path: impl AsRef<Path>, flags: &str) -> Klamm {
    klamm(&format!("consume {flags} --from")).arg(path.as_ref())
}

fn from_s3(server: &S3Mock, url: &str, flags: &str) -> Klamm {
    on_s3(&format!("consume {flags}"), server, url)
}

/// The one way to name a bucket here. Without keys and an endpoint, a run would go to a cloud.
fn on_s3(command: &str, server: &S3Mock, url: &str) -> Klamm {
    let inherited = env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("AWS_"));
    let command = klamm(&format!("{command} --endpoint {} --from {url}", server.endpoint()));
    inherited
        .fold(command, |command, (name, _)| command.env(name, ""))
        .env("AWS_ACCESS_KEY_ID", S3_KEY_ID)
        .env("AWS_SECRET_ACCESS_KEY", S3_SECRET)
        .env("AWS_EC2_METADATA_DISABLED", "true")
}

/// What [`OFFSETS`] prints.
fn listed(offsets: impl IntoIterator<Item = i64>) -> String {
    offsets.into_iter().map(|offset| format!("{offset},")).collect()
}
