//! The task that starts the others, and runs the machine's clock.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use klamm_cluster::Cluster;
use klamm_protocol::VersionRange;
use klamm_protocol::init_producer_id::InitProducerIdRequest;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::{Shared, link, now};
use crate::machine::Chore;
use crate::{Error, ErrorKind};

/// Later versions only add what transactions need.
const INIT_VERSIONS: VersionRange = VersionRange::new(0, 5);

/// Gives every record an outcome, however the task ends.
struct LastWill(Arc<Shared>);

pub(crate) fn supervise(shared: Arc<Shared>, cluster: Cluster) -> impl Future<Output = ()> {
    // Made out here, for a task that is dropped before its first poll.
    let will = LastWill(shared);
    async move {
        let (shared, mut tasks) = (&will.0, JoinSet::new());
        let mut timer = pin!(sleep(Duration::ZERO));
        while let Some(chore) = poll_fn(|cx| {
            while let Poll::Ready(Some(ended)) = tasks.poll_join_next(cx) {
                if ended.is_err() {
                    return Poll::Ready(None);
                }
            }
            shared.poll_step(cx, timer.as_mut(), |it, waker, now| it.poll_chore(waker, now))
        })
        .await
        {
            tasks.spawn(run(chore, shared.clone(), cluster.clone()));
        }
    }
}

async fn run(chore: Chore, shared: Arc<Shared>, cluster: Cluster) {
    match chore {
        Chore::Link(id) => link::run(shared, cluster, id).await,
        Chore::Describe { topics, elsewhere } => {
            if elsewhere {
                cluster.disconnect().await;
            }
            let metadata = cluster.metadata_or_create(topics).await;
            shared.lock().handle_metadata(metadata, now());
        }
        Chore::Identify => {
            let request = InitProducerIdRequest::default()
                .transactional_id(None)
                .transaction_timeout_ms(i32::MAX);
            let response = cluster.call(INIT_VERSIONS, &request).await;
            shared.lock().handle_producer_id(response.map(|(response, _)| response), now());
        }
    }
}

impl Drop for LastWill {
    fn drop(&mut self) {
        let why = "the producer's tasks have ended, through a panic or with their runtime";
        self.0.lock().stop(Error::new(ErrorKind::Closed, why));
    }
}
