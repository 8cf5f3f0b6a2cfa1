//! `cargo xtask test-groups`.

use anyhow::Result;
use xtask::lab::Version;

use super::cargo;
use super::test_cluster::Options;
use super::test_kafka::{Suite, test};

pub(crate) fn run(options: Options) -> Result<()> {
    let suite =
        Suite { targets: &["real_groups"], skipped: &["any_version::", "before_4::", "since_4::"] };
    cargo::run(suite.command().arg("--no-run"))?;
    test(Version::V4_3, &suite, &options.test_arguments)
}
