//! The one task that carries bytes and time to the state machine.
//!
//! Every wake-up polls all its parts, so they need no wakers of their own.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};
use std::time::Instant;

pub(crate) use klamm_cluster::shared::now;
use klamm_cluster::{Address, Cluster, Error as LinkError};
use klamm_protocol::Request;
use klamm_protocol::find_coordinator::FindCoordinatorRequest;

use crate::machine::{Lane, Line, Machine, MetadataQuery};
use crate::{Error, Event};

#[derive(Debug)]
pub(crate) struct Shared(Mutex<State>);

#[derive(Debug)]
struct State {
    machine: Machine,
    task: Waker,
    application: Option<Waker>,
}

/// Ends the machine however the task ends, so that no partition is read without heartbeats.
struct Closer(Arc<Shared>);

pub(crate) fn run(shared: Arc<Shared>, cluster: Cluster) -> impl Future<Output = ()> {
    let closer = Closer(shared);
    async move {
        let shared = &*closer.0;
        let mut parts = pin!(async {
            tokio::join!(
                find_coordinator(shared, &cluster),
                refresh_metadata(shared, &cluster),
                keep_line(shared, &cluster, Lane::Main),
                keep_line(shared, &cluster, Lane::Join),
            )
        });
        let mut timer = pin!(tokio::time::sleep_until(tokio::time::Instant::now()));
        poll_fn(|cx| {
            shared.lock().task.clone_from(cx.waker());
            shared.with(Machine::advance);
            let _ = parts.as_mut().poll(cx);
            match shared.with(|machine, _| (machine.is_finished(), machine.alarm())) {
                (true, _) => return Poll::Ready(()),
                (false, None) => {}
                (false, Some(alarm)) => {
                    timer.as_mut().reset(alarm.into());
                    ready!(timer.as_mut().poll(cx));
                    cx.waker().wake_by_ref();
                }
            }
            Poll::Pending
        })
        .await;
    }
}

async fn find_coordinator(shared: &Shared, cluster: &Cluster) -> Infallible {
    loop {
        let request = shared.until(Machine::poll_find_coordinator).await;
        let answer = cluster.call(FindCoordinatorRequest::VERSIONS, &request).await;
        shared.with(|machine, now| machine.handle_coordinator(answer.map(|it| it.0), now));
    }
}

async fn refresh_metadata(shared: &Shared, cluster: &Cluster) -> Infallible {
    loop {
        let answer = match shared.until(Machine::poll_metadata).await {
            MetadataQuery::All => cluster.all_metadata().await,
            MetadataQuery::Topics(topics) => cluster.metadata(topics).await,
        };
        shared.with(|machine, now| machine.handle_metadata(answer, now));
    }
}

async fn keep_line(shared: &Shared, cluster: &Cluster, lane: Lane) -> Infallible {
    loop {
        let (line, address) = shared.until(|machine, _| machine.line(lane)).await;
        tokio::select! {
            biased;
            () = shared.until(|machine, _| (!machine.is_current(line)).then_some(())) => {}
            Err(error) = serve(shared, cluster, line, &address) => {
                shared.with(|machine, now| machine.handle_failure(line, error, now));
            }
        }
    }
}

async fn serve(
    shared: &Shared,
    cluster: &Cluster,
    line: Line,
    address: &Address,
) -> Result<Infallible, LinkError> {
    let mut connection = cluster.open(address).await?;
    loop {
        let outbox = connection.outbox();
        let wait = shared.until(|machine, now| machine.poll_request(line, outbox, now).transpose());
        let wait = wait.await.map_err(|error| error.at(address))?;
        connection.send().await?;
        let mut frame = vec![0; connection.reply_len(wait).await?];
        connection.read_reply(&mut frame).await?;
        let handled = shared.with(|machine, now| machine.handle_reply(line, &frame, now));
        handled.map_err(|error| error.at(address))?;
    }
}

impl Shared {
    pub(crate) fn new(machine: Machine) -> Self {
        Self(Mutex::new(State { machine, task: Waker::noop().clone(), application: None }))
    }

    /// Calls the machine, and wakes whoever it has given something to do.
    pub(crate) fn with<T>(&self, call: impl FnOnce(&mut Machine, Instant) -> T) -> T {
        let mut state = self.lock();
        let result = call(&mut state.machine, now());
        state.wake();
        result
    }

    pub(crate) fn poll_event(&self, cx: &mut Context<'_>) -> Poll<Result<Event, Error>> {
        let mut state = self.lock();
        let event = state.machine.poll_event(now());
        match (&event, &mut state.application) {
            (Some(_), _) => {}
            (None, Some(waker)) => waker.clone_from(cx.waker()),
            (None, none) => *none = Some(cx.waker().clone()),
        }
        state.wake();
        event.map_or(Poll::Pending, Poll::Ready)
    }

    async fn until<T>(&self, mut poll: impl FnMut(&mut Machine, Instant) -> Option<T>) -> T {
        poll_fn(|_| self.with(&mut poll).map_or(Poll::Pending, Poll::Ready)).await
    }

    /// After a panic the machine is ended, which the application must still be able to learn.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn wake(&mut self) {
        if self.machine.take_changed() {
            self.task.wake_by_ref();
        }
        if let Some(waker) = self.application.take_if(|_| self.machine.has_news()) {
            waker.wake();
        }
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.with(|machine, _| machine.end());
    }
}
