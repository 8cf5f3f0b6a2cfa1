//! The task that owns all the others, and keeps time for the machine.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use klamm_cluster::Cluster;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{MissedTickBehavior, interval};

use super::{Shared, link, now};
use crate::machine::{Fetcher, LinkId};

/// Closes the machine however the supervisor ends, so that no reader waits for a task that is gone.
struct Closer(Arc<Shared>);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.lock().close();
    }
}

/// Runs until the machine is closed and the links have said goodbye. Dropping it ends every task.
pub(crate) fn supervise(shared: Arc<Shared>, cluster: Option<Cluster>) -> impl Future<Output = ()> {
    let closer = Closer(shared);
    #[cfg(feature = "metrics")]
    let mut metrics = crate::metrics::Metrics::register(
        cluster.as_ref().map_or("klamm", |it| &it.settings().client_id),
    );
    async move {
        let shared = &closer.0;
        let mut tasks = JoinSet::new();
        let refresher = cluster.clone().map(|it| tasks.spawn(refresh(shared.clone(), it)));
        let mut links: Vec<(LinkId, AbortHandle)> = Vec::new();
        let mut ticks = interval(Fetcher::TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

        poll_fn(|cx| {
            while let Poll::Ready(Some(ended)) = tasks.poll_join_next(cx) {
                if let Err(Ok(panic)) = ended.map_err(|error| error.try_into_panic()) {
                    std::panic::resume_unwind(panic);
                }
            }
            while ticks.poll_tick(cx).is_ready() {
                shared.lock().tick(now(), SystemTime::now());
                #[cfg(feature = "metrics")]
                metrics.publish(&shared.stats());
            }
            let mut fetcher = shared.lock();
            let Some(wanted) = fetcher.poll_links(cx.waker()) else { return Poll::Ready(()) };
            links.retain(|(id, task)| {
                let keep = wanted.clone().any(|wanted| wanted == *id);
                if !keep {
                    task.abort();
                }
                keep
            });
            for id in wanted {
                if let Some(cluster) = &cluster
                    && links.iter().all(|(running, _)| *running != id)
                {
                    links.push((id, tasks.spawn(link::run(shared.clone(), cluster.clone(), id))));
                }
            }
            Poll::Pending
        })
        .await;

        #[cfg(feature = "metrics")]
        metrics.publish(&shared.stats());
        refresher.iter().for_each(AbortHandle::abort);
        while tasks.join_next().await.is_some() {}
    }
}

async fn refresh(shared: Arc<Shared>, cluster: Cluster) {
    while let Some(query) = shared.until(Fetcher::poll_metadata).await {
        if query.ask_another_broker {
            cluster.disconnect().await;
        }
        let answer = cluster.metadata(query.topics).await;
        shared.lock().handle_metadata(answer, now());
    }
}
