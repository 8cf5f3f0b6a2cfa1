//! Membership and commits, without I/O: replies and the time go in, requests and an alarm come out.
//!
//! After any input, and when the alarm rings, call [`Machine::advance`] and then poll for look-ups,
//! lines and requests, until [`Machine::take_changed`] is false.
//!
//! | Subject | File |
//! |---|---|
//! | The two protocols, behind one trait | `classic`, `modern`, `membership` |
//! | Which partitions are held, for how long, and handing them over | `holdings`, `lease`, `revocation` |
//! | Writing and reading offsets, for the member and on request | `marks`, `errands`, `commits`, `lookups` |
//! | The coordinator and its connections | `coordinator`, `lines` |
//! | The subscription and its metadata | `topics` |
//! | The application's events and its pulse | `application` |

mod application;
mod classic;
mod clock;
mod commits;
mod coordinator;
mod errands;
mod holdings;
mod lease;
mod lines;
mod lookups;
mod marks;
mod membership;
mod modern;
mod revocation;
mod topics;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::{Duration, Instant};

pub use classic::leader::subscriber;
use klamm_chunk::TopicPartition;
pub use lines::{Lane, Line};
pub use topics::MetadataQuery;

use self::application::Application;
use self::classic::Classic;
use self::clock::{Clock, Gate};
use self::coordinator::Coordinator;
use self::errands::Errands;
use self::holdings::Holding;
use self::lines::Flight;
use self::marks::Commits;
use self::membership::Membership;
use self::modern::Modern;
use self::revocation::Revocation;
use self::topics::Topics;
use crate::{Error, ErrorKind, GroupProtocol, Settings, Source};

/// All that a member knows.
pub struct Machine {
    membership: Box<dyn Membership>,
    core: Core,
    /// The request in flight on the main lane, and since when.
    flight: Option<(Flight, Instant)>,
}

/// What the two protocols share.
struct Core {
    settings: Settings,
    request_timeout: Duration,
    clock: Clock,
    source: Box<dyn Source>,
    application: Application,
    coordinator: Coordinator,
    topics: Topics,
    holdings: BTreeMap<TopicPartition, Holding>,
    revocation: Option<Revocation>,
    /// Until when the coordinator is sure to count this member in. Records flow only within it.
    lease: Option<Instant>,
    /// No rebalance timeout that runs against the member has started before this.
    settled_at: Instant,
    commits: Commits,
    lookup_gate: Gate,
    errands: Errands,
    life: Life,
    /// Whether there has been an input since the last [`Machine::take_changed`].
    changed: bool,
    serial: u64,
}

#[derive(Debug, PartialEq, Eq)]
enum Life {
    Open,
    /// With the fault that spoiled the last commit, if any has.
    Closing(Option<Error>),
    Ended(Option<Error>),
}

impl Machine {
    /// A member with no subscription. `seed` drives the jitter and its KIP-848 id.
    pub fn new(
        settings: Settings,
        cluster: &klamm_cluster::Settings,
        source: Box<dyn Source>,
        now: Instant,
        seed: u64,
    ) -> Self {
        let mut clock = Clock::new(now, cluster.retry_backoff, seed);
        let membership: Box<dyn Membership> = match settings.protocol {
            GroupProtocol::Classic => Box::new(Classic::default()),
            GroupProtocol::Consumer => Box::new(Modern::new(&mut clock)),
        };
        let core = Core {
            settings,
            request_timeout: cluster.request_timeout,
            clock,
            source,
            application: Application::new(now),
            coordinator: Coordinator::default(),
            topics: Topics::new(cluster.metadata_max_age),
            holdings: BTreeMap::new(),
            revocation: None,
            lease: None,
            settled_at: now,
            commits: Commits::new(now),
            lookup_gate: Gate::default(),
            errands: Errands { queue: VecDeque::new(), gate: Gate::default() },
            life: Life::Open,
            changed: false,
            serial: 0,
        };
        Self { membership, core, flight: None }
    }

    /// Acts on the time and on the inputs so far.
    pub fn advance(&mut self, now: Instant) {
        self.core.clock.restart(now);
        self.step(now);
    }

    fn step(&mut self, now: Instant) {
        if matches!(self.core.life, Life::Ended(_)) {
            return;
        }
        self.check_session(now);
        self.core.call_roll();
        self.watch_flight();
        self.core.expire_errands();
        if self.is_standalone() && self.core.life == Life::Open {
            self.core.adopt();
        } else {
            self.membership.advance(&mut self.core);
        }
        let flight = match &self.flight {
            Some((Flight::Commit(flight), _)) => Some(flight),
            _ => None,
        };
        self.core.advance_revocation(flight);
    }

    /// When to call [`advance`](Self::advance) next, as of the polls since its last call.
    pub fn alarm(&self) -> Option<Instant> {
        self.core.clock.alarm()
    }

    /// Whether anything has happened that [`advance`](Self::advance) has to see.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.core.changed)
    }

    /// Whether the application, and not the group, picks the partitions.
    pub fn is_standalone(&self) -> bool {
        self.core.topics.is_empty() && self.membership.is_out()
    }

    /// Starts to commit and leave.
    pub fn close(&mut self, now: Instant) {
        if self.core.life == Life::Open {
            self.advance(now);
            let Core { application, settings, life, .. } = &mut self.core;
            let forfeited = application.forfeited.as_ref().filter(|_| settings.auto_commit);
            *life = Life::Closing(forfeited.map(errands::not_owned));
            self.input(now);
            self.advance(now);
        }
    }

    /// Whether there is nothing left to do after [`close`](Self::close).
    pub fn is_finished(&self) -> bool {
        match self.core.life {
            Life::Open => false,
            Life::Closing(_) => {
                self.core.holdings.is_empty()
                    && self.membership.is_out()
                    && self.core.errands.queue.is_empty()
                    && self.flight.is_none()
            }
            Life::Ended(_) => true,
        }
    }

    /// Whether closing has stored every mark.
    pub fn close_outcome(&mut self) -> Result<(), Error> {
        self.end();
        match &self.core.life {
            Life::Ended(Some(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Stops where it is: the source loses its partitions, and whoever waits is told.
    pub fn end(&mut self) {
        let core = &mut self.core;
        let unsent = core.holdings.keys().find(|name| core.owes_commit(name));
        let timed_out = unsent.map(|name| {
            Error::new(ErrorKind::TimedOut, "its last commit was not answered in time").about(name)
        });
        core.life = Life::Ended(match &mut core.life {
            Life::Ended(_) => return,
            Life::Closing(error) => error.take().or(timed_out),
            Life::Open => Some(Error::closed()),
        });
        std::mem::take(&mut core.holdings).keys().for_each(|name| core.source.unassign(name));
        core.errands.queue.clear();
        (core.revocation, self.flight) = (None, None);
    }

    /// Something has happened that [`advance`](Self::advance) has to see.
    pub fn input(&mut self, now: Instant) {
        self.core.clock.set(now);
        self.core.changed = true;
    }
}

impl Core {
    /// Whether the member should be in the group just now.
    fn wants_in(&self) -> bool {
        !self.topics.is_empty() && self.life == Life::Open && self.application.is_ready()
    }

    /// A number that this member has not used before.
    fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine")
            .field("membership", &self.membership)
            .field("holdings", &self.core.holdings)
            .field("revocation", &self.core.revocation)
            .field("flight", &self.flight)
            .finish_non_exhaustive()
    }
}

/// A duration for an `INT32` field of milliseconds.
fn millis(duration: Duration) -> i32 {
    duration.as_millis().try_into().unwrap_or(i32::MAX)
}
