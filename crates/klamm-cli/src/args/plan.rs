//! What the flags for the client and the records come to.

use anyhow::{Result, anyhow, bail};
use klamm::{Assignment, Consumer, ConsumerBuilder, Error, ErrorKind, Start, Stop};

use super::wanted::{Wanted, topics_of};
use crate::exit::suggest_topic;

#[derive(Debug)]
pub(crate) struct Plan {
    /// It has neither assignments nor a subscription, since those can depend on the archive.
    pub(crate) builder: ConsumerBuilder,
    pub(crate) mode: Mode,
    /// Where to start, if not at the committed offsets.
    pub(crate) start: Option<Start>,
    pub(super) stop: Stop,
    pub(super) origin: Origin,
    pub(super) wanted: Wanted,
}

/// What a run has to do with a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Nothing.
    Plain,
    /// It reads and commits the group's offsets, without joining.
    Stored,
    /// It joins.
    Member,
}

/// Where the records come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Brokers,
    Archive,
    Both,
}

impl Plan {
    /// Whether the partitions have somewhere to stop.
    pub(crate) fn has_stop(&self) -> bool {
        self.stop != Stop::Never
    }

    /// A member would wait for a topic that does not exist, which hides a typing mistake.
    pub(crate) async fn check_topics(&self) -> Result<()> {
        let named: Vec<_> = self.wanted.named().cloned().collect();
        if self.mode == Mode::Member && !named.is_empty() {
            let found = self.builder.clone().admin().await?.partitions(&named).await;
            self.with_suggestion(found).await?;
        }
        Ok(())
    }

    /// A consumer that has begun to read, or to join.
    pub(crate) async fn connect(&self) -> Result<Consumer> {
        let consumer = self.builder.clone().connect().await?;
        if self.origin != Origin::Brokers
            && let Some(lack) = self.wanted.first_unarchived(&consumer).await?
        {
            if self.origin == Origin::Archive {
                bail!(lack);
            }
            tracing::warn!("reading from the brokers, as {lack}");
        }
        match (self.mode, self.wanted.topics.is_empty()) {
            (Mode::Member, false) => consumer.subscribe(self.wanted.subscriptions())?,
            (Mode::Member, true) => {
                consumer.subscribe(topics_of(&self.wanted.all_archived(&consumer).await?))?;
            }
            (_, false) => self.assign(&consumer, self.wanted.assignments()).await?,
            (_, true) => {
                let all = self.wanted.all_archived(&consumer).await?;
                let all = all.iter().map(|it| Assignment::partition(it.topic(), it.partition().0));
                self.assign(&consumer, all.collect()).await?;
            }
        }
        Ok(consumer)
    }

    /// Adds to an error about damage or a gap in an archive how to get past it.
    pub(crate) fn advise(&self, error: anyhow::Error) -> anyhow::Error {
        let is_passable = |it: &&Error| matches!(it.kind(), ErrorKind::BadData | ErrorKind::Gap);
        let fault = error.downcast_ref().filter(is_passable);
        match fault.and_then(|it| it.partition().zip(it.skip_to())) {
            Some((name, next)) if self.origin != Origin::Brokers => {
                let (topic, partition) = (name.topic(), name.partition());
                let alone = if self.mode == Mode::Member { ", without -G" } else { "" };
                anyhow!("{error:#}; to read on, use -t {topic} -p {partition} -o {next}{alone}")
            }
            _ => error,
        }
    }

    async fn assign(&self, consumer: &Consumer, all: Vec<Assignment>) -> Result<()> {
        let bound =
            |it: Assignment| self.start.into_iter().fold(it.stop(self.stop), Assignment::start);
        self.with_suggestion(consumer.assign(all.into_iter().map(bound)).await).await
    }

    async fn with_suggestion<T>(&self, outcome: Result<T, Error>) -> Result<T> {
        match outcome {
            Ok(value) => Ok(value),
            Err(error) => Err(suggest_topic(error, &self.builder, self.wanted.named()).await),
        }
    }
}
