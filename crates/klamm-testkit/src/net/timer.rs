//! Keeps the time for the groups, whose sessions and rebalances run out without any request.

use std::sync::Arc;
use std::time::Instant;

use tokio::time::timeout_at;

use super::Shared;

pub(super) async fn run(shared: Arc<Shared>) {
    // Whatever moves a deadline is also an event for the test.
    let mut events = shared.events();
    loop {
        let deadline = shared.lock().groups.next_deadline();
        match deadline {
            Some(deadline) if deadline <= Instant::now() => {
                shared.lock_to_report().groups.handle_timeout(Instant::now());
                tokio::task::yield_now().await;
            }
            Some(deadline) => _ = timeout_at(deadline.into(), events.changed()).await,
            None => _ = events.changed().await,
        }
    }
}
