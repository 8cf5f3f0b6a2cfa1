//! The fetch logic, without I/O: bytes and the time go in, requests and deadlines come out.
//!
//! | Who calls | File |
//! |---|---|
//! | The application, to steer | `steer` |
//! | The application, to read | `deliver`, and `marks` when it is done |
//! | One task for each broker | `exchange`, which hands on to `fetch`, `offsets`, and `reply` with `intake` |
//! | One task for each feed | `supply`, and `origin` for the hand-over |
//! | The metadata task | `refresh` |
//! | The supervisor | `exchange` for the set of brokers, `upkeep` once a second |
//!
//! A broker's state is in `link`, with `session`, `rota` for turns and `pace` for sizes. A partition's
//! is in `partition`, with `route`, `trail` for its epochs, `reposition` for seeks and resets, and
//! `stop` for the end of a bounded read.

mod context;
mod deliver;
mod exchange;
mod fetch;
mod inbox;
mod intake;
mod lineup;
mod link;
mod lookup;
mod marks;
mod member;
mod offsets;
mod origin;
mod pace;
mod partition;
mod refresh;
mod reply;
mod reposition;
mod rota;
mod route;
mod seat;
mod session;
mod steer;
mod stop;
mod supply;
mod topics;
mod trail;
mod upkeep;

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;
use std::time::{Instant, SystemTime};

pub use deliver::{Next, Reader, Work};
use klamm_chunk::{BrokerId, Decoder, Memory, Tenure};
use klamm_cluster::Address;
use klamm_cluster::shared::RetryLog;
pub use link::LinkId;
pub use refresh::MetadataQuery;
pub use supply::FeedId;

use self::context::Context;
use self::inbox::Inbox;
use self::link::Link;
use self::partition::Partition;
use self::refresh::Refresh;
use self::topics::{Key, Topics};
use self::upkeep::Starvation;
use crate::{Error, Settings};

/// All that a fetch client knows.
#[derive(Debug)]
pub struct Fetcher {
    context: Context,
    topics: Topics,
    /// Boxed, as the map's nodes are half empty.
    partitions: BTreeMap<Key, Box<Partition>>,
    tenures: BTreeMap<Tenure, Key>,
    addresses: BTreeMap<BrokerId, Address>,
    links: BTreeMap<BrokerId, Link>,
    /// Apart from the links, which come and go during an outage.
    broker_logs: BTreeMap<BrokerId, RetryLog>,
    inbox: Inbox,
    new_feeds: VecDeque<FeedId>,
    refresh: Refresh,
    /// An error of the whole client that no reader has taken. No connection is opened meanwhile.
    failure: Option<Error>,
    starvation: Option<Starvation>,
    trimmed_at: Instant,
    closed: bool,
}

/// What a task that polled should do.
#[derive(Debug, PartialEq, Eq)]
pub enum Step<T> {
    /// Act on this.
    Ready(T),
    /// Poll again when woken, or at this time.
    Wait(Option<Instant>),
    /// End.
    Closed,
}

impl Fetcher {
    /// A fetcher with nothing assigned. `wall` is the wall clock at `now`; `seed` drives the jitter.
    pub fn new(
        settings: Settings,
        cluster: &klamm_cluster::Settings,
        (now, wall): (Instant, SystemTime),
        seed: u64,
    ) -> Self {
        let decoder = Decoder::new(Memory::new(settings.memory))
            .check_crcs(settings.check_crcs)
            .max_inflated_bytes(settings.max_inflated_bytes);
        Self {
            context: Context::new(settings, cluster, decoder, (now, wall), seed),
            topics: Topics::default(),
            partitions: BTreeMap::new(),
            tenures: BTreeMap::new(),
            addresses: BTreeMap::new(),
            links: BTreeMap::new(),
            broker_logs: BTreeMap::new(),
            inbox: Inbox::new(now),
            new_feeds: VecDeque::new(),
            refresh: Refresh::new(now),
            failure: None,
            starvation: None,
            trimmed_at: now,
            closed: false,
        }
    }

    /// The decoder for [`Work`], whose memory replies must be read into.
    pub fn decoder(&self) -> &Decoder {
        &self.context.decoder
    }

    /// Tells the partition's reader, its link and its feed to look at it again.
    fn touch(&mut self, key: Key) {
        let Some(partition) = self.partitions.get_mut(&key) else { return };
        self.inbox.notify(key, partition);
        partition.wake_feed();
        if let Some(link) = partition.route.source().and_then(|id| self.links.get_mut(&id)) {
            link.rota.rouse(&link.keys, key);
            link.waker.wake();
        }
    }
}

/// The waker of one task that waits.
#[derive(Debug, Default)]
struct Sleeper(Option<Waker>);

impl Sleeper {
    fn register(&mut self, waker: &Waker) {
        match &mut self.0 {
            Some(old) => old.clone_from(waker),
            none => *none = Some(waker.clone()),
        }
    }

    /// Returns whether anyone was waiting.
    fn wake(&mut self) -> bool {
        self.0.take().map(Waker::wake).is_some()
    }

    fn is_waiting(&self) -> bool {
        self.0.is_some()
    }
}

/// A size or a time for an `INT32` field.
fn saturate(value: impl TryInto<i32>) -> i32 {
    value.try_into().unwrap_or(i32::MAX)
}
