//! A service that bills orders: a group member with a pool of workers, a topic for dead letters and
//! a clean stop on Ctrl-C or SIGTERM. `cargo run -p klamm --example billing [BROKERS]`

mod sandbox;

use std::error::Error;
use std::io;
use std::time::Duration;

use klamm::{
    Chunk, Consumer, ConsumerBuilder, Control, Event, IsolationLevel, Producer, ProducerRecord,
    ResetPolicy,
};
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const WORKERS: usize = 4;
const DEAD_LETTERS: &str = "orders.dead";

#[tokio::main]
async fn main() -> Result<()> {
    let sandbox = sandbox::open()?;
    let stop = stop_signal()?;
    let dead_letters = Producer::builder(&sandbox.brokers).connect().await?;
    let consumer = member(&sandbox.brokers).stop_subscribed_at(sandbox.stop).connect().await?;
    serve(consumer, dead_letters, Printer, stop).await
}

fn member(brokers: &str) -> ConsumerBuilder {
    Consumer::builder(brokers)
        .group("billing")
        .subscribe(["orders"])
        // The defaults would skip the orders from before the first run, and bill aborted ones.
        .reset_policy(ResetPolicy::Earliest)
        .isolation_level(IsolationLevel::ReadCommitted)
}

/// Where charges go. After a crash an order can come again, so a real one ignores repeats.
trait Ledger: Clone + Send + Sync + 'static {
    fn charge(&self, order: Order) -> impl Future<Output = Result<()>> + Send;
}

#[derive(Clone)]
struct Printer;

impl Ledger for Printer {
    async fn charge(&self, order: Order) -> Result<()> {
        println!("{} pays {} cents", order.customer, order.cents);
        Ok(())
    }
}

#[derive(Deserialize)]
struct Order {
    customer: String,
    cents: u64,
}

/// Bills until `stop` or a failure. Either way it finishes the work in hand, commits and leaves.
async fn serve(
    mut consumer: Consumer,
    dead_letters: Producer,
    ledger: impl Ledger,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let mut workers = JoinSet::new();
    let mut queues = Vec::new();
    for _ in 0..WORKERS {
        // Short, because a stop and a rebalance both wait for what is queued.
        let (queue, chunks) = mpsc::channel(2);
        let control = consumer.control().clone();
        workers.spawn(work(chunks, control, dead_letters.clone(), ledger.clone()));
        queues.push(queue);
    }

    // Dropping `dispatch` drops the queues, which tells the workers to finish.
    let mut outcome = tokio::select! {
        () = stop => Ok(()),
        ended = dispatch(&mut consumer, queues) => ended,
        Some(ended) = workers.join_next() => ended.unwrap_or_else(|panic| Err(panic.into())),
    };
    // `close` waits for no marks, and an early return would commit none.
    while let Some(ended) = workers.join_next().await {
        outcome = outcome.and(ended.unwrap_or_else(|panic| Err(panic.into())));
    }
    let closed = consumer.close(Duration::from_secs(10)).await;
    outcome.and(closed.map_err(Into::into))
}

async fn dispatch(consumer: &mut Consumer, queues: Vec<mpsc::Sender<Chunk>>) -> Result<()> {
    loop {
        match consumer.next_event().await {
            Ok(Some(Event::Chunk(chunk))) => {
                // One worker for each partition keeps its orders in order.
                let queue = &queues[chunk.partition().0 as usize % queues.len()];
                if queue.send(chunk).await.is_err() {
                    return Ok(()); // That worker has failed, and says why when it is joined.
                }
            }
            // `Revoking` needs nothing: the handover waits for the workers' marks.
            Ok(Some(Event::EndOfPartition { .. })) => {}
            Ok(Some(event)) => eprintln!("{event:?}"),
            Ok(None) => return Ok(()),
            // A damaged batch is money, so it is not skipped. The other partitions flow on.
            Err(error) if error.is_retriable() || error.partition().is_some() => {
                eprintln!("carrying on: {error}");
            }
            Err(error) => return Err(error.into()),
        }
    }
}

