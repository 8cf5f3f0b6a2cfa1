//! Every commit that the coordinators stored. Asking them now and then would miss some.

use std::collections::BTreeMap;

use klamm::{Assignment, Consumer, PartitionId, Start, Stop, TopicPartition};
use xtask::lab::Cluster;

use super::OFFSETS;
use crate::kit::{PATIENCE, soon};

/// By group, in the order of the log.
pub(super) type Commits = BTreeMap<String, Vec<(TopicPartition, i64)>>;

/// The kinds of key after this one hold a group's members.
const LAST_COMMIT_KIND: i16 = 1;

pub(super) async fn commits(cluster: &Cluster) -> Commits {
    let log = Assignment::topic(OFFSETS).start(Start::Beginning).stop(Stop::End);
    let builder = Consumer::builder(cluster.bootstrap()).first_contact_timeout(PATIENCE);
    let (mut consumer, mut commits) =
        (builder.assign([log]).connect().await.unwrap(), Commits::new());
    while let Some(chunk) = soon(consumer.next()).await.unwrap() {
        for record in &chunk {
            let key = &mut record.key().unwrap();
            if i16::from_be_bytes(take(key)) > LAST_COMMIT_KIND {
                continue;
            }
            let (group, topic, index) = (string(key), string(key), i32::from_be_bytes(take(key)));
            let value = &mut record.value().unwrap();
            let (_version, offset) = (take::<2>(value), i64::from_be_bytes(take(value)));
            let partition = TopicPartition::new(topic, PartitionId(index));
            commits.entry(group).or_default().push((partition, offset));
        }
    }
    commits
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    bytes.split_off(..N).unwrap().try_into().unwrap()
}

fn string(bytes: &mut &[u8]) -> String {
    let len = usize::from(u16::from_be_bytes(take(bytes)));
    str::from_utf8(bytes.split_off(..len).unwrap()).unwrap().to_owned()
}
