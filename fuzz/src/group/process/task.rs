//! The member's task, part for part as the real one drives the machine.

use std::time::Instant;

use klamm_cluster::{Error, ErrorKind, Metadata, Outbox};
use klamm_group::machine::{Lane, Line, Machine};
use klamm_protocol::find_coordinator::FindCoordinatorResponse;
use klamm_protocol::{ApiKey, RequestHeader};

use super::{Process, earlier};
use crate::group::network::{Reply, Route};
use crate::group::setup::REQUEST_TIMEOUT;
use crate::group::world::World;
use crate::journal::{note, trace};

/// An answer from any broker, and when it arrives.
type Pending<T> = Option<(Instant, Result<T, Error>)>;

pub(in crate::group) struct Task {
    pub(super) due: Option<Instant>,
    coordinator: Pending<FindCoordinatorResponse>,
    metadata: Pending<Metadata>,
    links: [Option<Link>; 2],
    /// How many requests it has made, other than commits while partitions flow.
    asked: u64,
}

struct Link {
    line: Line,
    port: u16,
    opened_at: Instant,
    outbox: Outbox,
    /// The request in flight, and when it times out.
    flight: Option<(u64, Instant)>,
    arrived: Option<Result<Reply, Error>>,
}

impl Task {
    pub(super) fn new(now: Instant) -> Self {
        Self { due: Some(now), coordinator: None, metadata: None, links: [None, None], asked: 0 }
    }

    pub(in crate::group) fn receive(&mut self, route: Route, reply: Option<Reply>, now: Instant) {
        if let Some(link) = &mut self.links[route.lane as usize]
            && link.flight.is_some_and(|(serial, _)| serial == route.serial)
        {
            link.arrived.get_or_insert(reply.ok_or_else(|| fault(ErrorKind::Unreachable)));
            self.due = earlier(self.due, Some(now));
        }
    }
}

impl Process {
    pub(super) fn run_task(&mut self, world: &mut World) {
        self.task.due = None;
        self.with(world, Machine::advance);
        let first = world.dice.below(4);
        for part in first..first + 4 {
            match part % 4 {
                0 => self.find_coordinator(world),
                1 => self.refresh_metadata(world),
                2 => self.keep_line(Lane::Main, world),
                _ => self.keep_line(Lane::Join, world),
            }
        }
        let task = &mut self.task;
        world.check_rejoin(self.id, task.links[Lane::Join as usize].is_some());
        let timeouts = task.links.iter().flatten().map(|link| link.flight.map(|(_, at)| at));
        let answers =
            [task.coordinator.as_ref().map(|it| it.0), task.metadata.as_ref().map(|it| it.0)];
        task.due = timeouts.chain(answers).fold(earlier(task.due, self.machine.alarm()), earlier);
    }

    /// Runs the task though nothing has woken it. If it finds work, it had overslept. Only a commit
    /// for a partition that flows may come early, since its marks wake nobody.
    pub(in crate::group) fn probe(&mut self, world: &mut World) {
        let now = world.journal.now;
        if self.suspended_until.is_some() || self.task.due.is_some_and(|at| at <= now) {
            return;
        }
        note!(world.journal, "probe", "member {}", self.id);
        let state = |it: &Self, world: &World| {
            (it.task.asked, world.oracle.source_calls, it.machine.is_finished())
        };
        let before = state(self, world);
        self.run_task(world);
        assert_eq!(state(self, world), before, "member {} had overslept", self.id);
    }

    fn find_coordinator(&mut self, world: &mut World) {
        if let Some((_, answer)) = self.task.coordinator.take_if(|it| it.0 <= world.journal.now) {
            trace!(world.journal, "coordinator", "member {}: {answer:?}", self.id);
            self.with(world, |machine, now| machine.handle_coordinator(answer, now));
        }
        if self.task.coordinator.is_none()
            && self.with(world, Machine::poll_find_coordinator).is_some()
        {
            self.task.coordinator =
                self.ask(world.cluster.find_coordinator(world.journal.now), world);
        }
    }