async fn work(
    mut chunks: mpsc::Receiver<Chunk>,
    control: Control,
    dead_letters: Producer,
    ledger: impl Ledger,
) -> Result<()> {
    while let Some(chunk) = chunks.recv().await {
        for record in &chunk {
            if !control.owns(chunk.position()) {
                break; // The partition is lost, and its next owner bills the rest.
            }
            match serde_json::from_slice(record.value().unwrap_or_default()) {
                Ok(order) => ledger.charge(order).await?,
                Err(error) => {
                    eprintln!("{} at {}: {error}", chunk.topic_partition(), record.offset());
                    let letter = ProducerRecord::to(DEAD_LETTERS).copy_of(record);
                    // The second `await` is the receipt. A mark before it could lose the record.
                    dead_letters.send(letter).await?.await?;
                }
            }
            // A mark for each record, so that a failure in mid-chunk repeats nothing.
            control.mark_done(chunk.position_through(record.offset()));
        }
    }
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use klamm::{ApiKey, ErrorCode, Offset};
    use klamm_testkit::Cluster;
    use tokio::sync::oneshot;
    use tokio::task::JoinHandle;

    use super::*;

    /// With room for one charge, the workers go only as fast as the test reads.
    impl Ledger for mpsc::Sender<u64> {
        async fn charge(&self, order: Order) -> Result<()> {
            if order.customer == "unlucky" {
                return Err("the ledger is down".into());
            }
            Ok(self.send(order.cents).await?)
        }
    }

    struct Service {
        charges: mpsc::Receiver<u64>,
        stop: oneshot::Sender<()>,
        task: JoinHandle<Result<()>>,
    }

    impl Service {
        async fn start(cluster: &Cluster) -> Self {
            let builder =
                member(&cluster.bootstrap()).heartbeat_interval(Duration::from_millis(20));
            let consumer = builder.connect().await.unwrap();
            let producer = Producer::builder(cluster.bootstrap()).connect().await.unwrap();
            let (ledger, charges) = mpsc::channel(1);
            let (stop, stopped) = oneshot::channel();
            let task = tokio::spawn(serve(consumer, producer, ledger, async { _ = stopped.await }));
            Self { charges, stop, task }
        }

        async fn take(&mut self, count: usize) -> Vec<u64> {
            let mut ids = Vec::new();
            while ids.len() < count {
                let id = tokio::time::timeout(Duration::from_secs(30), self.charges.recv());
                ids.push(id.await.unwrap().unwrap());
            }
            ids
        }

        /// Stops the service, and returns what it charged on its way out.
        async fn stop(mut self) -> Vec<u64> {
            drop(self.stop);
            let mut ids = Vec::new();
            while let Some(id) = self.charges.recv().await {
                ids.push(id);
            }
            self.task.await.unwrap().unwrap();
            ids
        }
    }

    fn cluster() -> Cluster {
        let cluster = Cluster::start().unwrap();
        cluster.create_topic("orders", 4);
        cluster.create_topic(DEAD_LETTERS, 1);
        cluster
    }

    /// The amount serves as the order's id.
    fn order(customer: &str, cents: u64) -> String {
        format!(r#"{{"customer":"{customer}","cents":{cents}}}"#)
    }

    fn place(cluster: &Cluster, ids: Range<u64>) {
        for id in ids {
            cluster.append("orders", id as i32 % 4, [order("shop", id)]);
        }
    }

    #[track_caller]
    fn assert_each_once(mut ids: Vec<u64>, expected: Range<u64>) {
        ids.sort();
        assert_eq!(ids, Vec::from_iter(expected));
    }

    #[tokio::test]
    async fn a_restart_with_work_in_hand_repeats_and_loses_nothing() {
        let cluster = cluster();
        place(&cluster, 0..100);
        let mut first = Service::start(&cluster).await;
        let mut ids = first.take(10).await;
        ids.extend(first.stop().await);
        assert!(cluster.group("billing").unwrap().members.is_empty());

        place(&cluster, 100..200);
        let mut second = Service::start(&cluster).await;
        ids.extend(second.take(200 - ids.len()).await);
        ids.extend(second.stop().await);
        assert_each_once(ids, 0..200);
    }

    #[tokio::test]
    async fn a_second_member_takes_over_half_after_the_work_in_hand() {
        let cluster = cluster();
        place(&cluster, 0..8);
        let mut first = Service::start(&cluster).await;
        let mut ids = first.take(1).await;

        let mut second = Service::start(&cluster).await;
        cluster.until_group("billing", |group| group.members.len() == 2).await;
        while ids.len() < 8 {
            ids.extend(tokio::select! {
                id = first.charges.recv() => id,
                id = second.charges.recv() => id,
            });
        }
        cluster.until_group("billing", |group| group.is_stable_with(2)).await;

        place(&cluster, 8..48);
        ids.extend(first.take(20).await);
        ids.extend(second.take(20).await);
        ids.extend(first.stop().await);
        ids.extend(second.stop().await);
        assert_each_once(ids, 0..48);
    }

    #[tokio::test]
    async fn a_poison_record_becomes_a_dead_letter() {
        let cluster = cluster();
        cluster.append("orders", 0, [order("shop", 0), "poison".into(), order("shop", 1)]);
        let mut service = Service::start(&cluster).await;
        assert_eq!(service.take(2).await, [0, 1]);
        service.stop().await;

        let letters = cluster.records(DEAD_LETTERS, 0);
        assert_eq!(letters.len(), 1);
        assert_eq!(letters[0].value.as_deref(), Some(&b"poison"[..]));
        assert_eq!(cluster.committed("billing", "orders", 0), Some(Offset(3)));
    }

    #[tokio::test]
    async fn a_refused_fetch_does_not_end_the_service() {
        let cluster = cluster();
        place(&cluster, 0..8);
        let fetch = cluster.on_next(ApiKey::FETCH).partition("orders", 0);
        fetch.partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
        let mut service = Service::start(&cluster).await;
        assert_each_once(service.take(8).await, 0..8);
        service.stop().await;
    }

    #[tokio::test]
    async fn a_failed_charge_ends_the_service_and_stays_uncommitted() {
        let cluster = cluster();
        cluster.append("orders", 0, [order("shop", 0), order("unlucky", 1), order("shop", 2)]);
        let service = Service::start(&cluster).await;
        assert_eq!(service.task.await.unwrap().unwrap_err().to_string(), "the ledger is down");
        assert_eq!(cluster.committed("billing", "orders", 0), Some(Offset(1)));
    }
}
