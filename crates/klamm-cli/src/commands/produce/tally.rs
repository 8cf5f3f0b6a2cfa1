//! What became of each line.

use std::collections::VecDeque;
use std::fmt::{self, Display};

use anyhow::{Result, bail};
use klamm::{Delivery, Error, Receipt};

use super::source::Source;

/// Deliveries are checked in order, so one slow partition could let them pile up without end.
const MAX_PENDING: usize = 1 << 18;

/// A line of a source, counted from 1, or with 0 the whole source.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) source: usize,
    pub(super) line: u64,
}

/// The run must not read on. The tally knows why.
pub(super) struct Stop;

pub(super) struct Tally<'a> {
    sources: &'a [Source],
    keep_going: bool,
    pending: VecDeque<(Delivery, Place)>,
    delivered: u64,
    failed: u64,
    /// Those of the failed that a broker may have taken.
    in_doubt: u64,
    /// Why the run has failed.
    cause: Option<String>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(sources: &'a [Source], keep_going: bool) -> Self {
        let (pending, cause) = (VecDeque::new(), None);
        Self { sources, keep_going, pending, delivered: 0, failed: 0, in_doubt: 0, cause }
    }

    #[inline]
    pub(super) async fn push(&mut self, delivery: Delivery, place: Place) -> Result<(), Stop> {
        self.pending.push_back((delivery, place));
        if self.pending.len() >= MAX_PENDING { self.settle_oldest().await } else { Ok(()) }
    }

    /// Counts a line that gave no record, or whose record is not delivered.
    pub(super) fn fail(&mut self, place: Place, why: impl Display) -> Result<(), Stop> {
        self.failed += 1;
        let source = &self.sources[place.source];
        let message = match place.line {
            0 => format!("{source}: {why}"),
            line => format!("{source}, line {line}: {why}"),
        };
        // After the end of the run, the records in its wake would mostly repeat the cause.
        if self.keep_going && self.cause.is_none() {
            tracing::error!("{message}");
            return Ok(());
        }
        tracing::info!("{message}");
        Err(self.abort(message))
    }

    /// Ends the run, even with `-E`. The first cause stands.
    pub(super) fn abort(&mut self, why: impl Display) -> Stop {
        self.cause.get_or_insert_with(|| why.to_string());
        Stop
    }

    /// Counts outcomes as they come, and returns only if one ends the run. Cancel safe.
    pub(super) async fn watch(&mut self) -> Stop {
        while !self.pending.is_empty() {
            if let Err(stop) = self.settle_oldest().await {
                return stop;
            }
        }
        std::future::pending().await
    }

    /// Waits for every outcome. An error says why the run has failed, and how far it got.
    /// `loss` is of records that were acknowledged, so no line has failed for it.
    pub(super) async fn finish(mut self, loss: Option<Error>) -> Result<Counts> {
        while !self.pending.is_empty() {
            _ = self.settle_oldest().await;
        }
        let Self { delivered, failed, in_doubt, .. } = self;
        let counts = Counts { delivered, failed, in_doubt };
        match self.cause.or(loss.map(|loss| loss.to_string())) {
            Some(cause) => bail!("{cause}\n{counts}"),
            None if failed > 0 => bail!("{counts}"),
            None => Ok(counts),
        }
    }

    async fn settle_oldest(&mut self) -> Result<(), Stop> {
        let Some((delivery, place)) = self.pending.front_mut() else { return Ok(()) };
        let (place, outcome) = (*place, delivery.await);
        self.pending.pop_front();
        self.count(place, outcome)
    }

    fn count(&mut self, place: Place, outcome: Result<Receipt, Error>) -> Result<(), Stop> {
        let Err(error) = outcome else {
            self.delivered += 1;
            return Ok(());
        };
        self.in_doubt += u64::from(error.may_be_written());
        self.fail(place, error)
    }
}

pub(super) struct Counts {
    delivered: u64,
    failed: u64,
    in_doubt: u64,
}

impl Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.delivered {
            1 => f.write_str("1 record was delivered")?,
            count => write!(f, "{count} records were delivered")?,
        }
        if self.failed > 0 {
            write!(f, ", and {} failed", self.failed)?;
        }
        if self.in_doubt > 0 {
            write!(f, ", of which {} may have been written", self.in_doubt)?;
        }
        Ok(())
    }
}
