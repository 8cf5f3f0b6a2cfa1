//! A klamm member. Unlike the kit's, it spawns no task, so all that are counted are klamm's.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use klamm::{Chunk, Consumer, Error, Event, IsolationLevel};
use tokio::time::{Instant, sleep_until};

use super::child::{BUDGET, Child, TIMEOUT};
use crate::history::{Note, Span};
use crate::kit::PATIENCE;
use crate::kit::fact::{Fact, Partitions};
use crate::kit::member::reads;
use crate::kit::protocol::Protocol;
use crate::{SESSION, TOPIC};

/// How long after its delivery a chunk is marked, so that faults meet outstanding marks.
const WORK: Duration = Duration::from_millis(150);

pub(super) async fn run(child: &Child, protocol: Protocol, stop: impl Future) -> Result<(), Error> {
    let mut consumer = connect(child, protocol).await?;
    let (mut stop, mut unmarked) = (pin!(stop), VecDeque::<(Instant, _, _)>::new());
    loop {
        let due = unmarked.front().map(|&(due, ..)| due);
        let event = tokio::select! {
            _ = &mut stop => return consumer.close(PATIENCE / 2).await,
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                let (_, span, position) = unmarked.pop_front().unwrap();
                child.note([Note::Done(span)]);
                consumer.mark_done(position);
                continue;
            }
            event = consumer.next_event() => event?.expect("a subscription has no end"),
        };
        let fact = match event {
            Event::Chunk(chunk) => {
                child.note(reads(&chunk));
                child.count(chunk.iter().count());
                unmarked.push_back((Instant::now() + WORK, span(&chunk), chunk.position()));
                continue;
            }
            Event::Assigned { partitions, .. } => Fact::Assigned(Partitions::from_iter(partitions)),
            Event::Revoking { partitions, .. } => Fact::Revoking(Partitions::from_iter(partitions)),
            Event::Lost { partitions, .. } => Fact::Lost(Partitions::from_iter(partitions)),
            Event::Revoked { .. } | Event::EndOfPartition { .. } => continue,
            other => panic!("no fault here excuses {other:?}"),
        };
        tracing::info!("{fact}");
        child.note([fact]);
    }
}

fn span(chunk: &Chunk) -> Span {
    let [first, last] = [chunk.iter().next(), chunk.iter().last()].map(|it| it.unwrap().offset().0);
    Span { partition: chunk.topic_partition().partition().0 as usize, first, last }
}

async fn connect(child: &Child, protocol: Protocol) -> Result<Consumer, Error> {
    let builder = protocol
        .consumer(&child.bootstrap, protocol.name())
        .subscribe([TOPIC])
        .client_id(&child.name)
        .isolation_level(IsolationLevel::ReadCommitted)
        .memory(BUDGET)
        .fetch_max_wait(Duration::from_millis(500))
        .first_contact_timeout(PATIENCE)
        .connect_timeout(TIMEOUT)
        .request_timeout(TIMEOUT)
        .session_timeout(SESSION)
        .max_poll_interval(3 * SESSION)
        .heartbeat_interval(Duration::from_secs(1))
        .commit_interval(Duration::from_millis(500));
    builder.connect().await
}
