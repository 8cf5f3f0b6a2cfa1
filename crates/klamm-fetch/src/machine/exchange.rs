//! The exchange with one broker: when to connect, what to send, and what a failure means.

use std::task::Waker;
use std::time::{Duration, Instant};

use klamm_cluster::shared::RetryLog;
use klamm_cluster::{Address, Error as LinkError, ErrorKind as LinkErrorKind, Outbox};
use klamm_pool::Lease;

use super::link::{Kind, Link, LinkId};
use super::partition::Want;
use super::{Fetcher, Step};
use crate::ErrorKind;

/// How soon a broker is dialled again after an error that went to the application.
const REDIAL_AFTER_FAILURE: Duration = Duration::from_secs(1);

impl Fetcher {
    /// The links that should have a task. `waker` is woken when they may have changed.
    pub fn poll_links(&mut self, waker: &Waker) -> Option<impl Iterator<Item = LinkId> + Clone> {
        self.settle_routes();
        self.context.supervisor.register(waker);
        (!self.closed).then(|| self.links.values().map(|link| link.id))
    }

    /// Where to connect, once the link has something to send.
    pub fn poll_connect(&mut self, id: LinkId, waker: &Waker, now: Instant) -> Step<Address> {
        match self.poll_kind(id, waker, now) {
            _ if self.closed => Step::Closed,
            Step::Ready(_) if self.failure.is_some() => {
                self.link(id).into_iter().for_each(|link| link.waker.register(waker));
                Step::Wait(None)
            }
            Step::Ready(_) => self.link(id).map_or(Step::Closed, |link| {
                // Unlike a request, a handshake does not take longer with more partitions.
                link.pace.note_request(now);
                Step::Ready(link.address.clone())
            }),
            Step::Wait(until) => Step::Wait(until),
            Step::Closed => Step::Closed,
        }
    }

    /// Puts the link's next request in `outbox`, and says how long the broker may hold it.
    pub fn poll_request(
        &mut self,
        id: LinkId,
        outbox: &mut Outbox,
        waker: &Waker,
        now: Instant,
    ) -> Step<Result<Duration, LinkError>> {
        if self.closed {
            return self.link(id).map_or(Step::Closed, |link| link.farewell(outbox));
        }
        loop {
            let written = match self.poll_kind(id, waker, now) {
                Step::Ready(Kind::Fetch) => self.request_records(id, outbox, now),
                Step::Ready(Kind::Lookup) => self.request_offsets(id, outbox, now),
                Step::Ready(Kind::Validation) if self.skip_validation(id, outbox) => continue,
                Step::Ready(Kind::Validation) => self.request_epochs(id, outbox, now),
                Step::Wait(until) => return Step::Wait(until),
                Step::Closed => return Step::Closed,
            };
            let Some(link) = self.link(id) else { return Step::Closed };
            link.pace.note_request(now);
            return Step::Ready(written.map_err(|error| error.at(&link.address)));
        }
    }

    /// The link's connection is open, or the reply to its request has begun to arrive.
    pub fn handle_round_trip(&mut self, id: LinkId, now: Instant) {
        self.link(id).into_iter().for_each(|link| link.pace.note_reply_start(now));
    }

    /// Takes in the reply to the link's request. After an error, call
    /// [`handle_failure`](Self::handle_failure).
    pub fn handle_reply(
        &mut self,
        id: LinkId,
        frame: &Lease,
        now: Instant,
    ) -> Result<(), LinkError> {
        let closed = self.closed;
        let Some(link) = self.link(id).filter(|_| !closed) else { return Ok(()) };
        link.awaits_memory = false;
        let request = link.in_flight.take();
        if self.broker_logs.get_mut(&id.broker()).is_some_and(RetryLog::resolve) {
            tracing::info!("broker {} answers again", self.links[&id.broker()].address);
        }
        let handled = match request {
            Some((Kind::Fetch, version)) => self.handle_records(id, version, frame, now),
            Some((Kind::Lookup, version)) => self.handle_offsets(id, version, frame, now),
            Some((Kind::Validation, version)) => self.handle_epochs(id, version, frame, now),
            None => Ok(()),
        };
        handled.map_err(|error| LinkError::from(error).at(&self.links[&id.broker()].address))
    }

