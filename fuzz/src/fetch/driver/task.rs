//! When a task may run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::time::Instant;

/// It runs only when it is woken or its time comes, so a lost wake-up leaves it asleep.
pub(in crate::fetch) struct Task {
    pub(in crate::fetch) waker: Waker,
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
    pub(in crate::fetch) fn spawn() -> Self {
        let woken = Arc::new(Flag(AtomicBool::new(true)));
        Self { waker: woken.clone().into(), woken, deadline: None, busy: false }
    }

    /// When it runs next, as things stand.
    pub(in crate::fetch) fn due(&self, now: Instant) -> Option<Instant> {
        if !self.busy && self.woken.0.load(Ordering::Relaxed) { Some(now) } else { self.deadline }
    }

    pub(in crate::fetch) fn is_busy(&self) -> bool {
        self.busy
    }

    /// Uses up any wake-up, as a runtime does just before it polls.
    pub(in crate::fetch) fn begin_poll(&mut self) {
        self.woken.0.store(false, Ordering::Relaxed);
    }

    pub(in crate::fetch) fn wait(&mut self, deadline: Option<Instant>) {
        (self.deadline, self.busy) = (deadline, false);
    }

    pub(in crate::fetch) fn busy_until(&mut self, end: Instant) {
        (self.deadline, self.busy) = (Some(end), true);
    }
}
