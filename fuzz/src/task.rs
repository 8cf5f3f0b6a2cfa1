//! When a task may run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::time::Instant;

/// It runs only when it is woken or its time comes, so a lost wake-up leaves it asleep.
pub(crate) struct Task {
    pub(crate) waker: Waker,
    woken: Arc<Flag>,
    deadline: Option<Instant>,
    /// Whether only the deadline counts. A wake-up is kept for later.
    busy: bool,
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Task {
    pub(crate) fn spawn() -> Self {
        let woken = Arc::new(Flag(AtomicBool::new(true)));
        Self { waker: woken.clone().into(), woken, deadline: None, busy: false }
    }

    /// When it runs next, as things stand.
    pub(crate) fn due(&self, now: Instant) -> Option<Instant> {
        if !self.busy && self.woken.0.load(Ordering::Relaxed) { Some(now) } else { self.deadline }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.busy
    }

    /// Uses up any wake-up, as a runtime does just before it polls.
    pub(crate) fn begin_poll(&mut self) {
        self.woken.0.store(false, Ordering::Relaxed);
    }

    pub(crate) fn wait(&mut self, deadline: Option<Instant>) {
        (self.deadline, self.busy) = (deadline, false);
    }

    pub(crate) fn busy_until(&mut self, end: Instant) {
        (self.deadline, self.busy) = (Some(end), true);
    }
}
