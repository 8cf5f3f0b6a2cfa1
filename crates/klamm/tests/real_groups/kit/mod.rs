//! Members of a group, one timeline of what they do, and the rules that it must obey.

pub(crate) mod fact;
pub(crate) mod history;
pub(crate) mod member;
pub(crate) mod process;
pub(crate) mod protocol;
pub(crate) mod rules;

use std::time::Duration;

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it never happened")
}
