//! A pool of workers that finish chunks in any order, while the commits stay in order.
//! `cargo run -p klamm --example workers [BROKERS]`

mod sandbox;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use klamm::{Assignor, Chunk, Consumer, Control, Event, ResetPolicy};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

const WORKERS: usize = 4;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (records, committed) = run().await?;
    println!("{records} records are done; the group's offsets add up to {committed}");
    Ok(())
}

async fn run() -> Result<(usize, i64), Box<dyn Error>> {
    let sandbox = sandbox::open()?;
    let mut consumer = Consumer::builder(&sandbox.brokers)
        .group("shipping")
        .subscribe(["orders"])
        .assignors([Assignor::CooperativeSticky])
        .reset_policy(ResetPolicy::Earliest)
        .stop_subscribed_at(sandbox.stop)
        .connect()
        .await?;

    // A short queue, since a revocation waits until what is in it has been marked.
    let (queue, chunks) = mpsc::channel(WORKERS);
    let chunks = Arc::new(Mutex::new(chunks));
    let workers: JoinSet<_> =
        (0..WORKERS).map(|_| work(chunks.clone(), consumer.control().clone())).collect();
    // If every worker dies, sending must fail rather than wait.
    drop(chunks);

    let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
    loop {
        let event = tokio::select! {
            event = consumer.next_event() => event,
            _ = &mut interrupt => break,
        };
        match event {
            Ok(Some(Event::Chunk(chunk))) => queue.send(chunk).await?,
            Ok(Some(Event::Assigned { partitions, .. })) => println!("got {partitions:?}"),
            Ok(Some(Event::Revoked { partitions, .. })) => println!("gave up {partitions:?}"),
            Ok(Some(Event::Lost { partitions, .. })) => println!("lost {partitions:?}"),
            Ok(Some(_)) => {}
            Ok(None) => break,
            Err(error) if error.is_retriable() => eprintln!("{error}"),
            Err(error) => return Err(error.into()),
        }
    }

    // Closing commits only what is marked, so the workers finish first.
    drop(queue);
    let records = workers.join_all().await.into_iter().sum();
    consumer.commit().await?;
    let committed = consumer.committed().await?.values().map(|it| it.offset().0).sum();
    consumer.close(Duration::from_secs(10)).await?;
    Ok((records, committed))
}

async fn work(chunks: Arc<Mutex<mpsc::Receiver<Chunk>>>, control: Control) -> usize {
    let mut records = 0;
    loop {
        let Some(chunk) = chunks.lock().await.recv().await else { return records };
        for record in &chunk {
            ship(record.value().unwrap_or_default()).await;
            records += 1;
        }
        control.mark_done(chunk.position());
    }
}

/// Stands in for a call to another service.
async fn ship(_order: &[u8]) {
    tokio::task::yield_now().await;
}

#[tokio::test]
async fn it_does_and_commits_every_order() {
    assert_eq!(run().await.unwrap(), (sandbox::ORDERS as usize, sandbox::ORDERS.into()));
}
