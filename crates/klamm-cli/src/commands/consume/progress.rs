//! How far a long read has come, on stderr.

use std::convert::Infallible;
use std::future::pending;
use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use klamm::{Control, Stats};
use tokio::time::sleep;
use tracing::level_filters::LevelFilter;

use crate::output;

/// A read that is over sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);

const WITH_END: &str = "{wide_bar} {human_pos} of {human_len} records, {eta} left";
const WITHOUT_END: &str = "{spinner} {human_pos} records in {elapsed}";

/// What ends a read.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    pub(super) limit: u64,
    pub(super) has_stop: bool,
}

impl Bounds {
    /// Whether to show progress unasked. What goes into a pipe can come out on the same terminal.
    pub(super) fn call_for_progress(self) -> bool {
        let is_bounded = self.has_stop || self.limit < u64::MAX;
        is_bounded && output::is_stored() && LevelFilter::current() >= LevelFilter::WARN
    }

    /// An estimate: the lag counts offsets up to the log's end, and is 0 where it is not known.
    fn total(self, stats: &Stats) -> Option<u64> {
        let to_end =
            (self.has_stop && stats.lag > 0).then(|| stats.records.saturating_add(stats.lag));
        to_end.into_iter().chain((self.limit < u64::MAX).then_some(self.limit)).min()
    }
}

/// Draws until it is dropped, and then leaves nothing behind.
pub(super) async fn show(control: Control, bounds: Bounds) -> Infallible {
    if !io::stderr().is_terminal() || io::stdout().is_terminal() {
        return pending().await;
    }
    let style = |template| ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
    let bar = output::show_progress(bar.with_style(style(WITHOUT_END)));
    sleep(DELAY).await;
    loop {
        let stats = control.stats();
        // At the end the lag is 0 too, so a total that was known stays.
        let total = bounds.total(&stats).or(bar.length().map(|it| it.max(stats.records)));
        if total.is_some() && bar.length().is_none() {
            bar.set_style(style(WITH_END));
        }
        bar.update(|state| {
            state.set_pos(stats.records.min(bounds.limit));
            total.into_iter().for_each(|total| state.set_len(total));
        });
        sleep(INTERVAL).await;
    }
}
