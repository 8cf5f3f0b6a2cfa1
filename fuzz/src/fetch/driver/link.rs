//! The task that talks to one broker, and the network between them.

use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use klamm_cluster::{Address, Error, ErrorKind, Outbox};
use klamm_fetch::machine::{LinkId, Step};
use klamm_protocol::{ApiKey, RequestHeader};

use super::Task;
use crate::fetch::cluster::{Fetch, Reply, Trick};
use crate::fetch::world::World;
use crate::journal::note;

pub(in crate::fetch) struct Link {
    pub(in crate::fetch) id: LinkId,
    pub(in crate::fetch) task: Task,
    state: State,
}

enum State {
    Unconnected,
    Connecting(Address),
    Idle(Connection),
    /// The broker holds the request until it has records.
    Parked(Connection, Fetch),
    Receiving(Connection, Result<Reply, Error>),
    AwaitingMemory(Connection, Vec<u8>),
    Ended,
}

struct Connection {
    broker: usize,
    stops: u32,
    outbox: Outbox,
    throttled_until: Instant,
}

impl Link {
    pub(in crate::fetch) fn new(id: LinkId) -> Self {
        Self { id, task: Task::spawn(), state: State::Unconnected }
    }

    pub(in crate::fetch) fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    pub(in crate::fetch) fn is_parked(&self) -> bool {
        matches!(self.state, State::Parked(..))
    }

    /// Returns whether it did anything but go on waiting for the machine.
    pub(in crate::fetch) fn run(&mut self, world: &mut World) -> bool {
        self.task.begin_poll();
        self.task.wait(None);
        let state = std::mem::replace(&mut self.state, State::Ended);
        let before = std::mem::discriminant(&state);
        self.state = self.step(state, world).unwrap_or_else(|error| {
            note!(world.journal, "link failed", "broker {}: {error}", self.id.broker());
            world.fetcher.handle_failure(self.id, error, world.journal.now);
            self.task.busy_until(world.journal.now);
            State::Unconnected
        });
        self.task.is_busy() || before != std::mem::discriminant(&self.state)
    }

    fn step(&mut self, state: State, world: &mut World) -> Result<State, Error> {
        let now = world.journal.now;
        Ok(match state {
            State::Unconnected => {
                match world.fetcher.poll_connect(self.id, &self.task.waker, now) {
                    Step::Ready(address) => {
                        self.task.busy_until(now + world.latency());
                        State::Connecting(address)
                    }
                    Step::Wait(deadline) => self.wait(deadline, State::Unconnected),
                    Step::Closed => State::Ended,
                }
            }
            State::Connecting(address) => {
                world.oracle.count_request(now);
                let broker = world.cluster.listener(&address).ok_or_else(network_error)?;
                let stops = world.cluster.brokers[broker].stops;
                let outbox = Outbox::new("simulation", world.setup.release.versions());
                self.request(Connection { broker, stops, outbox, throttled_until: now }, world)?
            }
            State::Idle(connection) => self.request(connection, world)?,
            State::Parked(connection, fetch) => self.poll_broker(connection, fetch, world)?,
            State::Receiving(mut connection, reply) => {
                let Reply { mut frame, oversize, throttle_ms } = reply?;
                if oversize {
                    return Err(Error::new(ErrorKind::TooLarge, "the reply is too large"));
                }
                connection.throttled_until = now + Duration::from_millis(throttle_ms as u64);
                world.fetcher.handle_round_trip(self.id, now);
                world.mangle(&mut frame);
                self.receive(connection, frame, false, world)?
            }
            State::AwaitingMemory(connection, frame) => {
                self.receive(connection, frame, true, world)?
            }
            State::Ended => State::Ended,
        })
    }

    fn wait(&mut self, deadline: Option<Instant>, state: State) -> State {
        self.task.wait(deadline);
        state
    }

    fn request(&mut self, mut connection: Connection, world: &mut World) -> Result<State, Error> {
        let (now, broker) = (world.journal.now, connection.broker);
        match world.fetcher.poll_request(self.id, &mut connection.outbox, &self.task.waker, now) {
            Step::Ready(written) => written?,
            Step::Wait(deadline) => return Ok(self.wait(deadline, State::Idle(connection))),
            Step::Closed => return Ok(State::Ended),
        };
        world.oracle.count_request(now);
        connection.check(world)?;
        let frame = &connection.outbox.frame()[4..];
        let throttled = now < connection.throttled_until;
        let reply = match RequestHeader::peek(frame).unwrap().api_key {
            ApiKey::FETCH => {
                let fetch = world.cluster.accept_fetch(broker, frame, now);
                if fetch.is_farewell {
                    note!(world.journal, "farewell", "to broker {broker}");
                } else {
                    world.oracle.check_request(&fetch.slots, throttled, &world.cluster);
                }
                return self.poll_broker(connection, fetch, world);
            }
            ApiKey::LIST_OFFSETS => world.cluster.list_offsets(broker, frame, &mut world.journal),
            _ => world.cluster.ends_of_epochs(broker, frame, &mut world.journal),
        };
        world.oracle.check_request(&[], throttled, &world.cluster);
        Ok(self.carry(connection, reply, world))
    }

    fn poll_broker(
        &mut self,
        connection: Connection,
        fetch: Fetch,
        world: &mut World,
    ) -> Result<State, Error> {
        connection.check(world)?;
        Ok(match world.cluster.poll_fetch(&fetch, &mut world.journal) {
            Some(reply) => self.carry(connection, reply, world),
            None => {
                note!(world.journal, "long poll", "{:?}", fetch.deadline - world.journal.now);
                self.wait(Some(fetch.deadline), State::Parked(connection, fetch))
            }
        })
    }

    fn carry(&mut self, connection: Connection, reply: Reply, world: &mut World) -> State {
        let failure = world.cluster.tricks.find(|trick| match trick {
            Trick::Fail(kind) => Some(Error::new(kind, "the broker hung up")),
            _ => None,
        });
        self.task.busy_until(world.journal.now + world.latency());
        State::Receiving(connection, failure.map_or(Ok(reply), Err))
    }

    fn receive(
        &mut self,
        connection: Connection,
        frame: Vec<u8>,
        waited: bool,
        world: &mut World,
    ) -> Result<State, Error> {
        let (now, mut cx) = (world.journal.now, Context::from_waker(&self.task.waker));
        let input = world.fetcher.decoder().memory().input();
        let Poll::Ready(mut buffer) = input.poll_get(&mut cx, frame.len()) else {
            if !waited {
                note!(world.journal, "reply awaits memory", "{} bytes", frame.len());
                world.fetcher.handle_memory_wait(self.id, now);
            }
            return Ok(State::AwaitingMemory(connection, frame));
        };
        if waited {
            world.fetcher.handle_memory_granted(self.id);
        }
        buffer.extend_from_slice(&frame);
        note!(world.journal, "reply", "{} bytes from broker {}", frame.len(), connection.broker);
        world.fetcher.handle_reply(self.id, &buffer.freeze(), now)?;
        world.oracle.see_lookups(&world.fetcher, &world.cluster);
        // On another thread, a reader can get in before the next request.
        self.task.busy_until(now);
        Ok(State::Idle(connection))
    }
}

impl Connection {
    fn check(&self, world: &World) -> Result<(), Error> {
        let alive = world.cluster.brokers[self.broker].stops == self.stops;
        if alive { Ok(()) } else { Err(network_error()) }
    }
}

fn network_error() -> Error {
    Error::new(ErrorKind::Unreachable, "the broker is down")
}
