//! Waiting for something to happen, without sleeping.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use crate::broker::State;
use crate::net::Shared;

/// Long enough for a loaded CI machine. It is only ever used up by a test that fails.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// A condition of the cluster. Call [`wait`](Self::wait) in a plain test, or `.await` it on any
/// runtime.
///
/// Both panic if the condition is still false after the timeout, which is 30 s by default.
#[must_use = "call `wait` or await it"]
pub struct Until {
    shared: Arc<Shared>,
    what: String,
    timeout: Duration,
    holds: Box<dyn FnMut(&State) -> bool + Send>,
}

impl Until {
    pub(crate) fn new(
        shared: &Arc<Shared>,
        what: impl Into<String>,
        holds: impl FnMut(&State) -> bool + Send + 'static,
    ) -> Self {
        let (shared, what) = (Arc::clone(shared), what.into());
        Self { shared, what, timeout: DEFAULT_TIMEOUT, holds: Box::new(holds) }
    }

    /// Sets how long to wait.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Blocks this thread until the condition holds.
    #[track_caller]
    pub fn wait(self) {
        let (shared, what) = (Arc::clone(&self.shared), self.what.clone());
        assert!(shared.block_on(self.watch()) == Some(true), "gave up waiting for {what}");
    }

    /// Runs on the cluster's thread, so that the timeout needs no timer from the caller.
    async fn watch(mut self) -> bool {
        let mut events = self.shared.events();
        let watch = events.wait_for(|()| (self.holds)(&self.shared.lock()));
        tokio::time::timeout(self.timeout, watch).await.is_ok()
    }
}

impl IntoFuture for Until {
    type Output = ();
    type IntoFuture = Pin<Box<dyn Future<Output = ()> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let (shared, what) = (Arc::clone(&self.shared), self.what.clone());
        let watch = shared.spawn(self.watch());
        Box::pin(async move { assert!(watch.await.unwrap_or(false), "gave up waiting for {what}") })
    }
}

impl fmt::Debug for Until {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Until").field(&self.what).finish()
    }
}
