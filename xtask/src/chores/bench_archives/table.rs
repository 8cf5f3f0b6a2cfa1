//! The results, as a Markdown table.

use std::fmt;

#[derive(Debug, Default)]
pub(super) struct Table(Vec<[String; 3]>);

/// Repeated measurements of one thing, in order of size. Shown as the median and the range.
#[derive(Debug, Default)]
pub(super) struct Sample(Vec<f64>);

impl Table {
    pub(super) fn row(&mut self, what: impl Into<String>, result: String, target: &str) {
        self.0.push([what.into(), result, target.into()]);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = ["Measure", "Result", "Target"].map(String::from);
        let width = |column: usize| self.0.iter().chain([&head]).map(|row| row[column].len()).max();
        let widths @ [a, b, c] = [0, 1, 2].map(|column| width(column).unwrap_or(0));
        let rule = widths.map(|width| "-".repeat(width));
        for [what, result, target] in [&head, &rule].into_iter().chain(&self.0) {
            writeln!(f, "| {what:a$} | {result:b$} | {target:c$} |")?;
        }
        Ok(())
    }
}

impl Sample {
    pub(super) fn add(&mut self, value: f64) {
        self.0.insert(self.0.partition_point(|other| *other < value), value);
    }

    pub(super) fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (least, most) = (self.0[0], self.0[self.0.len() - 1]);
        let digits = f.precision().unwrap_or(0);
        write!(f, "{:.digits$} ({least:.digits$} to {most:.digits$})", self.median())
    }
}
