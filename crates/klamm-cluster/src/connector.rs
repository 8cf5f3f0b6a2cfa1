//! What all the connections to one cluster share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::mismatch::{self, Step};
use crate::{Error, Settings, tls};

#[derive(Debug)]
pub(crate) struct Connector {
    pub(crate) settings: Arc<Settings>,
    pub(crate) tls: Option<tls::Client>,
    /// Whether a broker has served a request, which shows that the security settings fit.
    reached: AtomicBool,
}

impl Connector {
    /// Checks the security settings, and reads the files that they name.
    pub(crate) async fn new(settings: Settings) -> Result<Self, Error> {
        if let Some(sasl) = &settings.sasl {
            sasl.check()?;
        }
        let tls = match &settings.tls {
            Some(tls) => Some(tls::Client::load(tls).await?),
            None => None,
        };
        Ok(Self { settings: Arc::new(settings), tls, reached: AtomicBool::new(false) })
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.reached.load(Ordering::Relaxed)
    }

    pub(crate) fn mark_reached(&self) {
        self.reached.store(true, Ordering::Relaxed);
    }

    /// Blames a hang-up or a strange answer at `step` on the settings, unless they have worked before.
    pub(crate) fn diagnose(&self, step: Step, error: Error) -> Error {
        if self.is_reached() {
            return error.excuse();
        }
        if !error.is_hang_up() {
            return error;
        }
        let (kind, reason) = mismatch::suspect(step, &self.settings);
        error.blame(kind, reason)
    }
}
