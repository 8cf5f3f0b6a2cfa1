//! The application's side: its events and errors, and whether it is still polling.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use klamm_chunk::TopicPartition;
use klamm_protocol::ErrorCode;

use super::{Core, Life, Machine};
use crate::error::Explained;
use crate::{Error, ErrorKind, Event};

/// How soon a refused member asks again, and a fenced one says so again.
const REPEAT_AFTER: Duration = Duration::from_secs(1);
/// A waiting call is woken this many times in a poll interval, to show that it is still there.
const ROLL_CALLS: u32 = 10;

#[derive(Debug)]
pub(super) struct Application {
    pub(super) events: VecDeque<Event>,
    /// It goes out after `events`.
    error: Option<Error>,
    /// A partition that has gone with marks uncommitted, until the application has read its events.
    pub(super) forfeited: Option<TopicPartition>,
    /// Whether some partition has its start and only waits to be announced.
    pub(super) has_placed: bool,
    /// Whether a waiting call should poll again, though there may be no event.
    pub(super) roused: bool,
    pub(super) polled_at: Instant,
    hindrance: Option<Hindrance>,
}

/// Why a subscribed member stays out of its group.
#[derive(Debug)]
enum Hindrance {
    /// Until the application polls again.
    Stalled,
    /// Until this time, which is set when the error is read.
    Refused(Option<Instant>),
    /// For good. The error is raised again at this time.
    Fenced(Error, Option<Instant>),
}

impl Application {
    pub(super) fn new(now: Instant) -> Self {
        let (events, polled_at) = (VecDeque::new(), now);
        Self {
            events,
            error: None,
            forfeited: None,
            has_placed: false,
            roused: false,
            polled_at,
            hindrance: None,
        }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.hindrance.is_none()
    }
}

impl Machine {
    /// The application asks for its next event, and so has dealt with those before.
    pub fn poll_event(&mut self, now: Instant) -> Option<Result<Event, Error>> {
        if matches!(self.core.life, Life::Ended(_)) {
            return Some(Err(Error::closed()));
        }
        self.check_session(now);
        let (core, again) = (&mut self.core, now + REPEAT_AFTER);
        let application = &mut core.application;
        application.polled_at = now;
        core.changed |= std::mem::take(&mut application.roused);
        core.changed |=
            application.hindrance.take_if(|it| matches!(it, Hindrance::Stalled)).is_some();
        core.changed |= core.commits.added_at.is_none();
        core.commits.added_at.get_or_insert(now);
        if let Some(event) = application.events.pop_front() {
            application.forfeited.take_if(|_| application.events.is_empty());
            return Some(Ok(event));
        }
        if let Some(error) = application.error.take() {
            if let Some(Hindrance::Refused(at) | Hindrance::Fenced(_, at)) =
                &mut application.hindrance
            {
                (*at, core.changed) = (Some(again), true);
            }
            return Some(Err(error));
        }
        core.acknowledge_revocation();
        core.start_placed().map(|partitions| Ok(Event::Assigned { partitions }))
    }

    /// Whether a call that waits for an event should poll.
    pub fn has_news(&self) -> bool {
        let application = &self.core.application;
        application.roused
            || !application.events.is_empty()
            || application.error.is_some()
            || (application.has_placed && self.core.lease.is_some())
            || matches!(self.core.life, Life::Ended(_))
    }

    /// Gives the partitions up if the coordinator may have, or if the application has stalled.
    pub fn check_session(&mut self, now: Instant) {
        let core = &mut self.core;
        core.clock.set(now);
        // Even an assignment that has not started is void. A later heartbeat cannot vouch for it,
        // since a coordinator that is loading the group accepts any.
        let has_assignment = !core.holdings.is_empty() || !self.membership.needs_join_lane();
        if core.lease.take_if(|lease| core.clock.reached(*lease)).is_some() && has_assignment {
            core.lose_all("its session or the rebalance timeout has run out");
            self.membership.forfeit(core);
            self.hang_up();
        }
        let core = &mut self.core;
        let limit = core.settings.max_poll_interval;
        if core.wants_in() && core.clock.elapsed(core.application.polled_at, limit) {
            let why = format!("the application has not polled for max.poll.interval.ms, {limit:?}");
            core.lose_all(&why);
            tracing::warn!("leaving group {}: {why}", core.settings.group_id);
            core.application.hindrance = Some(Hindrance::Stalled);
            // If the whole process was suspended, a call is waiting, and only its poll ends this.
            core.application.roused = true;
        }
    }
}

impl Core {
    /// Ends or repeats a hindrance, and has a waiting call show that it has not been cancelled.
    pub(super) fn call_roll(&mut self) {
        let (application, clock) = (&mut self.application, &mut self.clock);
        match &mut application.hindrance {
            Some(Hindrance::Refused(Some(at))) if clock.reached(*at) => {
                (application.hindrance, application.polled_at) = (None, clock.now());
                self.changed = true;
            }
            Some(Hindrance::Fenced(error, at)) => {
                let again = at.take_if(|at| clock.reached(*at)).map(|_| error.clone());
                application.error = again.or(application.error.take());
            }
            None if !self.topics.is_empty() => {
                let period = self.settings.max_poll_interval / ROLL_CALLS;
                application.roused |= clock.elapsed(application.polled_at, period);
            }
            _ => {}
        }
    }

    /// An error that the member carries on after. One that is unread stands for those that follow.
    pub(super) fn report(&mut self, error: Error) {
        self.application.error.get_or_insert(error);
    }

    /// The coordinator has turned the member away, and `detail` is its own account of why.
    pub(super) fn refuse(&mut self, code: ErrorCode, detail: Option<&str>) {
        let group = &self.settings.group_id;
        let (error, hindrance) = if code == ErrorCode::FENCED_INSTANCE_ID {
            let id = self.settings.instance_id.as_deref().unwrap_or_default();
            let message = format_args!("another process has joined group {group} as instance {id}");
            let error = Error::new(ErrorKind::Fenced, message);
            (error.clone(), Hindrance::Fenced(error, None))
        } else {
            let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
            let message = format_args!("cannot join group {group}: {}{detail}", Explained(code));
            (Error::new(ErrorKind::JoinRefused(code), message), Hindrance::Refused(None))
        };
        self.lose_all(&error);
        (self.application.error, self.application.hindrance) = (Some(error), Some(hindrance));
    }
}
