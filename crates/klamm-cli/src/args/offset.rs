//! The forms of `-o`.

use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use klamm::{Offset, Start, Stop};

const FORMS: &str = "expected beginning, end, stored, N, -N, s@TIME, e@TIME, \
    a time with its zone such as 2024-05-01T12:00:00Z, or an age such as 15m";

/// One end of the range to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Start(Start),
    /// The start that a group has committed.
    Stored,
    Stop(Stop),
}

impl FromStr for Bound {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text, Timestamp::now())
    }
}

impl Bound {
    fn parse(text: &str, now: Timestamp) -> Result<Self, &'static str> {
        if let Some(time) = text.strip_prefix("e@") {
            return Ok(Self::Stop(Stop::Timestamp(millis(time, now)?)));
        }
        Ok(Self::Start(match (text, text.parse::<i64>()) {
            ("beginning", _) => Start::Beginning,
            ("end", _) => Start::End,
            ("stored", _) => return Ok(Self::Stored),
            (_, Ok(offset @ 0..)) => Start::Offset(Offset(offset)),
            (_, Ok(back)) => Start::BeforeEnd(back.unsigned_abs()),
            _ => Start::Timestamp(millis(text.strip_prefix("s@").unwrap_or(text), now)?),
        }))
    }
}

/// What may follow `s@`, as milliseconds since 1970.
pub(crate) fn parse_time(text: &str) -> Result<i64, &'static str> {
    millis(text, Timestamp::now())
}

fn millis(text: &str, now: Timestamp) -> Result<i64, &'static str> {
    let time = || text.parse().ok().or_else(|| ago(text, now)).map(Timestamp::as_millisecond);
    let millis = text.parse().ok().or_else(time).ok_or(FORMS)?;
    // To a broker, negative times stand for the log's ends. No record is older than 1970.
    Ok(millis.max(0))
}

fn ago(text: &str, now: Timestamp) -> Option<Timestamp> {
    // jiff reads `09:30:00` as a duration, but whoever types that means a time of day.
    let age: Span = text.parse().ok().filter(|_| !text.contains(':'))?;
    Some(ZonedDateTime::new(now, TimeZone::UTC).checked_sub(age.abs()).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_700_000_000_000;
    const MINUTE: i64 = 60_000;

    fn parse(text: &str) -> Result<Bound, &'static str> {
        Bound::parse(text, Timestamp::from_millisecond(NOW).unwrap())
    }

    #[test]
    fn times_become_milliseconds() {
        for (text, millis) in [
            ("s@12", 12),
            ("2023-11-14T22:13:20Z", NOW),
            ("2023-11-14 23:13:20.25+01:00", NOW + 250),
            ("15m", NOW - 15 * MINUTE),
            ("-15m", NOW - 15 * MINUTE),
            ("s@2h30m", NOW - 150 * MINUTE),
            ("7d", NOW - 7 * 24 * 60 * MINUTE),
            ("s@-1", 0),
            ("100y", 0),
        ] {
            assert_eq!(parse(text), Ok(Bound::Start(Start::Timestamp(millis))), "{text}");
        }
        assert_eq!(parse("e@1m"), Ok(Bound::Stop(Stop::Timestamp(NOW - MINUTE))));
    }

    #[test]
    fn what_is_unclear_is_refused() {
        let huge = "99999999999999999999";
        for text in ["", "first", "1.5", "s@", "e@end", "09:30:00", "2023-11-14T22:13:20", huge] {
            assert_eq!(parse(text), Err(FORMS), "{text}");
        }
    }
}
