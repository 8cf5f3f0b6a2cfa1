//! Writing a Fetch request: which partitions, how much, and how long a wait.

use std::ops::Range;
use std::time::{Duration, Instant};

use klamm_chunk::{LeaderEpoch, PartitionId};
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::fetch::{FetchPartition, FetchRequest, FetchTopic, ForgottenTopic};
use klamm_protocol::{ApiVersion, Array, VersionRange};

use super::link::{Kind, Link, LinkId};
use super::member::Member;
use super::partition::{Phase, Want};
use super::session::Terms;
use super::topics::{Key, TopicKey};
use super::{Fetcher, Step, saturate};

/// From here on a broker sends a first batch whole, however large it is.
const OLDEST: ApiVersion = 3;
/// Later versions name topics only by id.
const LAST_WITH_NAMES: ApiVersion = 12;
/// Each broker may have one reply being read, one queued and one arriving.
const FRAMES_PER_BROKER: usize = 3;
/// Smaller replies would cost more in round trips than they save. Past that the budget queues them.
const MIN_SHARE: usize = 64 << 10;
/// The limits that the settings leave open, for a broker that is near. Larger replies cost no less CPU
/// for each record, and with its envelope this one fits a buffer of 2 MiB.
const REPLY_BYTES: usize = 2_000_000;
const PARTITION_BYTES: usize = 1 << 20;

/// The most bytes that a fetch asks for, in all and of one partition.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Limits {
    pub(super) reply: usize,
    pub(super) partition: usize,
}

/// The lists of a request, kept from one to the next.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// The places in the link's `asked` of those to list.
    order: Vec<usize>,
    listed: ByTopic<FetchPartition>,
    forgotten: ByTopic<PartitionId>,
}

/// Items in request order, and the runs of them that share a topic.
#[derive(Debug, Default)]
struct ByTopic<T> {
    items: Vec<T>,
    runs: Vec<(TopicKey, Range<usize>)>,
}

impl Fetcher {
    pub(super) fn request_records(
        &mut self,
        id: LinkId,
        outbox: &mut Outbox,
        now: Instant,
    ) -> Result<Duration, LinkError> {
        let limits = self.limits(id);
        let wait = self.pick_members(id, now);
        let (settings, topics) = (&self.context.settings, &self.topics);
        let (max_bytes, partition_max_bytes) = (limits.reply, saturate(limits.partition));
        let Some(link) = self.links.get_mut(&id.broker()) else { return Ok(wait) };
        link.limits = limits;

        let by_id = link.asked.iter().all(|member| topics[member.key.topic].id.is_some());
        let newest = if by_id { ApiVersion::MAX } else { LAST_WITH_NAMES };
        let version = outbox.version::<FetchRequest<'_>>(VersionRange::new(OLDEST, newest))?;
        link.draft_lists(Terms { version, partition_max_bytes });

        let Draft { listed, forgotten, .. } = &link.draft;
        let listed_topic = |run| {
            let (topic, partitions) = listed.run(run);
            FetchTopic::default()
                .topic(&topics[topic].name)
                .topic_id(topics[topic].id.unwrap_or_default())
                .partitions(partitions.into())
        };
        let forgotten_topic = |run| {
            let (topic, partitions) = forgotten.run(run);
            ForgottenTopic::default()
                .topic(&topics[topic].name)
                .topic_id(topics[topic].id.unwrap_or_default())
                .partitions(partitions.into())
        };
        let (session_id, session_epoch) = link.session.header();
        let request = FetchRequest::default()
            .max_wait_ms(saturate(wait.as_millis()))
            .min_bytes(saturate(settings.fetch_min_bytes.clamp(1, max_bytes)))
            .max_bytes(saturate(max_bytes))
            .isolation_level(settings.isolation_level)
            .session_id(session_id)
            .session_epoch(session_epoch)
            .topics(Array::from_fn(listed.runs.len(), &listed_topic))
            .forgotten_topics_data(Array::from_fn(forgotten.runs.len(), &forgotten_topic))
            .rack_id(settings.rack.as_deref().unwrap_or_default());
        outbox.put(version, &request)?;
        link.in_flight = Some((Kind::Fetch, version));
        Ok(wait)
    }

    fn limits(&self, id: LinkId) -> Limits {
        let (settings, scale) = (&self.context.settings, self.links[&id.broker()].pace.scale());
        // A reader that waits for a distant broker has none queued.
        let frames = if scale > 1 { FRAMES_PER_BROKER - 1 } else { FRAMES_PER_BROKER };
        let share = self.context.decoder.memory().input_limit() / frames / self.links.len();
        // Buffers are rounded up by as much as a quarter.
        let share = (share / 5 * 4).max(MIN_SHARE);
        let reply = settings.fetch_max_bytes.unwrap_or(scale * REPLY_BYTES);
        // The limit on a reply has to hold its envelope too.
        let reply = reply.min(share).min(self.context.max_frame_bytes / 2).max(1);
        let partition = settings.partition_max_bytes.unwrap_or(scale * PARTITION_BYTES);
        Limits { reply, partition: partition.clamp(1, reply) }
    }

