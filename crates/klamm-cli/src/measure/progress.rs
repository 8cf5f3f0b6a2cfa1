//! How far a measurement has come, on a terminal. It draws from a thread of its own, so that no
//! record waits for the terminal.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tracing::level_filters::LevelFilter;

use super::process::uncounted;
use crate::output;

/// A run that is over sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(250);

const WITH_END: &str = "{prefix} {wide_bar} {human_pos} of {human_len} records, {eta} left";
const WITHOUT_END: &str = "{prefix} {spinner} {human_pos} records in {elapsed}";

/// Shown until it is dropped, and then leaves nothing behind.
#[derive(Debug)]
pub(crate) struct Progress {
    records: Arc<AtomicU64>,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub(crate) fn show(label: &str, total: Option<u64>) -> Self {
        let records = Arc::new(AtomicU64::new(0));
        if !io::stderr().is_terminal() || LevelFilter::current() < LevelFilter::WARN {
            return Self { records, painter: None };
        }
        let template = if total.is_some() { WITH_END } else { WITHOUT_END };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        let bar =
            output::show_progress(bar.with_style(style).with_prefix(output::printable(label)));
        let ((stop, stopped), shared) = (mpsc::channel(), Arc::clone(&records));
        // A measurement can do without its bar.
        let thread = thread::Builder::new().spawn(move || paint(&bar, &shared, &stopped)).ok();
        Self { records, painter: thread.map(|thread| (stop, thread)) }
    }

    pub(crate) fn add(&self, records: u64) {
        self.records.fetch_add(records, Ordering::Relaxed);
    }
}

fn paint(bar: &ProgressBar, records: &AtomicU64, stopped: &Receiver<()>) {
    let mut wait = DELAY;
    while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        uncounted(|| bar.update(|state| state.set_pos(records.load(Ordering::Relaxed))));
        wait = INTERVAL;
    }
}

/// Waits until the bar is gone, so that a report does not run into it.
impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
