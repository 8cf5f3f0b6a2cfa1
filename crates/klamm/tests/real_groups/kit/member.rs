//! A klamm member on a task of its own.

use std::time::Duration;

use klamm::{Chunk, ConsumerBuilder, Error, Event};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, JoinSet};

use super::fact::{Fact, Partitions};
use super::history::{History, Name};
use super::{PATIENCE, soon};

/// How long after its delivery a chunk is marked, so that rebalances meet outstanding marks.
const WORK: Duration = Duration::from_millis(150);

pub(crate) struct Member {
    name: Name,
    history: History,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Member {
    pub(crate) fn start(history: &History, name: Name, builder: ConsumerBuilder) -> Self {
        let ((stop, stopped), notes) = (oneshot::channel(), history.clone());
        let run = run(builder.client_id(name), stopped, move |fact| notes.note(name, fact));
        Self { name, history: history.clone(), stop, task: tokio::spawn(run) }
    }

    /// Starts closing at once. The future waits for the end of that.
    pub(crate) fn close(self) -> impl Future<Output = ()> {
        drop(self.stop);
        async move {
            soon(self.task).await.unwrap();
            self.history.until("a clean close", |_| true).await;
        }
    }

    /// Drops the consumer, which then neither commits nor leaves.
    #[allow(dead_code, reason = "only the tests on a cluster kill")]
    pub(crate) async fn kill(self) {
        self.task.abort();
        assert!(self.task.await.unwrap_err().is_cancelled());
        self.history.note(self.name, Fact::Ended);
    }
}

/// Consumes until `stop` is ready, and then closes.
pub(crate) async fn run(builder: ConsumerBuilder, stop: impl Future, note: impl Fn(Fact)) {
    if let Err(error) = consume(builder, stop, &note).await {
        note(Fact::Failed(format!("{error:?}")));
    }
}

async fn consume(
    builder: ConsumerBuilder,
    stop: impl Future,
    note: &impl Fn(Fact),
) -> Result<(), Error> {
    let mut consumer = builder.connect().await?;
    let (mut stop, mut workers) = (std::pin::pin!(stop), JoinSet::new());
    loop {
        let event = tokio::select! {
            _ = &mut stop => break,
            event = consumer.next_event() => event?.expect("a subscription has no end"),
        };
        match event {
            Event::Chunk(chunk) => {
                reads(&chunk).for_each(note);
                let (control, position) = (consumer.control().clone(), chunk.position());
                workers.spawn(async move {
                    tokio::time::sleep(WORK).await;
                    control.mark_done(position);
                });
                while workers.try_join_next().is_some() {}
            }
            Event::Assigned { partitions, .. } => {
                note(Fact::Assigned(Partitions::from_iter(partitions)))
            }
            Event::Revoking { partitions, .. } => {
                note(Fact::Revoking(Partitions::from_iter(partitions)))
            }
            Event::Lost { partitions, .. } => note(Fact::Lost(Partitions::from_iter(partitions))),
            Event::Revoked { .. } | Event::EndOfPartition { .. } => {}
            other => note(Fact::Failed(format!("{other:?}"))),
        }
    }
    note(Fact::Ended);
    workers.join_all().await;
    consumer.close(PATIENCE / 2).await
}

pub(crate) fn reads(chunk: &Chunk) -> impl Iterator<Item = Fact> {
    chunk.iter().map(|record| Fact::Read {
        partition: chunk.topic_partition().clone(),
        offset: record.offset().0,
        number: str::from_utf8(record.value().unwrap()).unwrap().parse().unwrap(),
    })
}
