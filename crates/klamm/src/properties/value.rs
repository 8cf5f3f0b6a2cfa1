//! Reads a value as a number, a size or one of some words.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::entry::Entry;
use super::field::Words;
use crate::Error;

/// The most that a size on the wire can be.
pub(super) const MAX_WIRE_BYTES: usize = i32::MAX as usize;

impl Entry {
    /// One of some words, in either letter case.
    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Error> {
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(self.text()));
        chosen.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            self.bad_value(format_args!("one of {}", words.join(", ")))
        })
    }

    pub(super) fn word<T: Words>(&self) -> Result<T, Error> {
        self.choice(T::WORDS)
    }

    pub(super) fn count(&self, range: RangeInclusive<usize>) -> Result<usize, Error> {
        let count = self.text().parse().ok().filter(|count| range.contains(count));
        let (least, most) = range.into_inner();
        count.ok_or_else(|| self.bad_value(format_args!("a number from {least} to {most}")))
    }

    /// The short forms are librdkafka's.
    pub(super) fn flag(&self) -> Result<bool, Error> {
        match self.text().to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Ok(true),
            "false" | "f" | "0" => Ok(false),
            _ => Err(self.bad_value("true or false")),
        }
    }

    pub(super) fn millis(&self, least: u64) -> Result<Duration, Error> {
        let millis = self.text().parse().ok().filter(|millis| *millis >= least);
        millis.map(Duration::from_millis).ok_or_else(|| {
            self.bad_value(format_args!("a whole number of milliseconds, {least} or more"))
        })
    }

    /// As [`millis`](Self::millis), where -1 and 0 mean never.
    pub(super) fn interval(&self) -> Result<Duration, Error> {
        if self.is_off() { Ok(Duration::MAX) } else { self.millis(1) }
    }

    pub(super) fn size(&self, range: RangeInclusive<usize>) -> Result<usize, Error> {
        parse_size(self.text()).filter(|bytes| range.contains(bytes)).ok_or_else(|| {
            let limit = match *range.end() {
                usize::MAX => "or more".to_owned(),
                most => format!("to {most}"),
            };
            let least = match *range.start() {
                bytes if bytes >= 1 << 20 => format!("{}MiB", bytes >> 20),
                bytes => bytes.to_string(),
            };
            self.bad_value(format_args!(
                "a size of {least} {limit}, as a whole number of bytes, KiB, MiB or GiB"
            ))
        })
    }

    /// Java leaves the size to the OS with -1, and librdkafka with 0.
    pub(super) fn socket_buffer(&self) -> Result<Option<u32>, Error> {
        if self.is_off() {
            return Ok(None);
        }
        Ok(u32::try_from(self.size(1..=MAX_WIRE_BYTES)?).ok())
    }

    /// Text for a string on the wire, or `None` if it is empty.
    pub(super) fn label(&self) -> Result<Option<String>, Error> {
        match self.text() {
            "" => Ok(None),
            text if text.len() <= i16::MAX as usize => Ok(Some(text.to_owned())),
            _ => Err(self.bad_value(format_args!("at most {} bytes", i16::MAX))),
        }
    }

    fn is_off(&self) -> bool {
        matches!(self.text().parse(), Ok(-1..=0_i8))
    }
}

/// The units are those of `dd`: `M` and `MiB` are powers of 1024, and `MB` of 1000.
fn parse_size(text: &str) -> Option<usize> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[number.len()..].to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "ki" | "kib" => 1 << 10,
        "m" | "mi" | "mib" => 1 << 20,
        "g" | "gi" | "gib" => 1 << 30,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => return None,
    };
    number.trim_end().parse::<usize>().ok()?.checked_mul(unit)
}