    /// Fills the link's `asked`, and returns how long the broker may wait for data.
    ///
    /// A waiting fetch blocks the connection, so it must be back before any partition that was left
    /// out needs it.
    fn pick_members(&mut self, id: LinkId, now: Instant) -> Duration {
        let isolation = self.context.settings.isolation_level;
        let mut wait = self.context.settings.fetch_max_wait.max(Duration::from_millis(1));
        let Some(link) = self.links.get_mut(&id.broker()) else { return wait };
        link.asked.clear();
        let mut has_solos = false;
        for (place, key) in link.keys.iter().enumerate() {
            if link.rota.is_resting(place) {
                continue;
            }
            let Some(partition) = self.partitions.get_mut(key) else { continue };
            match link.want(partition, now) {
                Want::Fetch => {
                    (partition.held_since, partition.drain_first) = (None, false);
                    let mut member = Member::of(*key, partition);
                    // The first answer says where the end is, even of an empty partition.
                    if !partition.probed || partition.solo {
                        wait = Duration::ZERO;
                    } else if let (Some(end), None) =
                        (partition.visible_end(isolation), &partition.stream)
                    {
                        member.lag = end.0.saturating_sub(member.offset.0).try_into().unwrap_or(0);
                    }
                    has_solos |= partition.solo;
                    link.asked.push(member);
                }
                // A reader that has been busy this long has as much again still queued.
                Want::Held => wait = wait.min((now - partition.held_since.unwrap_or(now)) / 2),
                Want::Later(at) => wait = wait.min(at - now + Duration::from_millis(1)),
                _ if partition.phase == Phase::Finished => link.rota.note_finished(place),
                _ => {}
            }
        }
        // Those that go alone take turns, with each other and with the rest, since some fail every time.
        let is_solo = |key: &Key| has_solos && self.partitions[key].solo;
        let mut solos = link.asked.iter().map(|member| member.key).filter(is_solo);
        let next = solos.clone().find(|key| Some(*key) > link.lineup.solo());
        let all_solo = link.asked.iter().all(|member| is_solo(&member.key));
        let solo = next.or(solos.next().filter(|_| all_solo));
        match solo {
            Some(solo) => link.asked.retain(|member| member.key == solo),
            None => link.asked.retain(|member| !is_solo(&member.key)),
        }
        link.lineup.begin(solo, link.admits_all());
        if link.lineup.is_for_all() && link.rota.thin(&link.keys, &mut link.asked) {
            wait = Duration::ZERO;
        }
        wait
    }
}

impl Link {
    /// Asks the broker to drop our session, so that its slot is free for others at once.
    pub(super) fn farewell(&mut self, outbox: &mut Outbox) -> Step<Result<Duration, LinkError>> {
        let Some((id, version)) = self.session.close() else { return Step::Closed };
        let request = FetchRequest::default().session_id(id).session_epoch(-1);
        Step::Ready(outbox.put(version, &request).map(|()| Duration::ZERO))
    }

    fn draft_lists(&mut self, terms: Terms) {
        let Draft { order, listed, forgotten } = &mut self.draft;
        order.clear();
        listed.clear();
        forgotten.clear();
        let forget = |key: Key| forgotten.push(key, key.partition);
        self.session.begin(terms, &self.asked, |place| order.push(place), forget);
        // Brokers fill a reply in request order. A session rotates by itself, but puts those that
        // join it at its end, so the longest-waiting turn goes before the newer ones.
        let is_incremental = self.session.is_incremental();
        let first = order.partition_point(|place| match Some(self.asked[*place].key) {
            key if is_incremental => key <= self.rota.last(),
            key => key < self.lineup.first(),
        });
        order.rotate_left(first);
        for member in order.iter().map(|place| &self.asked[*place]) {
            let entry = FetchPartition::default()
                .partition(member.key.partition)
                .current_leader_epoch(member.leader_epoch.unwrap_or(LeaderEpoch::NONE))
                .fetch_offset(member.offset)
                .partition_max_bytes(terms.partition_max_bytes);
            listed.push(member.key, entry);
        }
    }
}

impl Draft {
    pub(super) fn reserve(&mut self, partitions: usize) {
        self.order.clear();
        self.order.reserve(partitions);
        self.listed.reserve(partitions);
        self.forgotten.reserve(partitions);
    }
}

impl<T> ByTopic<T> {
    fn push(&mut self, key: Key, item: T) {
        let place = self.items.len();
        self.items.push(item);
        match self.runs.last_mut() {
            Some((topic, run)) if *topic == key.topic => run.end += 1,
            _ => self.runs.push((key.topic, place..place + 1)),
        }
    }

    fn run(&self, index: usize) -> (TopicKey, &[T]) {
        let (topic, run) = &self.runs[index];
        (*topic, &self.items[run.clone()])
    }

    fn clear(&mut self) {
        self.items.clear();
        self.runs.clear();
    }

    fn reserve(&mut self, count: usize) {
        self.clear();
        self.items.reserve(count);
        self.runs.reserve(count);
    }
}
