//! The tasks that carry bytes and time to the state machine.

mod aborted;
mod link;
mod supervisor;

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};
use std::time::Instant;

pub(crate) use aborted::aborted_across;
use klamm_chunk::Decoder;
pub(crate) use klamm_cluster::shared::now;
pub(crate) use supervisor::supervise;

use crate::machine::{Fetcher, Next, Reader, Step};
use crate::{Chunk, Error, Event, Stats};

/// The machine, and the decoder that readers use while they do not hold its lock.
#[derive(Debug)]
pub(crate) struct Shared {
    fetcher: Mutex<Fetcher>,
    decoder: Decoder,
}

impl Shared {
    pub(crate) fn new(fetcher: Fetcher) -> Self {
        Self { decoder: fetcher.decoder().clone(), fetcher: Mutex::new(fetcher) }
    }

    /// After a panic the supervisor closes the machine, which readers must still be able to learn.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Fetcher> {
        self.fetcher.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn stats(&self) -> Stats {
        self.lock().stats()
    }

    /// The reader's next event. Records are taken, decoded and returned within one poll, which is
    /// what makes every way of reading cancel safe.
    pub(crate) fn poll_event(
        &self,
        reader: Reader,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Event, Error>>> {
        loop {
            // A reader that always has records would otherwise starve the tasks on its thread.
            let turn = ready!(tokio::task::coop::poll_proceed(cx));
            let now = now();
            let next = self.lock().poll_next(reader, cx.waker(), now);
            let mut work = match next {
                Next::Work(work) => work,
                Next::Ready(event) => {
                    turn.made_progress();
                    return Poll::Ready(Some(event));
                }
                Next::Done => return Poll::Ready(None),
                Next::Wait => return Poll::Pending,
                Next::Yield => {
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
            };
            turn.made_progress();
            let decoded = self.decoder.poll_chunk(cx, &mut work.set);
            if let Some(chunk) = self.lock().finish(work, decoded, cx.waker(), now) {
                return chunk.map(|chunk| Some(chunk.map(Event::Chunk)));
            }
        }
    }

    /// As [`poll_event`](Self::poll_event), passing over everything but chunks.
    pub(crate) fn poll_chunk(
        &self,
        reader: Reader,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Chunk, Error>>> {
        loop {
            return Poll::Ready(match ready!(self.poll_event(reader, cx)) {
                Some(Ok(Event::Chunk(chunk))) => Some(Ok(chunk)),
                Some(Ok(_)) => continue,
                Some(Err(error)) => Some(Err(error)),
                None => None,
            });
        }
    }

    /// Polls the machine until it has something for this task to do, or tells it to end.
    pub(crate) async fn until<T>(
        &self,
        mut poll: impl FnMut(&mut Fetcher, &Waker, Instant) -> Step<T>,
    ) -> Option<T> {
        let mut timer = pin!(tokio::time::sleep_until(tokio::time::Instant::now()));
        poll_fn(|cx| {
            loop {
                let step = poll(&mut self.lock(), cx.waker(), now());
                match step {
                    Step::Ready(task) => return Poll::Ready(Some(task)),
                    Step::Closed => return Poll::Ready(None),
                    Step::Wait(None) => return Poll::Pending,
                    Step::Wait(Some(deadline)) => {
                        timer.as_mut().reset(deadline.into());
                        ready!(timer.as_mut().poll(cx));
                    }
                }
            }
        })
        .await
    }
}
