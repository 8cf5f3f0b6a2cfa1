//! Metadata, fresh or not.

use klamm_protocol::metadata::{
    MetadataRequest, MetadataResponse, MetadataResponseBroker, MetadataResponsePartition,
    MetadataResponseTopic,
};
use klamm_protocol::{ErrorCode, LeaderEpoch};

use super::{Cluster, Reply, TOPICS, Trick, broker_id};

impl Cluster {
    /// The answer of whichever broker is up, if one is.
    pub(in crate::fetch) fn metadata(&mut self, topics: &[String]) -> Option<Reply> {
        self.brokers.iter().find(|broker| broker.up)?;
        let stale =
            self.tricks.find(|it| if let Trick::Stale(view) = it { Some(view) } else { None });
        let mut view = stale.map_or_else(|| self.view(), |view| self.views[view].clone());
        view.topics.retain(|topic| topic.name.as_ref().is_some_and(|name| topics.contains(name)));
        for partition in view.topics.iter_mut().flat_map(|topic| &mut topic.partitions) {
            if self.tricks.has(Trick::HideEpochs) {
                partition.leader_epoch = LeaderEpoch::NONE;
                self.hid_epochs = true;
            } else if self.tricks.has(Trick::InflateEpochs) {
                partition.leader_epoch.0 += 1000;
            }
        }
        Some(Reply::new::<MetadataRequest>(self.setup.release.metadata, &view, 0))
    }

    pub(super) fn view(&self) -> MetadataResponse {
        let up = self.brokers.iter().enumerate().filter(|(_, broker)| broker.up);
        let brokers = up.map(|(id, broker)| {
            MetadataResponseBroker::default()
                .node_id(broker_id(Some(id)))
                .host("broker".to_owned())
                .port(broker.port.into())
        });
        let topics = (0..self.topics.len()).map(|topic| self.describe(topic));
        MetadataResponse::default().brokers(brokers.collect()).topics(topics.collect())
    }

    fn describe(&self, topic: usize) -> MetadataResponseTopic {
        let named = MetadataResponseTopic::default().name(Some(TOPICS[topic].to_owned()));
        if self.topics[topic].deleted {
            return named.error_code(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION);
        }
        let partitions = self.slots_of(topic).map(|slot| {
            let partition = &self.partitions[slot];
            let replicas = partition.leader.into_iter().chain(partition.follower);
            let offline = partition.follower.filter(|id| !self.brokers[*id].up);
            MetadataResponsePartition::default()
                .partition_index(partition.name.partition())
                .leader_id(broker_id(partition.leader))
                .leader_epoch(partition.log().epoch())
                .replica_nodes(replicas.map(Some).map(broker_id).collect())
                .offline_replicas(offline.into_iter().map(Some).map(broker_id).collect())
        });
        named.topic_id(self.topic_id(topic)).partitions(partitions.collect())
    }
}
