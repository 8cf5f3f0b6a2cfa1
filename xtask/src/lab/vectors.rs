//! Serving the test vectors as one-partition topics.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::node::Node;
use super::{Version, probe, wait};
use crate::paths;

/// Names the topic's id, so it belongs to the cluster and not to the log.
const TOPIC_ID_FILE: &str = "partition.metadata";

/// Has the start of `trimmed`, which lies inside a batch.
const LOG_START_FILE: &str = "log-start-offset-checkpoint";

/// The vectors that `version` serves, sorted. Each is a topic with one partition.
pub fn cases(version: Version) -> Result<Vec<String>> {
    let logs = paths::vectors().join("logs");
    let mut cases = Vec::new();
    for entry in fs::read_dir(&logs).with_context(|| format!("cannot read {}", logs.display()))? {
        cases.extend(entry?.file_name().to_string_lossy().strip_suffix("-0").map(String::from));
    }
    if version.is_legacy() {
        cases.retain(|case| case.starts_with("v0-") || case.starts_with("v1-"));
    }
    cases.sort();
    Ok(cases)
}

/// Puts the vectors into a new node, and leaves its broker stopped.
///
/// No coordinator there knows of the transaction in `txn-open`, so nothing ever aborts it.
pub(super) fn install(node: &mut Node) -> Result<()> {
    let (logs, data) = (paths::vectors().join("logs"), node.data_dir());
    let version = node.kafka.version;
    if version == Version::V4_3 {
        // This release wrote them, so it can take the cluster's metadata as well.
        copy_tree(&logs, &data)?;
        return copy_tree(&paths::vectors().join("cluster"), &data);
    }

    let cases = cases(version)?;
    create_topics(node, &cases)?;
    for case in cases {
        let partition = format!("{case}-0");
        replace_log(&logs.join(&partition), &data.join(&partition))?;
    }
    if !version.is_legacy() {
        fs::copy(logs.join(LOG_START_FILE), data.join(LOG_START_FILE))?;
    }
    Ok(())
}

fn create_topics(node: &mut Node, topics: &[String]) -> Result<()> {
    let wanted = node.properties.clone();
    node.properties.set("auto.create.topics.enable", true).set("num.partitions", 1);
    node.start()?;
    wait::until("the vectors' topics", wait::STARTUP, || {
        let created = probe::request_topics(node.address, topics)?;
        Ok(created.len() == topics.len() && node.is_serving()?)
    })?;
    node.properties = wanted;
    node.stop()
}

fn replace_log(from: &Path, to: &Path) -> Result<()> {
    let topic_id = fs::read(to.join(TOPIC_ID_FILE));
    fs::remove_dir_all(to)?;
    copy_tree(from, to)?;
    match topic_id {
        Ok(topic_id) => fs::write(to.join(TOPIC_ID_FILE), topic_id)?,
        Err(_) => fs::remove_file(to.join(TOPIC_ID_FILE))?,
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_tree(&from, &to)?;
        } else {
            // Not `fs::copy`: the broker must be able to write even if the sources are read-only.
            fs::write(to, fs::read(from)?)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_broker_gets_only_message_sets() {
        let has = |version, case: &str| cases(version).unwrap().contains(&case.to_owned());
        assert!(has(Version::V0_10_2, "v0-lz4") && has(Version::V0_10_2, "v1-indexed"));
        assert!(!has(Version::V0_10_2, "upgrade") && has(Version::V3_9, "upgrade"));
    }
}
