//! The state that the test's threads and the cluster's thread share, and how they wake each other.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::broker::State;

pub(crate) struct Shared {
    state: Mutex<State>,
    runtime: Handle,
    /// From the test to the connections: a waiting fetch or a held reply may be able to go on.
    changes: watch::Sender<()>,
    /// From the connections to the test: something that it waits for may have happened.
    /// Groups change from both sides, so their timer and their held requests listen here too.
    events: watch::Sender<()>,
}

impl Shared {
    pub(super) fn new(state: State, runtime: Handle) -> Self {
        let (changes, events) = (watch::Sender::new(()), watch::Sender::new(()));
        Self { state: Mutex::new(state), runtime, changes, events }
    }

    /// A method that panics for a mistake in the test does so before it changes anything.
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the state, and wakes the connections afterwards.
    pub(crate) fn lock_to_change(&self) -> Waking<'_> {
        Waking { state: self.lock(), _wake: Wake(&self.changes) }
    }

    /// Locks the state, and wakes the test's waits and whatever waits on a group afterwards.
    pub(crate) fn lock_to_report(&self) -> Waking<'_> {
        Waking { state: self.lock(), _wake: Wake(&self.events) }
    }

    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub(crate) fn events(&self) -> watch::Receiver<()> {
        self.events.subscribe()
    }

    pub(super) fn runtime(&self) -> &Handle {
        &self.runtime
    }

    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.runtime.spawn(task)
    }

    /// Runs a task on the cluster's thread, or gives `None` if that has stopped. Unlike tokio's
    /// own, this may be called from async code.
    pub(crate) fn block_on<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let (done, result) = mpsc::channel();
        self.spawn(async move { done.send(task.await) });
        result.recv().ok()
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").finish_non_exhaustive()
    }
}

/// The locked state. Fields drop in order, so the lock is free before anyone is woken.
pub(crate) struct Waking<'a> {
    state: MutexGuard<'a, State>,
    _wake: Wake<'a>,
}

struct Wake<'a>(&'a watch::Sender<()>);

impl Drop for Wake<'_> {
    fn drop(&mut self) {
        self.0.send_replace(());
    }
}

impl Deref for Waking<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Waking<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}