    /// The link's connection is gone, or could not be made.
    pub fn handle_failure(&mut self, id: LinkId, error: LinkError, now: Instant) {
        let context = &mut self.context;
        let Some(link) = self.links.get_mut(&id.broker()).filter(|link| link.id == id) else {
            return;
        };
        let was_fetching = matches!(link.in_flight.take(), Some((Kind::Fetch, _)));
        link.awaits_memory = false;
        link.session.restart(None);
        link.not_before =
            Some(context.retry_at(context.reconnect_backoff, &mut link.failures, now));
        if self.closed {
            return;
        }
        if was_fetching && error.kind() == LinkErrorKind::TooLarge {
            return self.isolate(id, &error, now);
        }
        if !error.is_retriable() {
            link.not_before = Some(now + REDIAL_AFTER_FAILURE);
            return self.fail(error.into());
        }
        context.counters.retries += 1;
        context.want_metadata();
        self.broker_logs.entry(id.broker()).or_default().warn(now, format_args!("{error}"));
        for key in &link.keys {
            let Some(partition) = self.partitions.get_mut(key) else { continue };
            if partition.route.replica() == Some(id.broker()) {
                partition.back_to_leader(context);
                partition.back_off(now, context);
            } else {
                partition.failures = partition.failures.max(1);
            }
        }
    }

    /// The link's reply has to stay in the socket until the budget has room.
    pub fn handle_memory_wait(&mut self, id: LinkId, now: Instant) {
        if let Some(link) = self.link(id) {
            link.awaits_memory = true;
            self.shed(now);
        }
    }

    /// The budget has made room for the link's reply.
    pub fn handle_memory_granted(&mut self, id: LinkId) {
        self.link(id).into_iter().for_each(|link| link.awaits_memory = false);
    }

    /// The inbox has passed one of the link's replies. Returns whether a fetch can now go out.
    pub(super) fn frame_used_up(&mut self, id: LinkId) -> bool {
        self.link(id).is_some_and(|link| {
            link.queued_frames -= 1;
            link.waker.wake()
        })
    }

    /// Finds the partition behind an oversize reply by fetching them one at a time, so that the
    /// others are not stuck behind it.
    fn isolate(&mut self, id: LinkId, error: &LinkError, now: Instant) {
        let asked = &self.links[&id.broker()].asked;
        for member in asked {
            let Some(partition) = self.partitions.get_mut(&member.key) else { continue };
            partition.solo = true;
            if asked.len() == 1 && partition.ticket == member.ticket {
                partition.surface(ErrorKind::TooLarge, error, now);
                self.inbox.notify(member.key, partition);
            }
        }
        if asked.len() > 1 {
            self.context.note_retry(now, format_args!("{error}"));
        }
    }

    /// The most urgent kind of request that the link's partitions want.
    fn poll_kind(&mut self, id: LinkId, waker: &Waker, now: Instant) -> Step<Kind> {
        self.settle_routes();
        let Some(link) = self.links.get_mut(&id.broker()).filter(|link| link.id == id) else {
            return Step::Closed;
        };
        if let Some(at) = link.not_before.filter(|at| now < *at) {
            link.waker.register(waker);
            return Step::Wait(Some(at));
        }
        let (mut kind, mut until) = (None, None);
        for (place, key) in link.keys.iter().enumerate() {
            if link.rota.is_resting(place) {
                continue;
            }
            let Some(partition) = self.partitions.get_mut(key) else { continue };
            match link.want(partition, now) {
                Want::Lookup(_) => return Step::Ready(Kind::Lookup),
                Want::Validation => kind = Some(Kind::Validation),
                Want::Fetch => kind = kind.or(Some(Kind::Fetch)),
                Want::Later(at) => until = Some(until.map_or(at, |until: Instant| until.min(at))),
                Want::Held => _ = partition.held_since.get_or_insert(now),
                Want::Nothing => {}
            }
        }
        if kind.is_none() && link.admits_all() && link.rota.rouse_all() {
            return self.poll_kind(id, waker, now);
        }
        kind.map_or_else(
            || {
                link.waker.register(waker);
                Step::Wait(until)
            },
            Step::Ready,
        )
    }

    fn link(&mut self, id: LinkId) -> Option<&mut Link> {
        self.links.get_mut(&id.broker()).filter(|link| link.id == id)
    }
}
