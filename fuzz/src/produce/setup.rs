//! What is fixed for one schedule.

use std::time::{Duration, Instant};

use klamm_cluster::Backoff;
use klamm_produce::machine::{Machine, Plan};
use klamm_produce::{Acks, Codec, Settings};
use klamm_protocol::{ApiVersion, PartitionId};
use klamm_testkit::{Cluster, Release};

use crate::dice::Dice;

/// The second is compacted, and so refuses a batch in which a record has no key.
pub(super) const TOPICS: [&str; 2] = ["plain", "compacted"];
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) brokers: usize,
    pub(super) partitions: usize,
    release: Release,
    first_sequence: i32,
}

impl Setup {
    pub(super) fn pick(dice: &mut Dice) -> Self {
        let mut settings = Settings::default();
        if dice.one_in(6) {
            settings.acks = dice.pick(&[Acks::Leader, Acks::None]);
        }
        settings.compression = dice.pick(&[Codec::None, Codec::None, Codec::Lz4]);
        settings.batch_bytes = dice.pick(&[300, 1, 1000, 16 << 10]);
        settings.memory = dice.pick(&[1 << 20, 16 << 10, 64 << 10]);
        settings.max_request_bytes = dice.pick(&[1 << 20, 6000]);
        settings.linger = dice.millis(&[0, 5, 100]);
        settings.delivery_timeout = dice.millis(&[600_000, 150, 1000, 3000, 10_000]);
        settings.max_block = dice.millis(&[60_000, 100]);
        settings.max_in_flight = dice.pick(&[None, None, Some(1), Some(3)]);
        settings.retries = dice.pick(&[u32::MAX, u32::MAX, u32::MAX, u32::MAX, 1, 0]);
        Self {
            settings,
            brokers: 1 + dice.below(3),
            partitions: 1 + dice.below(3),
            release: match dice.one_in(10) {
                true => Release::V0_10_2,
                false => dice.pick(&[Release::V4_3, Release::V3_9]),
            },
            first_sequence: dice.pick(&[0, i32::MAX - 9]),
        }
    }

    pub(super) fn is_idempotent(&self) -> bool {
        let Settings { acks, retries, .. } = self.settings;
        acks == Acks::All && retries > 0 && self.release != Release::V0_10_2
    }

    pub(super) fn each_partition(
        &self,
    ) -> impl Iterator<Item = (&'static str, PartitionId)> + use<> {
        let ids = (0..self.partitions as i32).map(PartitionId);
        TOPICS.into_iter().flat_map(move |topic| ids.clone().map(move |id| (topic, id)))
    }

    pub(super) fn pick_partition(&self, dice: &mut Dice) -> (&'static str, PartitionId) {
        (TOPICS[usize::from(dice.one_in(4))], PartitionId(dice.below(self.partitions) as i32))
    }

    pub(super) fn cluster(&self) -> Cluster {
        let builder = Cluster::builder().brokers(self.brokers).release(self.release);
        let cluster = Cluster::unplugged(builder.request_log(0)).unwrap();
        TOPICS.iter().for_each(|topic| _ = cluster.create_topic(topic, self.partitions));
        // Old brokers refuse such a record as corrupt, which is tried again until the time is up.
        if self.release != Release::V0_10_2 {
            cluster.set_topic_config(TOPICS[1], "cleanup.policy", "compact");
        }
        cluster
    }

    pub(super) fn machine(&self, newest: ApiVersion, seed: u64, now: Instant) -> Machine {
        let mut cluster = klamm_cluster::Settings::new([]);
        cluster.request_timeout = REQUEST_TIMEOUT;
        cluster.retry_backoff = Backoff::new(Duration::from_millis(20), Duration::from_millis(200));
        cluster.reconnect_backoff = cluster.retry_backoff;
        let plan = Plan::new(self.settings.clone(), &cluster, Some(newest)).unwrap();
        let mut machine = Machine::new(plan, seed, now);
        machine.start_sequences_at(self.first_sequence);
        machine
    }
}
