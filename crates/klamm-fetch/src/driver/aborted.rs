//! One fetch that is made only for its list of aborted transactions.

use klamm_chunk::{Offset, ProducerId, TopicPartition};
use klamm_cluster::{Address, Cluster, Error};
use klamm_protocol::fetch::{FetchPartition, FetchRequest, FetchTopic};
use klamm_protocol::{IsolationLevel, VersionRange, decode_response};

use super::Shared;

/// The versions that have both transactions and topic names.
const VERSIONS: VersionRange = VersionRange::new(4, 12);

/// A broker lists each aborted transaction that overlaps what it sends, even one whose start it has
/// deleted. It sends nothing at or past the start of one that is open.
pub(crate) async fn aborted_across(
    shared: &Shared,
    cluster: &Cluster,
    leader: &Address,
    partition: &TopicPartition,
    offset: Offset,
) -> Result<Option<Vec<(ProducerId, Offset)>>, Error> {
    let mut connection = cluster.open(leader).await?;
    let version = connection.outbox().version::<FetchRequest<'_>>(VERSIONS)?;
    let wanted = FetchPartition::default().partition(partition.partition()).fetch_offset(offset);
    let partitions = [wanted.partition_max_bytes(1)];
    let topics = [FetchTopic::default().topic(partition.topic()).partitions(partitions[..].into())];
    let request =
        FetchRequest::default().max_bytes(1).isolation_level(IsolationLevel::ReadCommitted);
    connection.outbox().put(version, &request.topics(topics[..].into()))?;
    connection.send().await?;

    let len = connection.reply_len(std::time::Duration::ZERO).await?;
    let mut frame = shared.decoder.memory().input().get(len).await;
    let frame = &mut frame.spare_mut()[..len];
    connection.read_reply(frame).await?;
    let (_, response) = decode_response::<FetchRequest<'_>>(frame, version)?;
    let data = response.responses.into_iter().flat_map(|topic| topic.partitions).next();
    let data = data.filter(|it| it.error_code.is_ok() && it.last_stable_offset > offset);
    let data = data.filter(|it| it.records.is_some_and(|records| !records.is_empty()));
    Ok(data.map(|data| {
        let aborted = data.aborted_transactions.unwrap_or_default();
        aborted.iter().map(|it| (it.producer_id, it.first_offset)).collect()
    }))
}
