//! A line of the driver's.

use std::collections::HashMap;
use std::fmt::Debug;
use std::str::FromStr;

/// The `name=value` fields of one job.
pub struct Job(HashMap<String, String>);

impl Job {
    pub(crate) fn parse(line: &str) -> Self {
        let pair = |field: &str| {
            let (name, value) = field.split_once('=').expect("a field is name=value");
            (name.to_owned(), value.to_owned())
        };
        Self(line.split_whitespace().map(pair).collect())
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn text(&self, name: &str) -> &str {
        self.optional(name).unwrap_or_else(|| panic!("the job has no {name}"))
    }

    pub fn number<T: FromStr<Err: Debug>>(&self, name: &str) -> T {
        self.text(name).parse().unwrap_or_else(|error| panic!("{name}: {error:?}"))
    }

    /// The most to fetch of one partition at once.
    pub fn fetch_bytes(&self) -> i32 {
        self.optional("fetch.bytes").map_or(1 << 20, |_| self.number("fetch.bytes"))
    }

    pub fn reads_committed(&self) -> bool {
        self.text("isolation.level") == "read_committed"
    }
}
