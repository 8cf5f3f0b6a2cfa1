//! The values of `auto.offset.reset`.

use std::time::Duration;

use super::entry::Entry;
use super::field::Value;
use crate::{Error, ResetPolicy};

pub(super) fn policy(entry: &Entry) -> Result<ResetPolicy, Error> {
    match entry.text().to_ascii_lowercase().as_str() {
        "earliest" | "smallest" | "beginning" => Ok(ResetPolicy::Earliest),
        "latest" | "largest" | "end" => Ok(ResetPolicy::Latest),
        "none" | "error" => Ok(ResetPolicy::Fail),
        other => {
            let age = other.strip_prefix("by_duration:").and_then(iso_duration);
            age.map(ResetPolicy::ByDuration).ok_or_else(|| {
                entry.bad_value(
                    "earliest, latest, none, or by_duration: and an ISO 8601 duration in days, \
                     hours, minutes and seconds, such as by_duration:P1DT12H",
                )
            })
        }
    }
}

impl Value for ResetPolicy {
    fn text(&self) -> Option<String> {
        Some(match self {
            Self::Earliest => "earliest".to_owned(),
            Self::Latest => "latest".to_owned(),
            Self::ByDuration(age) => {
                // A float would round it, at times to more digits than can be read back.
                let exact = format!("{}.{:09}", age.as_secs(), age.subsec_nanos());
                format!("by_duration:PT{}S", exact.trim_end_matches('0').trim_end_matches('.'))
            }
            _ => "none".to_owned(),
        })
    }
}

/// `PnDTnHnMn.nS` in lower case, as `java.time.Duration` takes it, but never negative.
fn iso_duration(text: &str) -> Option<Duration> {
    let text = text.trim_start().trim_start_matches('+').strip_prefix('p')?;
    if text.is_empty() || text.ends_with('t') {
        return None;
    }
    let (mut date, mut time) = text.split_once('t').unwrap_or((text, ""));
    let parts = [
        take(&mut date, 'd', 86_400)?,
        take(&mut time, 'h', 3_600)?,
        take(&mut time, 'm', 60)?,
        if time.is_empty() { Duration::ZERO } else { seconds(time.strip_suffix('s')?)? },
    ];
    parts.into_iter().try_fold(Duration::ZERO, Duration::checked_add).filter(|_| date.is_empty())
}

/// Takes a whole number and its `unit` off the front. One that is left out is zero.
fn take(text: &mut &str, unit: char, unit_seconds: u64) -> Option<Duration> {
    let Some((number, rest)) = text.split_once(unit) else { return Some(Duration::ZERO) };
    *text = rest;
    number.parse::<u64>().ok()?.checked_mul(unit_seconds).map(Duration::from_secs)
}

fn seconds(number: &str) -> Option<Duration> {
    let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
    if fraction.len() > 9 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(Duration::new(whole.parse().ok()?, format!("{fraction:0<9}").parse().ok()?))
}