    fn refresh_metadata(&mut self, world: &mut World) {
        if let Some((_, answer)) = self.task.metadata.take_if(|it| it.0 <= world.journal.now) {
            trace!(world.journal, "metadata", "member {}: {:?}", self.id, answer.as_ref().err());
            self.with(world, |machine, now| machine.handle_metadata(answer, now));
        }
        if self.task.metadata.is_none()
            && let Some(query) = self.with(world, Machine::poll_metadata)
        {
            let (version, lags) = (world.setup.release.metadata(), world.has_accident());
            let metadata = world.cluster.logs.metadata(&query, version, lags);
            self.task.metadata = self.ask(metadata, world);
        }
    }

    fn ask<T>(&mut self, answer: T, world: &mut World) -> Pending<T> {
        self.task.asked += 1;
        world.count_request(self.id);
        let now = world.journal.now;
        Some(if world.is_cut_off(self.id, None) {
            (now + REQUEST_TIMEOUT / 2, Err(fault(ErrorKind::TimedOut)))
        } else if world.has_accident() {
            (now + world.latency(), Err(fault(ErrorKind::Unreachable)))
        } else {
            (now + world.latency(), Ok(answer))
        })
    }

    fn keep_line(&mut self, lane: Lane, world: &mut World) {
        loop {
            let link = self.task.links[lane as usize].take().or_else(|| {
                let (line, address) = self.machine.line(lane)?;
                let outbox = Outbox::new("simulation", world.setup.release.versions());
                let (port, opened_at) = (address.port(), world.journal.now);
                Some(Link { line, port, opened_at, outbox, flight: None, arrived: None })
            });
            let Some(mut link) = link else { return };
            if self.machine.is_current(link.line) {
                match self.serve(lane, &mut link, world) {
                    Ok(()) => return self.task.links[lane as usize] = Some(link),
                    Err(error) => {
                        trace!(world.journal, "line failed", "member {}: {error}", self.id);
                        assert!(error.is_retriable(), "{error}");
                        self.with(world, |it, now| it.handle_failure(link.line, error, now));
                    }
                }
            }
            link.flight.and_then(|(serial, _)| world.network.awaited.remove(&serial));
        }
    }

    fn serve(&mut self, lane: Lane, link: &mut Link, world: &mut World) -> Result<(), Error> {
        let (line, now) = (link.line, world.journal.now);
        if let Some((serial, deadline)) = link.flight {
            let Some(reply) = link.arrived.take().transpose()? else {
                return if now < deadline { Ok(()) } else { Err(fault(ErrorKind::TimedOut)) };
            };
            world.network.awaited.remove(&serial);
            link.flight = None;
            if let Some(share) = reply.share {
                world.see_share(self.id, share);
            }
            self.with(world, |machine, now| machine.handle_reply(line, &reply.frame, now))?;
        }
        let outbox = &mut link.outbox;
        let wait = self.with(world, |machine, now| machine.poll_request(line, outbox, now))?;
        let Some(wait) = wait else { return Ok(()) };
        if world.network.stopped_at.get(&link.port).is_some_and(|at| *at >= link.opened_at) {
            return Err(fault(ErrorKind::Unreachable));
        }
        let frame = &link.outbox.frame()[4..];
        let key = RequestHeader::peek(frame).map(|header| header.api_key);
        let may_be_early = key == Some(ApiKey::OFFSET_COMMIT) && !world.flowing(self.id).is_empty();
        self.task.asked += u64::from(!may_be_early);
        world.count_request(self.id);
        let serial = world.send_request(self.id, lane, link.port, frame);
        link.flight = Some((serial, now + wait + REQUEST_TIMEOUT));
        Ok(())
    }
}

fn fault(kind: ErrorKind) -> Error {
    Error::new(kind, format_args!("{kind:?}"))
}
