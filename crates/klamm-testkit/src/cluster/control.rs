//! Doing to the cluster what operators and failures do.

use std::collections::BTreeMap;
use std::io;
use std::sync::{MutexGuard, PoisonError};

use klamm_protocol::{BrokerId, LeaderEpoch, Offset, PartitionId};

use crate::Cluster;
use crate::net::Listener;

/// Leaders, brokers and connections.
impl Cluster {
    /// The broker that leads a partition, or will lead it again once it is restarted.
    #[track_caller]
    pub fn leader(&self, topic: &str, partition: impl Into<PartitionId>) -> BrokerId {
        self.shared.lock().topics.partition_mut(topic, partition.into()).leader
    }

    /// Makes a broker the leader in a new epoch, which it returns. No record is lost.
    #[track_caller]
    pub fn move_leader(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        leader: impl Into<BrokerId>,
    ) -> LeaderEpoch {
        let mut state = self.shared.lock_to_change();
        let leader = state.broker(leader.into()).id;
        state.topics.partition_mut(topic, partition.into()).elect(leader)
    }

    /// Elects a leader that lacks the records from `offset` on, and returns the log's new end.
    ///
    /// Batches are lost whole, so the end is below `offset` if that lies inside one.
    #[track_caller]
    pub fn elect_unclean(
        &self,
        topic: &str,
        partition: impl Into<PartitionId>,
        leader: impl Into<BrokerId>,
        offset: impl Into<Offset>,
    ) -> Offset {
        let mut state = self.shared.lock_to_change();
        let leader = state.broker(leader.into()).id;
        let partition = state.topics.partition_mut(topic, partition.into());
        partition.log.truncate(offset.into());
        partition.elect(leader);
        partition.log.end()
    }

    /// Closes a broker's port and connections, and takes it out of the metadata.
    ///
    /// Its partitions have no leader until it is restarted or [`move_leader`](Self::move_leader)
    /// gives them another. Its records are kept, and its fetch sessions are lost. Its groups
    /// likewise wait for a restart or for [`move_coordinator`](Self::move_coordinator).
    #[track_caller]
    pub fn stop_broker(&self, broker: impl Into<BrokerId>) {
        let broker = broker.into();
        self.shared.lock().broker(broker);
        // The sockets go first, so that a waiting fetch ends as it does in a crash: with no reply.
        let listener = self.listeners().remove(&broker);
        if let Some(listener) = listener {
            listener.stop(&self.shared);
        }
        self.shared.lock_to_change().stop_broker(broker);
    }

    /// Stops a broker if it is running, and starts it on the same port. It leads its partitions
    /// again, each in a new epoch.
    #[track_caller]
    pub fn restart_broker(&self, broker: impl Into<BrokerId>) -> io::Result<()> {
        let broker = broker.into();
        self.stop_broker(broker);
        self.listen(broker, self.address(broker).port())
    }

    /// Like [`restart_broker`](Self::restart_broker), but on another port.
    #[track_caller]
    pub fn restart_broker_on_new_port(&self, broker: impl Into<BrokerId>) -> io::Result<()> {
        let broker = broker.into();
        let old_port = self.address(broker).port();
        loop {
            self.stop_broker(broker);
            self.listen(broker, 0)?;
            // The system is free to hand out the port that was just given back.
            if self.address(broker).port() != old_port {
                return Ok(());
            }
        }
    }

    /// Closes every connection that a broker has accepted. It goes on listening.
    #[track_caller]
    pub fn drop_connections(&self, broker: impl Into<BrokerId>) {
        let broker = self.shared.lock().broker(broker.into()).id;
        if let Some(listener) = self.listeners().get(&broker) {
            listener.drop_connections(&self.shared);
        }
    }

    /// Gives a broker a setting of any name, which DescribeConfigs shows. As in Kafka, some are the
    /// defaults for [topics](Self::set_topic_config), such as `message.max.bytes`.
    #[track_caller]
    pub fn set_broker_config(&self, broker: impl Into<BrokerId>, name: &str, value: impl ToString) {
        let value = value.to_string();
        self.shared.lock().broker_mut(broker.into()).configs.set(name, value);
    }

    /// Makes every broker forget its fetch sessions, as a full cache does.
    pub fn evict_fetch_sessions(&self) {
        self.shared.lock_to_change().brokers.iter_mut().for_each(|broker| broker.sessions.clear());
    }

    /// Makes a broker answer Metadata with the cluster as it is now, whatever changes later.
    #[track_caller]
    pub fn freeze_metadata(&self, broker: impl Into<BrokerId>) {
        let mut state = self.shared.lock();
        state.broker_mut(broker.into()).frozen_metadata = Some(state.describe());
    }

    /// Undoes [`freeze_metadata`](Self::freeze_metadata).
    #[track_caller]
    pub fn thaw_metadata(&self, broker: impl Into<BrokerId>) {
        self.shared.lock().broker_mut(broker.into()).frozen_metadata = None;
    }

    pub(super) fn listen(&self, broker: BrokerId, port: u16) -> io::Result<()> {
        let listener = Listener::start(&self.shared, broker, port)?;
        self.listeners().insert(broker, listener);
        Ok(())
    }

    fn listeners(&self) -> MutexGuard<'_, BTreeMap<BrokerId, Listener>> {
        self.listeners.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
