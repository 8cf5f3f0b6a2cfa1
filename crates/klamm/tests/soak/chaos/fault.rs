//! The kinds of fault.

use std::time::Duration;

use fastrand::Rng;
use xtask::lab::Cut;

use crate::SESSION;

/// A fault that took effect.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    /// The victim is one of these: the brokers, the producers or a group.
    pub(crate) target: &'static str,
    pub(crate) victim: String,
    pub(crate) kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Kill,
    /// Within the session of a member or a broker.
    ShortPause,
    /// Beyond it.
    LongPause,
    Cut(Cut),
}

impl Kind {
    pub(crate) const ALL: [Self; 6] = [
        Self::Kill,
        Self::ShortPause,
        Self::LongPause,
        Self::Cut(Cut::BlackHole),
        Self::Cut(Cut::LostReplies),
        Self::Cut(Cut::Reset),
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Kill => "kill",
            Self::ShortPause => "short pause",
            Self::LongPause => "long pause",
            Self::Cut(Cut::BlackHole) => "black hole",
            Self::Cut(Cut::LostReplies) => "lost replies",
            Self::Cut(Cut::Reset) => "reset",
        }
    }

    pub(super) fn length(self, random: &mut Rng) -> Duration {
        let session = SESSION.as_millis() as u64;
        Duration::from_millis(random.u64(match self {
            Self::Kill => 0..session,
            Self::ShortPause => 500..session / 3,
            Self::LongPause => session * 13 / 10..session * 18 / 10,
            Self::Cut(_) => 1000..session * 18 / 10,
        }))
    }
}
