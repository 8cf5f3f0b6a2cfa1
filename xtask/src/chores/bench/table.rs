//! The results, as a Markdown table.

use std::fmt;

/// A [`Grid`] whose number of columns is known ahead.
#[derive(Debug)]
pub(crate) struct Table<const N: usize>(Grid);

/// Rows of equal length. The first is the head.
#[derive(Debug)]
pub(crate) struct Grid(pub(crate) Vec<Vec<String>>);

/// Repeated measurements of one thing, in order of size. Shown as the median and, of several, the range.
#[derive(Debug, Default)]
pub(crate) struct Sample(Vec<f64>);

impl<const N: usize> Table<N> {
    pub(crate) fn new(head: [&str; N]) -> Self {
        Self(Grid(vec![head.map(String::from).into()]))
    }

    pub(crate) fn push(&mut self, row: [String; N]) {
        self.0.0.push(row.into());
    }
}

impl Table<3> {
    pub(crate) fn row(&mut self, what: impl Into<String>, result: String, target: &str) {
        self.push([what.into(), result, target.into()]);
    }
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..self.0[0].len()).filter_map(widest).collect();
        let rule = widths.iter().map(|width| "-".repeat(*width)).collect();
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            for (cell, width) in row.iter().zip(&widths) {
                write!(f, "| {cell:width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

impl Sample {
    pub(crate) fn add(&mut self, value: f64) {
        self.0.insert(self.0.partition_point(|other| *other < value), value);
    }

    pub(crate) fn range(&self) -> (f64, f64) {
        (self.0[0], self.0[self.0.len() - 1])
    }

    pub(crate) fn median(&self) -> f64 {
        f64::midpoint(self.0[(self.0.len() - 1) / 2], self.0[self.0.len() / 2])
    }
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut sample = Self::default();
        values.into_iter().for_each(|value| sample.add(value));
        sample
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (least, most) = self.range();
        let digits = f.precision().unwrap_or(0);
        if self.0.len() == 1 {
            return write!(f, "{least:.digits$}");
        }
        write!(f, "{:.digits$} ({least:.digits$} to {most:.digits$})", self.median())
    }
}
