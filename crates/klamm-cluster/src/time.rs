//! The clock and the deadlines of the clients.

use std::time::{Duration, Instant};

/// A setting or a broker may give any delay, and an `Instant` cannot hold them all.
pub const LONGEST_DELAY: Duration = Duration::from_secs(30 * 365 * 86_400);
/// A longer throttle is taken for this long. The broker simply asks again if it meant more.
const LONGEST_THROTTLE: Duration = Duration::from_secs(300);

/// By tokio's clock, which tests can stop.
#[inline]
pub fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

/// `at + delay`, for a delay that may be absurd.
#[inline]
pub fn later(at: Instant, delay: Duration) -> Instant {
    at + delay.min(LONGEST_DELAY)
}

/// When the throttle that a reply has asked for ends.
pub fn throttled_until(now: Instant, millis: i32) -> Instant {
    now + Duration::from_millis(millis.try_into().unwrap_or(0)).min(LONGEST_THROTTLE)
}
