//! Progress bars on stderr, and messages that do not tear them.

use std::sync::OnceLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish};

static BARS: OnceLock<MultiProgress> = OnceLock::new();

/// Draws the bar if stderr is a terminal, until it is dropped.
pub(crate) fn show_progress(bar: ProgressBar) -> ProgressBar {
    BARS.get_or_init(MultiProgress::new).add(bar.with_finish(ProgressFinish::AndClear))
}

/// Takes the bars away while `write` writes to stderr.
pub(crate) fn above_progress<T>(write: impl FnOnce() -> T) -> T {
    match BARS.get() {
        Some(bars) => bars.suspend(write),
        None => write(),
    }
}
