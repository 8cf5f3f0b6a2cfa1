//! Making and removing topics.

use klamm_protocol::Uuid;

use crate::Cluster;

/// Topics.
impl Cluster {
    /// Creates a topic and returns its id. The brokers take turns to lead, from broker 1.
    ///
    /// # Panics
    /// If the topic exists.
    #[track_caller]
    pub fn create_topic(&self, topic: &str, partitions: usize) -> Uuid {
        self.shared.lock_to_change().create_topic(topic, partitions)
    }

    /// Deletes a topic, its records and the offsets that groups have committed in it.
    #[track_caller]
    pub fn delete_topic(&self, topic: &str) {
        self.shared.lock_to_change().delete_topic(topic);
    }

    /// Deletes a topic and creates it again in one step, empty and with a new id, which it returns.
    /// Offsets and leader epochs start again from 0, and no group has an offset in it.
    #[track_caller]
    pub fn recreate_topic(&self, topic: &str) -> Uuid {
        let mut state = self.shared.lock_to_change();
        let partitions = state.delete_topic(topic).partitions.len();
        state.create_topic(topic, partitions)
    }

    /// Adds `count` more partitions to a topic.
    #[track_caller]
    pub fn add_partitions(&self, topic: &str, count: usize) {
        self.shared.lock_to_change().add_partitions(topic, count);
    }

    /// Gives a topic a setting of any name, which DescribeConfigs shows.
    ///
    /// Produce obeys `max.message.bytes`, `message.timestamp.type` and `cleanup.policy`, under
    /// whose `compact` it refuses records without a key. The rest change nothing.
    #[track_caller]
    pub fn set_topic_config(&self, topic: &str, name: &str, value: impl ToString) {
        let value = value.to_string();
        self.shared.lock().topics.topic_mut(topic).configs.set(name, value);
    }

    /// A topic's id, or `None` if there is no such topic.
    pub fn topic_id(&self, topic: &str) -> Option<Uuid> {
        self.shared.lock().topics.get(topic).map(|topic| topic.id)
    }

    /// The names of all topics in order, with any that a client's Metadata request created.
    pub fn topics(&self) -> Vec<String> {
        self.shared.lock().topics.iter().map(|topic| topic.name.to_string()).collect()
    }
}
