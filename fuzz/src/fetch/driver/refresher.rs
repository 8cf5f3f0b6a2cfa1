//! The task that fetches metadata.

use klamm_cluster::{Error, ErrorKind, Metadata};
use klamm_fetch::machine::Step;
use klamm_protocol::decode_response;
use klamm_protocol::metadata::MetadataRequest;

use super::Task;
use crate::fetch::world::World;
use crate::journal::note;

pub(in crate::fetch) struct Refresher {
    pub(in crate::fetch) task: Task,
    on_its_way: Option<Result<Metadata, Error>>,
}

impl Refresher {
    pub(in crate::fetch) fn new() -> Self {
        Self { task: Task::spawn(), on_its_way: None }
    }

    /// Returns whether it did anything but go on waiting for the machine.
    pub(in crate::fetch) fn run(&mut self, world: &mut World) -> bool {
        let now = world.journal.now;
        if let Some(answer) = self.on_its_way.take() {
            note!(world.journal, "metadata", "{:?}", answer.as_ref().map(|it| &it.topics));
            world.fetcher.handle_metadata(answer, now);
            world.see_added_partitions();
        }
        self.task.begin_poll();
        match world.fetcher.poll_metadata(&self.task.waker, now) {
            Step::Ready(query) => {
                world.oracle.count_request(now);
                self.on_its_way = Some(world.metadata(&query.topics));
                self.task.busy_until(now + world.latency());
            }
            Step::Wait(deadline) => self.task.wait(deadline),
            Step::Closed => self.task.wait(None),
        }
        self.task.is_busy()
    }
}

impl World {
    pub(in crate::fetch) fn metadata(&mut self, topics: &[String]) -> Result<Metadata, Error> {
        let unreachable = || Error::new(ErrorKind::Unreachable, "no broker is up");
        let mut frame = self.cluster.metadata(topics).ok_or_else(unreachable)?.frame;
        self.mangle(&mut frame);
        let version = self.setup.release.metadata;
        let (_, response) = decode_response::<MetadataRequest>(&frame, version)?;
        Ok(Metadata::from_response(response, version))
    }
}
