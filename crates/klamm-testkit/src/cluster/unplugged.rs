//! Brokers without sockets, for this workspace's simulation. It is not part of the API.

use std::io;
use std::time::Instant;

use klamm_protocol::{BrokerId, PartitionId};

use crate::broker::{Delivery, Incoming};
use crate::{Cluster, ClusterBuilder};

#[doc(hidden)]
impl Cluster {
    /// Starts brokers that listen nowhere. Each gives its id as its port.
    pub fn unplugged(builder: ClusterBuilder) -> io::Result<Self> {
        let mut state = builder.into_state();
        for id in 1..=state.brokers.len() as u16 {
            state.start_broker(BrokerId(id.into()), id, Instant::now());
        }
        Self::around(state)
    }

    /// The reply to a request that never waits, or `None` if the broker hangs up. Both frames
    /// have their size, and a request that gets no reply gets an empty one.
    pub fn exchange(&self, broker: BrokerId, request: &[u8], now: Instant) -> Option<Vec<u8>> {
        let (frame, mut reply) = (request.get(4..)?, Vec::new());
        let request = Incoming { broker, connection: 0, frame, received_at: now, unix_millis: 0 };
        let outcome = self.shared.lock().handle_request(request, now, &mut reply);
        matches!(outcome.delivery, Delivery::Send | Delivery::SendThenMute(_) | Delivery::Delay(_))
            .then_some(reply)
    }

    /// Leaves a partition knowing only each producer's last batch, as when a broker starts from a
    /// snapshot.
    pub fn load_producers_from_snapshot(&self, topic: &str, partition: PartitionId) {
        self.shared
            .lock()
            .topics
            .partition_mut(topic, partition)
            .log
            .producers_mut()
            .keep_only_last();
    }
}
