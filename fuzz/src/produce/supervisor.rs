//! The task that starts links, and the errands that it sends out.

use std::time::Instant;

use klamm_cluster::{Error, ErrorKind, Metadata};
use klamm_produce::machine::Chore;
use klamm_protocol::init_producer_id::{InitProducerIdRequest, InitProducerIdResponse};
use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_protocol::{ApiKey, ErrorCode};

use super::link::{Link, wait_or_work};
use super::network::call;
use super::world::{World, earliest};
use crate::journal::trace;
use crate::task::Task;

/// An answer is made when it is asked for, so it can be out of date when it arrives.
type Errand<T> = Option<(Instant, Result<T, Error>)>;

pub(super) struct Supervisor {
    task: Task,
    metadata: Errand<Metadata>,
    identity: Errand<InitProducerIdResponse>,
}

impl Supervisor {
    pub(super) fn spawn() -> Self {
        Self { task: Task::spawn(), metadata: None, identity: None }
    }

    pub(super) fn due(&self, now: Instant) -> Option<Instant> {
        let (metadata, identity) = (self.metadata.as_ref(), self.identity.as_ref());
        earliest([self.task.due(now), metadata.map(|it| it.0), identity.map(|it| it.0)])
    }

    /// Returns whether the machine had work for it.
    pub(super) fn step(&mut self, world: &mut World, links: &mut Vec<Link>) -> bool {
        let now = world.journal.now;
        if let Some((_, metadata)) = self.metadata.take_if(|it| it.0 <= now) {
            world.machine.handle_metadata(metadata, now);
            return true;
        }
        if let Some((_, identity)) = self.identity.take_if(|it| it.0 <= now) {
            world.machine.handle_producer_id(identity, now);
            return true;
        }
        self.task.begin_poll();
        self.task.wait(Some(now));
        let step = world.machine.poll_chore(&self.task.waker, now);
        let Some(chore) = wait_or_work(step, &mut self.task) else { return false };
        trace!(world.journal, "chore", "{chore:?}");
        match chore {
            Chore::Link(id) => links.push(Link::spawn(id)),
            Chore::Describe { topics, .. } => {
                let metadata = describe(topics, world);
                assert!(
                    std::mem::replace(&mut self.metadata, send_back(metadata, world)).is_none()
                );
            }
            Chore::Identify => {
                let identity = call(&world.cluster, 4, &InitProducerIdRequest::default(), now);
                assert!(
                    std::mem::replace(&mut self.identity, send_back(identity, world)).is_none()
                );
            }
        }
        true
    }
}

fn describe(topics: Vec<String>, world: &mut World) -> Metadata {
    if world.is_unlucky() {
        let (topic, partition) = world.setup.pick_partition(&mut world.dice);
        let fault = world.cluster.on_next(ApiKey::METADATA).partition(topic, partition);
        fault.partition_error(ErrorCode::LEADER_NOT_AVAILABLE);
    }
    let topics = topics.into_iter().map(|name| MetadataRequestTopic::default().name(Some(name)));
    let request = MetadataRequest::default().topics(Some(topics.collect()));
    let version = world.versions.versions(ApiKey::METADATA).unwrap().max;
    let response = call(&world.cluster, version, &request, world.journal.now);
    world.cluster.clear_faults();
    Metadata::from_response(response, version)
}

fn send_back<T>(answer: T, world: &mut World) -> Errand<T> {
    let lost = || Error::new(ErrorKind::Unreachable, "simulated");
    Some((world.arrival(), if world.is_unlucky() { Err(lost()) } else { Ok(answer) }))
}
