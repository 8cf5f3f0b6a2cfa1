//! The tasks that carry bytes and time to the state machine, and the lock that they share.

mod link;
mod supervisor;
mod waiting;

use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

pub(crate) use klamm_cluster::shared::now;
pub(crate) use supervisor::supervise;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::time::Sleep;

use crate::machine::{Machine, Step};

/// How many wakers are carried out of the lock at a time.
const WAKES_AT_ONCE: usize = 16;

pub(crate) struct Shared {
    machine: Mutex<Machine>,
    /// Wakes the callers that wait for metadata, memory or a flush.
    changed: Notify,
    /// Callers get memory in the order in which they asked, so that no large record starves.
    turnstile: tokio::sync::Mutex<()>,
    /// How many are at the turnstile, or have passed it and wait.
    queued: AtomicUsize,
    runtime: Handle,
}

/// The locked machine. Whom it wants woken is woken after the lock is released.
pub(crate) struct Locked<'a> {
    shared: &'a Shared,
    /// `None` only on the way out.
    machine: Option<MutexGuard<'a, Machine>>,
}

impl Shared {
    pub(crate) fn new(machine: Machine) -> Self {
        Self {
            machine: Mutex::new(machine),
            changed: Notify::new(),
            turnstile: tokio::sync::Mutex::new(()),
            queued: AtomicUsize::new(0),
            runtime: Handle::current(),
        }
    }

    #[inline]
    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked { shared: self, machine: Some(self.guard()) }
    }

    /// After a panic the supervisor stops the machine, which callers must still be able to learn.
    #[inline]
    fn guard(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake<'a>(&'a self, mut machine: MutexGuard<'a, Machine>) {
        if machine.take_changed() {
            drop(machine);
            self.changed.notify_waiters();
            machine = self.guard();
        }
        loop {
            let wakers: [_; WAKES_AT_ONCE] = std::array::from_fn(|_| machine.take_waker());
            drop(machine);
            let is_all = wakers[WAKES_AT_ONCE - 1].is_none();
            wakers.into_iter().flatten().for_each(Waker::wake);
            if is_all {
                return;
            }
            machine = self.guard();
        }
    }

    /// Asks the machine until it has something for this task to do, or `None` if the task is to end.
    fn poll_step<T>(
        &self,
        cx: &mut Context<'_>,
        mut timer: Pin<&mut Sleep>,
        mut ask: impl FnMut(&mut Machine, &Waker, Instant) -> Step<T>,
    ) -> Poll<Option<T>> {
        loop {
            let step = ask(&mut self.lock(), cx.waker(), now());
            match step {
                Step::Ready(work) => return Poll::Ready(Some(work)),
                Step::Closed => return Poll::Ready(None),
                Step::Wait(None) => return Poll::Pending,
                Step::Wait(Some(deadline)) => {
                    if timer.deadline() != deadline.into() {
                        timer.as_mut().reset(deadline.into());
                    }
                    std::task::ready!(timer.as_mut().poll(cx));
                }
            }
        }
    }
}

impl Deref for Locked<'_> {
    type Target = Machine;

    #[inline]
    fn deref(&self) -> &Machine {
        self.machine.as_ref().expect("it is held until the drop")
    }
}

impl DerefMut for Locked<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Machine {
        self.machine.as_mut().expect("it is held until the drop")
    }
}

impl Drop for Locked<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(machine) = self.machine.take().filter(|machine| machine.has_news()) {
            self.shared.wake(machine);
        }
    }
}
