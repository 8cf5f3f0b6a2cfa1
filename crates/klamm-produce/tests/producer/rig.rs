//! A cluster with one topic, and a producer for it.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use klamm_cluster::{Address, Backoff};
use klamm_produce::{Delivery, Error, ErrorKind, Producer, ProducerRecord, Receipt, Settings};
use klamm_protocol::produce::ProduceRequest;
use klamm_records::Batches;
use klamm_testkit::{ApiKey, Cluster, ClusterBuilder, FaultBuilder};

pub(crate) const TOPIC: &str = "t";
/// A wait that no test sits out.
pub(crate) const FOR_EVER: Duration = Duration::from_secs(3600);
/// Long enough for a loaded machine. Only a test that fails uses it up.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);
/// For a wait that is meant to run out.
pub(crate) const BRIEF: Duration = Duration::from_millis(20);

pub(crate) struct Rig {
    pub(crate) producer: Producer,
    pub(crate) brokers: Cluster,
}

impl Rig {
    /// One broker and one partition.
    pub(crate) async fn new(change: impl FnOnce(&mut Settings)) -> Self {
        Self::on(Cluster::builder(), 1, change).await
    }

    pub(crate) async fn on(
        builder: ClusterBuilder,
        partitions: usize,
        change: impl FnOnce(&mut Settings),
    ) -> Self {
        let brokers = builder.start().unwrap();
        brokers.create_topic(TOPIC, partitions);
        let producer = connect(&brokers, |_| {}, change).await.unwrap();
        Self { producer, brokers }
    }

    /// Sends a value to partition 0.
    pub(crate) async fn send(&self, value: &str) -> Delivery {
        self.send_to(0, value).await
    }

    pub(crate) async fn send_to(&self, partition: i32, value: &str) -> Delivery {
        let record = ProducerRecord::to(TOPIC).partition(partition).value(value);
        soon(self.producer.send(record)).await.unwrap()
    }

    /// Sends a value to partition 0, and waits for its outcome.
    pub(crate) async fn deliver(&self, value: &str) -> Result<Receipt, Error> {
        soon(self.send(value).await).await
    }

    /// Sends each value to partition 0. On one thread, none leaves before the last is in.
    pub(crate) async fn send_all(&self, values: &[impl AsRef<str>]) -> Vec<Delivery> {
        let mut deliveries = Vec::new();
        for value in values {
            deliveries.push(self.send(value.as_ref()).await);
        }
        deliveries
    }

    /// As `deliver`, for a record that has to get an offset.
    pub(crate) async fn offset(&self, value: &str) -> i64 {
        offset(self.send(value).await).await
    }

    pub(crate) async fn flush(&self) {
        self.producer.flush(PATIENCE).await.unwrap();
    }

    pub(crate) fn on_produce(&self) -> FaultBuilder<'_> {
        self.brokers.on_next(ApiKey::PRODUCE)
    }

    /// The values in a partition.
    pub(crate) fn log(&self, partition: i32) -> Vec<String> {
        let values = self.brokers.records(TOPIC, partition).into_iter().map(|r| r.value.unwrap());
        values.map(|value| String::from_utf8(value).unwrap()).collect()
    }

    /// The epoch and first sequence of each batch that reached a broker, whatever became of it.
    pub(crate) fn attempts(&self) -> Vec<(i16, i32)> {
        let mut attempts = Vec::new();
        for request in self.brokers.requests(ApiKey::PRODUCE) {
            let topics = request.decode::<ProduceRequest<'_>>().unwrap().topic_data;
            let partitions = topics.iter().flat_map(|topic| topic.partition_data);
            for batch in partitions.flat_map(|data| Batches::new(data.records.unwrap())) {
                let producer = batch.unwrap().producer().unwrap();
                attempts.push((producer.epoch, producer.base_sequence));
            }
        }
        attempts
    }
}

/// A producer that neither lingers nor backs off for long, unless it is told to.
pub(crate) async fn connect(
    brokers: &Cluster,
    change_cluster: impl FnOnce(&mut klamm_cluster::Settings),
    change: impl FnOnce(&mut Settings),
) -> Result<Producer, Error> {
    let mut cluster =
        klamm_cluster::Settings::new(Address::parse_list(&brokers.bootstrap()).unwrap());
    cluster.retry_backoff = Backoff::new(Duration::from_millis(1), Duration::from_millis(5));
    cluster.reconnect_backoff = cluster.retry_backoff;
    change_cluster(&mut cluster);
    let mut settings = Settings::default();
    (settings.linger, settings.delivery_timeout) = (Duration::ZERO, Duration::MAX);
    change(&mut settings);
    Producer::new(klamm_cluster::Cluster::connect(cluster).await.unwrap(), settings).await
}

pub(crate) async fn offset(delivery: Delivery) -> i64 {
    soon(delivery).await.unwrap().offset().unwrap().0
}

/// The offset of each record, or the kind of its error.
pub(crate) async fn outcomes(deliveries: Vec<Delivery>) -> Vec<Result<i64, ErrorKind>> {
    let mut outcomes = Vec::new();
    for delivery in deliveries {
        let outcome = soon(delivery).await;
        outcomes.push(outcome.map(|it| it.offset().unwrap().0).map_err(|error| error.kind()));
    }
    outcomes
}

/// Polls once, and says whether that was not enough.
pub(crate) async fn is_pending(mut work: Pin<&mut impl Future>) -> bool {
    poll_fn(|cx| Poll::Ready(work.as_mut().poll(cx).is_pending())).await
}

/// Turns a hang into a failure.
pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it hangs")
}

/// Values of 100 bytes that sort by their number.
pub(crate) fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{number:0100}")).collect()
}
