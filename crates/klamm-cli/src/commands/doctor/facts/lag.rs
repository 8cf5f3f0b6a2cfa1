//! How many bytes each group has yet to read from each broker.
//!
//! Brokers count a lag in offsets. The size of a record comes from the newest ones of its topic: those
//! are in the page cache, so the look does not cause what it looks for.

use std::collections::BTreeMap;
use std::time::Duration;

use klamm::{
    Admin, Assignment, BrokerId, Consumer, ConsumerBuilder, Error, GroupLag, Metadata,
    PartitionLag, Start, Stop, TopicPartition,
};
use tokio::time::{Instant, timeout_at};

use super::Fact;
use crate::commands::CLOSE_PATIENCE;
use crate::commands::doctor::size::Size;

const FIRST_SAMPLE: u64 = 100;
const SAMPLE_BYTES: Size = Size::mib(4);
/// For all topics together.
const SAMPLE_PATIENCE: Duration = Duration::from_secs(30);
/// About what a record takes in a batch beside its key, value and headers.
const RECORD_OVERHEAD: u64 = 10;

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) has_members: bool,
    /// By leader.
    pub(crate) behind: BTreeMap<BrokerId, Backlog>,
    /// Why `behind` may be too little.
    pub(crate) gap: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    pub(crate) offsets: u64,
    pub(crate) by_topic: BTreeMap<String, Size>,
}

struct Sampler<'a> {
    builder: &'a ConsumerBuilder,
    deadline: Instant,
    /// By topic and length.
    samples: BTreeMap<(String, u64), Fact<Sample>>,
}

/// The mean bytes of a record.
#[derive(Clone, Copy)]
struct Sample {
    decoded: u64,
    stored: u64,
}

impl Backlog {
    pub(crate) fn size(&self) -> Size {
        Size(self.by_topic.values().fold(0, |sum, it| sum.saturating_add(it.0)))
    }
}

pub(super) async fn read(
    admin: &Admin,
    builder: &ConsumerBuilder,
    metadata: &Metadata,
) -> Fact<Vec<Group>> {
    let listed = admin.groups().await.map_err(|error| error.to_string())?;
    // Old clients that set no group.id commit under an empty name, which cannot be looked up.
    let names: Vec<_> = listed.into_iter().map(|it| it.id).filter(|it| !it.is_empty()).collect();
    let lags = admin.lags(&names, |_| true).await;
    let deadline = Instant::now() + SAMPLE_PATIENCE;
    let (mut sampler, mut groups) =
        (Sampler { builder, deadline, samples: BTreeMap::new() }, Vec::new());
    for (name, lag) in names.into_iter().zip(lags) {
        let mut group = Group { name, has_members: false, behind: BTreeMap::new(), gap: None };
        match lag {
            Ok(None) => continue,
            Ok(Some(lag)) => group.add(&lag, metadata, &mut sampler).await,
            Err(error) => group.gap = Some(error.to_string()),
        }
        groups.push(group);
    }
    Ok(groups)
}

impl Group {
    async fn add(&mut self, lag: &GroupLag, metadata: &Metadata, sampler: &mut Sampler<'_>) {
        self.has_members = lag.description.as_ref().is_none_or(|it| !it.members.is_empty());
        for row in &lag.partitions {
            if let Err(why) = self.add_partition(row, metadata, sampler).await {
                self.gap.get_or_insert(format!("{}: {why}", row.partition));
            }
        }
    }

    async fn add_partition(
        &mut self,
        row: &PartitionLag,
        metadata: &Metadata,
        sampler: &mut Sampler<'_>,
    ) -> Fact<()> {
        let range = match &row.offsets {
            // A commit outlives its topic for a while.
            Err(error) if error.kind() == klamm::ErrorKind::UnknownTopic => return Ok(()),
            other => other.as_ref().map_err(Error::to_string)?,
        };
        // What retention has deleted will not be read.
        let kept = range.end.0.saturating_sub(range.first.0).try_into().unwrap_or(0);
        let offsets = row.lag().unwrap_or(0).min(kept);
        if offsets == 0 {
            return Ok(());
        }
        let (topic, id) = (row.partition.topic(), row.partition.partition());
        let leader = metadata.topic(topic).and_then(|it| it.partition(id)?.leader);
        let leader = leader.ok_or("it has no leader")?;
        let size = sampler.record_size(&row.partition, offsets).await?.saturating_mul(offsets);
        let backlog = self.behind.entry(leader).or_default();
        backlog.offsets = backlog.offsets.saturating_add(offsets);
        let sum = backlog.by_topic.entry(topic.to_owned()).or_default();
        sum.0 = sum.0.saturating_add(size);
        Ok(())
    }
}

impl Sampler<'_> {
    /// A few records give a first size. A batch can hold more than that and is fetched whole, so a
    /// large lag gets a second, longer sample.
    async fn record_size(&mut self, partition: &TopicPartition, lag: u64) -> Fact<u64> {
        let first = self.sample(partition, FIRST_SAMPLE).await?;
        let offsets = SAMPLE_BYTES.0 / first.decoded;
        if lag <= FIRST_SAMPLE || offsets <= FIRST_SAMPLE {
            return Ok(first.stored);
        }
        Ok(self.sample(partition, offsets).await?.stored)
    }

    /// One partition stands for its topic.
    async fn sample(&mut self, partition: &TopicPartition, offsets: u64) -> Fact<Sample> {
        let key = (partition.topic().to_owned(), offsets);
        if !self.samples.contains_key(&key) {
            let sample = match timeout_at(self.deadline, self.read(partition, offsets)).await {
                Ok(Ok(sample)) => sample.ok_or("its newest offsets hold no record".to_owned()),
                Ok(Err(error)) => Err(error.to_string()),
                Err(_) => Err(format!("the {SAMPLE_PATIENCE:?} for samples are over")),
            };
            let unknown = |why| format!("the size of its records is not known: {why}");
            self.samples.insert(key.clone(), sample.map_err(unknown));
        }
        self.samples[&key].clone()
    }

    async fn read(
        &self,
        partition: &TopicPartition,
        offsets: u64,
    ) -> Result<Option<Sample>, Error> {
        let newest = Assignment::partition(partition.topic(), partition.partition());
        let newest = newest.start(Start::BeforeEnd(offsets)).stop(Stop::End);
        let builder = self.builder.clone().without_group().fetch_min_bytes(1);
        let mut consumer = builder.assign([newest]).connect().await?;
        let sample = Sample::take(&mut consumer).await;
        _ = consumer.close(CLOSE_PATIENCE).await;
        sample
    }
}

impl Sample {
    async fn take(consumer: &mut Consumer) -> Result<Option<Self>, Error> {
        let (mut records, mut decoded) = (0, 0);
        while decoded < 2 * SAMPLE_BYTES.0
            && let Some(chunk) = consumer.next().await?
        {
            for record in &chunk {
                let headers = record.headers().flat_map(|it| [Some(it.name()), it.value()]);
                let parts = [record.key(), record.value()].into_iter().chain(headers).flatten();
                decoded += RECORD_OVERHEAD + parts.map(|it| it.len() as u64).sum::<u64>();
                records += 1;
            }
        }
        // The replies hold records before and after those counted, and what was decoded is inflated.
        // Each can only be too much, so the smaller is nearer to what is stored.
        let stored = decoded.min(consumer.stats().bytes);
        Ok((records > 0)
            .then(|| Self { decoded: decoded / records, stored: stored.div_ceil(records) }))
    }
}
