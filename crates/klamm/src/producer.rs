//! The producer, with this crate's error.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::{Error, ProducerBuilder, ProducerRecord, ProducerStats, Receipt};

/// Writes records. Clones are cheap, and share their batches, connections and memory budget.
///
/// Its futures run on any executor, and its tasks on the tokio runtime that it was made on. When the
/// last clone is dropped, what was sent is still delivered for as long as that runtime runs. To learn
/// whether it was, [`close`](Self::close) instead.
///
/// ```no_run
/// use std::time::Duration;
///
/// use klamm::{Producer, ProducerRecord};
///
/// # async fn run() -> Result<(), klamm::Error> {
/// let producer = Producer::builder("localhost:9092").connect().await?;
/// let delivery = producer.send(ProducerRecord::to("orders").key("7").value("paid")).await?;
/// println!("written at {:?}", delivery.await?.offset());
/// producer.close(Duration::from_secs(10)).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone)]
pub struct Producer(pub(crate) klamm_produce::Producer);

impl Producer {
    /// Starts with the brokers to ask first, as `HOST:PORT` separated by commas.
    pub fn builder(bootstrap: impl AsRef<str>) -> ProducerBuilder {
        ProducerBuilder::new(bootstrap.as_ref())
    }

    /// Copies a record into its partition's batch. It waits only for the topic's metadata and for
    /// room in the buffer, up to `max.block.ms`. After an error, the record is never written.
    ///
    /// Cancel safe: if it is dropped before it returns, nothing was sent.
    #[inline]
    pub async fn send(&self, record: ProducerRecord<'_>) -> Result<Delivery, Error> {
        Ok(Delivery(self.0.send(record).await?))
    }

    /// How many partitions a topic has. As sending does, it lets the broker create the topic.
    pub async fn partition_count(&self, topic: &str) -> Result<u32, Error> {
        Ok(self.0.partition_count(topic).await?)
    }

    /// Ends all lingering, and waits for the outcome of every record sent before the call.
    ///
    /// It fails if the time is up, or if any record has failed since this handle's last flush,
    /// whichever clone sent it. So an `Ok` covers the deliveries that were dropped, if each task that
    /// flushes has its own clone. A new clone starts after the last flush of any. Cancel safe.
    pub async fn flush(&self, timeout: Duration) -> Result<(), Error> {
        Ok(self.0.flush(timeout).await?)
    }

    /// Refuses further records, from clones too, then flushes, and fails what is left at the timeout.
    pub async fn close(self, timeout: Duration) -> Result<(), Error> {
        Ok(self.0.close(timeout).await?)
    }

    /// The counters so far, and the memory in use.
    pub fn stats(&self) -> ProducerStats {
        self.0.stats()
    }
}

/// The outcome of one record, as a future. It allocates nothing, and dropping it cancels nothing.
#[derive(Debug)]
pub struct Delivery(klamm_produce::Delivery);

impl Delivery {
    /// The outcome, if it is known by now.
    #[inline]
    pub fn try_result(&self) -> Option<Result<Receipt, Error>> {
        self.0.try_result().map(|result| Ok(result?))
    }
}

impl Future for Delivery {
    type Output = Result<Receipt, Error>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(cx).map_err(Error::from)
    }
}
