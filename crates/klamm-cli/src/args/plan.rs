//! What the flags for the client and the records come to.

use klamm::{ConsumerBuilder, Error, Start};

#[derive(Debug)]
pub(crate) struct Plan {
    /// It has its assignments or its subscription.
    pub(crate) builder: ConsumerBuilder,
    pub(crate) mode: Mode,
}

/// What a run has to do with a group.
#[derive(Debug)]
pub(crate) enum Mode {
    /// Nothing.
    Plain,
    /// It reads and commits the group's offsets, without joining.
    Stored,
    /// It joins.
    Member {
        /// The topics that are not patterns.
        named: Vec<String>,
        /// Where to start in place of the committed offsets.
        start: Option<Start>,
    },
}

impl Plan {
    /// A member would wait for a topic that does not exist, which hides a typing mistake.
    pub(crate) async fn check_topics(&self) -> Result<(), Error> {
        if let Mode::Member { named, .. } = &self.mode
            && !named.is_empty()
        {
            self.builder.clone().admin().await?.partitions(named).await?;
        }
        Ok(())
    }
}
