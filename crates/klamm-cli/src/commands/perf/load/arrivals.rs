//! Telling a run's records from all others, and how late each one came.

use std::time::Duration;

use hdrhistogram::Histogram;

use super::schedule::Rate;

/// The run's id and the record's sequence number. They are in the value, as 0.10.2 has no headers.
pub(super) const STAMP_BYTES: usize = 16;
/// Each takes a bit of memory.
pub(super) const MAX_RECORDS: u64 = 4_000_000_000;

const MAX_LATENCY: Duration = Duration::from_secs(365 * 24 * 3600);
/// A percentile is then at most 0.1% too high.
const SIGNIFICANT_DIGITS: u8 = 3;

#[derive(Debug, Clone, Copy)]
pub(super) struct RunId([u8; 8]);

#[derive(Debug)]
pub(super) struct Arrivals {
    run: RunId,
    rate: Rate,
    /// The records before this one are not timed.
    warm_up: u64,
    total: u64,
    /// A bit for each sequence number.
    seen: Vec<u64>,
    nanos: Histogram<u64>,
    pub(super) missing: u64,
    pub(super) duplicates: u64,
    /// Records that someone else wrote meanwhile.
    pub(super) others: u64,
}

impl RunId {
    pub(super) fn random() -> Self {
        Self(fastrand::u64(..).to_be_bytes())
    }

    /// `value` with the stamp in place of its first bytes.
    pub(super) fn stamp<'a>(self, sequence: u64, value: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
        out.clear();
        for part in [&self.0, &sequence.to_be_bytes(), &value[STAMP_BYTES..]] {
            out.extend_from_slice(part);
        }
        out
    }

    fn sequence_of(self, value: &[u8]) -> Option<u64> {
        Some(u64::from_be_bytes(*value.strip_prefix(&self.0)?.first_chunk()?))
    }
}

impl Arrivals {
    pub(super) fn new(run: RunId, rate: Rate, warm_up: u64, total: u64) -> Self {
        let nanos = Histogram::new_with_max(MAX_LATENCY.as_nanos() as u64, SIGNIFICANT_DIGITS);
        let (nanos, seen) =
            (nanos.expect("the bounds are valid"), vec![0; total.div_ceil(64) as usize]);
        Self { run, rate, warm_up, total, seen, nanos, missing: total, duplicates: 0, others: 0 }
    }

    /// Notes a record that came this long after the run's start.
    pub(super) fn note(&mut self, value: Option<&[u8]>, elapsed: Duration) {
        let sequence = value.and_then(|value| self.run.sequence_of(value));
        let Some(sequence) = sequence.filter(|it| *it < self.total) else {
            return self.others += 1;
        };
        let (word, bit) = (&mut self.seen[(sequence / 64) as usize], 1 << (sequence % 64));
        if *word & bit != 0 {
            return self.duplicates += 1;
        }
        *word |= bit;
        self.missing -= 1;
        if sequence >= self.warm_up {
            let latency = elapsed.saturating_sub(self.rate.due(sequence));
            self.nanos.saturating_record(latency.as_nanos() as u64);
        }
    }

    pub(super) fn timed(&self) -> u64 {
        self.nanos.len()
    }

    /// p50, p99, p99.9 and the maximum.
    pub(super) fn millis(&self) -> [f64; 4] {
        [0.5, 0.99, 0.999, 1.0].map(|quantile| self.nanos.value_at_quantile(quantile) as f64 / 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN: RunId = RunId(*b"this run");

    /// One record a millisecond.
    fn arrivals(warm_up: u64, total: u64) -> Arrivals {
        Arrivals::new(RUN, Rate(1000.try_into().unwrap()), warm_up, total)
    }

    fn arrive(arrivals: &mut Arrivals, run: RunId, sequence: u64, millis: u64) {
        let mut value = Vec::new();
        run.stamp(sequence, &[b'x'; 20], &mut value);
        arrivals.note(Some(&value), Duration::from_millis(millis));
    }

    #[test]
    fn a_stall_counts_against_every_record_that_it_holds_up() {
        let mut arrivals = arrivals(0, 1000);
        for sequence in 0..1000 {
            let stalled = (500..600).contains(&sequence);
            arrive(&mut arrivals, RUN, sequence, if stalled { 602 } else { sequence + 2 });
        }
        assert_eq!(arrivals.millis().map(f64::round), [2.0, 92.0, 101.0, 102.0]);
    }

    #[test]
    fn the_warm_up_must_arrive_but_is_not_timed() {
        let mut arrivals = arrivals(2, 3);
        arrive(&mut arrivals, RUN, 2, 7);
        arrive(&mut arrivals, RUN, 1, 900);
        assert_eq!((arrivals.timed(), arrivals.missing), (1, 1));
        assert_eq!(arrivals.millis().map(f64::round), [5.0; 4]);
    }

    #[test]
    fn nothing_stands_in_for_a_missing_record() {
        let mut arrivals = arrivals(0, 2);
        arrive(&mut arrivals, RUN, 0, 1);
        arrive(&mut arrivals, RUN, 0, 500);
        arrive(&mut arrivals, RunId(*b"last run"), 1, 500);
        arrive(&mut arrivals, RUN, 2, 500);
        arrivals.note(None, Duration::ZERO);
        arrivals.note(Some(b"this run"), Duration::ZERO);
        assert_eq!((arrivals.missing, arrivals.duplicates, arrivals.others), (1, 1, 4));
        assert_eq!(arrivals.millis().map(f64::round), [1.0; 4]);
    }
}
