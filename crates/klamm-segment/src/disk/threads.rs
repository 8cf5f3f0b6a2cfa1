//! Threads that wait for a cold disk. Unlike `spawn_blocking`, handing them a read allocates nothing.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};
use std::{io, thread};

use klamm_pool::Buffer;

use super::LogFile;

/// Starts its threads as they are needed, and ends them when it is dropped.
#[derive(Debug)]
pub(crate) struct Threads {
    queue: Arc<Queue>,
    most: usize,
}

#[derive(Debug, Default)]
struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    jobs: VecDeque<Job>,
    started: usize,
    busy: usize,
    closed: bool,
}

#[derive(Debug)]
struct Job {
    file: Arc<LogFile>,
    at: u64,
    len: usize,
    buffer: Buffer,
    slot: Slot,
}

/// Where one reader's reads end up. A reader that gives up on a read must not use it again.
#[derive(Debug, Clone, Default)]
pub(crate) struct Slot(Arc<Mutex<Outcome>>);

#[derive(Debug, Default)]
struct Outcome {
    read: Option<io::Result<Buffer>>,
    waker: Option<Waker>,
}

impl Threads {
    pub(crate) fn new(most: usize) -> Self {
        Self { queue: Arc::default(), most }
    }

    /// Appends the `len` bytes of `file` from `at` to `buffer`.
    pub(crate) async fn read(
        &self,
        slot: &Slot,
        file: &Arc<LogFile>,
        at: u64,
        len: usize,
        buffer: Buffer,
    ) -> io::Result<Buffer> {
        self.push(Job { file: file.clone(), at, len, buffer, slot: slot.clone() })?;
        poll_fn(|cx| {
            let mut outcome = lock(&slot.0);
            outcome.waker = Some(cx.waker().clone());
            outcome.read.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    fn push(&self, job: Job) -> io::Result<()> {
        let mut state = lock(&self.queue.state);
        if state.busy + state.jobs.len() >= state.started && state.started < self.most {
            let queue = self.queue.clone();
            match thread::Builder::new().name("klamm-disk".into()).spawn(move || queue.work()) {
                Ok(_) => state.started += 1,
                Err(error) if state.started == 0 => return Err(error),
                Err(_) => {}
            }
        }
        state.jobs.push_back(job);
        drop(state);
        self.queue.changed.notify_one();
        Ok(())
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        lock(&self.queue.state).closed = true;
        self.queue.changed.notify_all();
    }
}

impl Queue {
    fn work(&self) {
        while let Some(Job { file, at, len, mut buffer, slot }) = self.next() {
            let read = file.read_cold(at, &mut buffer.spare_mut()[..len]);
            buffer.advance(len);
            // Before the reader wakes, or its next read would start another thread.
            lock(&self.state).busy -= 1;
            let mut outcome = lock(&slot.0);
            outcome.read = Some(read.map(|()| buffer));
            let waker = outcome.waker.take();
            drop(outcome);
            if let Some(waker) = waker {
                waker.wake();
            }
        }
    }

    fn next(&self) -> Option<Job> {
        let idle = |state: &mut State| state.jobs.is_empty() && !state.closed;
        let waited = self.changed.wait_while(lock(&self.state), idle);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.busy += 1;
        state.jobs.pop_front()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
