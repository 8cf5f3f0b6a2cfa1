//! Messages on stderr, the library's among them.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::output::{Tone, above_progress, printable};

/// Prints `tracing` events up to `level` from now on.
pub(crate) fn to_stderr(level: LevelFilter) {
    tracing::subscriber::set_global_default(Lines(level)).expect("nothing else sets a subscriber");
}

/// Prints `label: message` in one write. If stderr fails, there is nowhere left to say so.
pub(crate) fn line(label: &str, message: impl fmt::Display) {
    // Messages quote names that came from a cluster.
    let lines: Vec<_> = message.to_string().lines().map(printable).collect();
    let tone = match label {
        "error" => Tone::Bad,
        "warning" => Tone::Warning,
        "debug" => Tone::Faint,
        _ => Tone::Heading,
    };
    let text = format!("{} {}\n", tone.paint_message(&format!("{label}:")), lines.join("\n"));
    _ = above_progress(|| io::stderr().write_all(text.as_bytes()));
}

/// As [`line`], for news that is no fault. `-q` hides it.
pub(crate) fn news(label: &str, message: impl fmt::Display) {
    if LevelFilter::current() >= LevelFilter::WARN {
        line(label, message);
    }
}

/// One plain line for each event. Spans are ignored.
struct Lines(LevelFilter);

impl Subscriber for Lines {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.0
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0)
    }

    fn event(&self, event: &Event<'_>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            _ = match field.name() {
                "message" => write!(message, "{value:?} "),
                name => write!(message, "{name}={value:?} "),
            };
        });
        let label = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            Level::INFO => "note",
            _ => "debug",
        };
        line(label, message.trim_end());
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
