//! The task that gives each of the client's feeds a feeder.

use std::collections::BTreeSet;
use std::sync::Arc;

use klamm_fetch::FetchClient;
use klamm_fetch::feed::{Feeds, Preference};
use tokio::task::JoinSet;

use super::Settings;
use super::feeder::Feeder;
use crate::{Assignment, Error, ErrorKind, TopicPartition};

/// An open archive, and the task that feeds the client from it. Dropping it ends that task.
#[derive(Debug)]
pub(crate) struct Feeding {
    archive: klamm_segment::Archive,
    is_alone: bool,
    _task: JoinSet<()>,
}

impl Feeding {
    pub(super) fn start(
        archive: klamm_segment::Archive,
        feeds: Feeds,
        preference: Option<Preference>,
        settings: Settings,
    ) -> Self {
        let mut task = JoinSet::new();
        task.spawn(serve(feeds, archive.clone(), preference, settings));
        Self { archive, is_alone: preference.is_none(), _task: task }
    }

    /// Whether no broker gives records.
    pub(crate) fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// The partitions of one topic, or of all.
    pub(crate) async fn partitions(
        &self,
        topic: Option<&str>,
    ) -> Result<Vec<TopicPartition>, Error> {
        Ok(self.archive.partitions(topic).await?)
    }

    /// Assigns among the partitions that the archive has.
    pub(crate) async fn assign(
        &self,
        client: &FetchClient,
        assignments: &[Assignment],
    ) -> Result<(), Error> {
        let topics: BTreeSet<_> = assignments.iter().map(Assignment::topic_name).collect();
        let mut existing = Vec::new();
        for topic in topics {
            let partitions = self.partitions(Some(topic)).await?;
            if partitions.is_empty() {
                let message = format_args!("the archive has no topic {topic}");
                return Err(Error::new(ErrorKind::UnknownTopic, message));
            }
            existing.extend(partitions);
        }
        Ok(client.assign_among(assignments, &existing)?)
    }
}

async fn serve(
    mut feeds: Feeds,
    archive: klamm_segment::Archive,
    preference: Option<Preference>,
    settings: Settings,
) {
    let (mut feeders, log) = (JoinSet::new(), Arc::default());
    loop {
        tokio::select! {
            feed = feeds.next() => {
                let Some(feed) = feed else { return };
                feeders.spawn(Feeder::new(archive.clone(), preference, &settings, Arc::clone(&log)).run(feed));
            }
            Some(Err(failure)) = feeders.join_next() => {
                // Dropping the feeds closes the client, so that no reader waits for a dead task.
                return tracing::error!("reading the archive has failed: {failure}");
            }
        }
    }
}
