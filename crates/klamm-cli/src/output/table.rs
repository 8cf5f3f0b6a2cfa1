//! The look that all reports share: aligned columns, and a few colours on a terminal.

use std::sync::LazyLock;
use std::{fmt, io};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::printable;

static STDOUT_HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| has_colour(&io::stdout()));
static STDERR_HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| has_colour(&io::stderr()));

#[derive(Debug, Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// What a piece of text means. Colour only ever repeats what the words say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Heading,
    Good,
    Warning,
    Bad,
    /// A remark, or something that is not known.
    Faint,
}

/// A table of `N` columns, for stdout. Control characters in its cells are escaped.
#[derive(Debug)]
pub(crate) struct Table<const N: usize> {
    aligns: [Align; N],
    rows: Vec<[(Tone, String); N]>,
}

impl Tone {
    /// The text for stdout, with its control characters escaped.
    pub(crate) fn paint(self, text: &str) -> String {
        self.wrap(&printable(text), *STDOUT_HAS_COLOUR)
    }

    /// As [`paint`](Self::paint), for stderr.
    pub(crate) fn paint_message(self, text: &str) -> String {
        self.wrap(&printable(text), *STDERR_HAS_COLOUR)
    }

    pub(crate) const fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Faint => Style::new().dimmed(),
        }
    }

    fn wrap(self, text: &str, has_colour: bool) -> String {
        let style = if has_colour && !text.is_empty() { self.style() } else { Style::new() };
        format!("{style}{text}{style:#}")
    }
}

impl<const N: usize> Table<N> {
    pub(crate) fn new(columns: [(&str, Align); N]) -> Self {
        let mut table = Self { aligns: columns.map(|it| it.1), rows: Vec::new() };
        table.push_toned(columns.map(|it| (Tone::Heading, it.0)));
        table
    }

    pub(crate) fn push(&mut self, row: [&str; N]) {
        self.push_toned(row.map(|text| (Tone::Plain, text)));
    }

    pub(crate) fn push_toned(&mut self, row: [(Tone, &str); N]) {
        self.rows.push(row.map(|(tone, text)| (tone, printable(text))));
    }
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].1.width()).max();
        let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or(0));
        for row in &self.rows {
            let cells =
                row.iter().zip(widths).zip(self.aligns).map(|(((tone, text), width), align)| {
                    let padding = " ".repeat(width - text.width());
                    let cell = tone.wrap(text, *STDOUT_HAS_COLOUR);
                    match align {
                        Align::Left => cell + &padding,
                        Align::Right => padding + &cell,
                    }
                });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// A cell for a value that may not be known.
pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Obeys `NO_COLOR`, `CLICOLOR`, `CLICOLOR_FORCE` and `TERM`, as clap's help does.
fn has_colour(stream: &impl RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}
