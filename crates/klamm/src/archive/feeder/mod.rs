//! Answering one partition's demands from an archive.

mod lack;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use klamm_cluster::shared::RetryLog;
use klamm_fetch::ErrorKind as Fault;
use klamm_fetch::feed::{Demand, Feed, Landmark, Preference, Supply, WhenDry};
use klamm_segment::{Archive, Cursor, Error, ErrorKind, StopReason, Uuid};

use self::lack::Lack;
use super::Settings;
use crate::{Offset, TopicPartition};

/// How soon to ask again after a fault that can pass. The archive has already retried by then.
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub(super) struct Feeder {
    archive: Archive,
    /// `None` if there are no brokers to pass the partition on to.
    preference: Option<Preference>,
    poll_interval: Duration,
    checks_topic_ids: bool,
    /// Shared by all partitions, since an outage strikes them all.
    log: Arc<Mutex<RetryLog>>,
    /// The cursor, and its bound.
    cursor: Option<(Cursor, Option<Offset>)>,
    /// The brokers' topic id that the archive was last found to agree with.
    agreed_id: Option<Uuid>,
    /// Where the last note said that reading stands still.
    noted_at: Option<Offset>,
    /// The end that the partition was last told of.
    told_end: Option<Offset>,
}

impl Feeder {
    pub(super) fn new(
        archive: Archive,
        preference: Option<Preference>,
        settings: &Settings,
        log: Arc<Mutex<RetryLog>>,
    ) -> Self {
        let Settings { poll_interval, checks_topic_ids, .. } = *settings;
        let (cursor, agreed_id, noted_at, told_end) = (None, None, None, None);
        Self {
            archive,
            preference,
            poll_interval,
            checks_topic_ids,
            log,
            cursor,
            agreed_id,
            noted_at,
            told_end,
        }
    }

    pub(super) async fn run(mut self, feed: Feed) {
        while let Some(demand) = feed.demand().await {
            tokio::select! {
                biased;
                supply = self.answer(&feed, demand) => feed.supply(supply),
                // It may be holding a buffer for the call that is dropped.
                () = feed.withdrawn() => self.cursor = None,
            }
        }
    }

    /// Retries passing faults without limit, as those of a broker are.
    async fn answer(&mut self, feed: &Feed, demand: Demand) -> Supply {
        loop {
            let error = match self.attempt(feed, demand).await {
                Ok(supply) => return supply,
                Err(error) => error,
            };
            if !error.is_retriable() {
                let at = error.offset().filter(|_| matches!(demand, Demand::Read { .. }));
                let at = at.unwrap_or_default();
                return Supply::Dry(
                    at,
                    WhenDry::Fail(fault(&error), error.reason().to_owned(), error.skip_to()),
                );
            }
            self.warn(format_args!("{error}"));
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    async fn attempt(&mut self, feed: &Feed, demand: Demand) -> Result<Supply, Error> {
        let partition = feed.partition();
        if let Some(mismatch) = self.check_topic_id(partition, demand.topic_id()).await? {
            return Ok(Supply::Dry(Offset(0), WhenDry::Fail(Fault::Feed, mismatch, None)));
        }
        match demand {
            Demand::Read { from, until, broker_start, .. } => {
                self.read(feed, from, until, broker_start).await
            }
            Demand::Locate { landmark, at_broker, .. } => {
                let ours = self.locate(partition, landmark).await?;
                if landmark == Landmark::End {
                    self.told_end = ours;
                }
                Ok(Supply::Offset(ours.into_iter().chain(at_broker).min()))
            }
            Demand::Rest => {
                self.cursor = None;
                Ok(Supply::Offset(None))
            }
        }
    }

    /// Joining an earlier topic's records to a later one's would pass for one log, and skip some.
    async fn check_topic_id(
        &mut self,
        partition: &TopicPartition,
        at_brokers: Option<Uuid>,
    ) -> Result<Option<String>, Error> {
        let unchecked = |id: &Uuid| self.checks_topic_ids && self.agreed_id != Some(*id);
        let Some(theirs) = at_brokers.filter(unchecked) else { return Ok(None) };
        Ok(match or_absent(self.archive.topic_id(partition).await)? {
            Some(ours) if ours != theirs => Some(format!(
                "the archive holds a topic with the id {ours}, but the brokers' has the id {theirs}; \
                 if the two are one log, set archive.check.topic.id=false"
            )),
            _ => {
                self.agreed_id = Some(theirs);
                None
            }
        })
    }

    async fn locate(
        &self,
        partition: &TopicPartition,
        landmark: Landmark,
    ) -> Result<Option<Offset>, Error> {
        or_absent(match landmark {
            Landmark::First => self.archive.first_offset(partition).await.map(Some),
            Landmark::End => self.archive.end_offset(partition).await.map(Some),
            Landmark::Time(millis) => self.archive.offset_for_time(partition, millis).await,
        })
    }

    async fn read(
        &mut self,
        feed: &Feed,
        from: Offset,
        until: Option<Offset>,
        broker_start: Option<Offset>,
    ) -> Result<Supply, Error> {
        let hand_back = broker_start.filter(|_| self.preference == Some(Preference::Broker));
        let doubts_from = self.preference.map(|_| broker_start.unwrap_or_default());
        let partition = feed.partition();
        let cursor = self.cursor_at(partition, from, until.into_iter().chain(hand_back).min());
        cursor.doubt_holes_from(doubts_from);
        let mut has_asked = false;
        let lack = loop {
            let lack = match cursor.next_set().await {
                Ok(Some(set)) => return Ok(Supply::Records(set, cursor.position())),
                Ok(None) => Lack::Rest(cursor.stop().map_or(StopReason::End, |stop| stop.reason())),
                Err(error) => match (error.kind(), error.skip_to()) {
                    (ErrorKind::OutOfRange, first) => Lack::Start(first),
                    (ErrorKind::NotFound, _) => Lack::Start(None),
                    (ErrorKind::Gap, Some(next)) => Lack::Middle(next),
                    (ErrorKind::Gap, None) => Lack::Tail(None),
                    _ => return Err(error),
                },
            };
            // A broker that has the transaction sends it itself. Its word would not do there, since
            // the cleaner makes it forget an abort along with the records.
            let spans = |start: &Offset| {
                cursor.position() < *start && cursor.undecided_at() >= Some(*start)
            };
            let is_held_up = matches!(lack, Lack::Middle(_) | Lack::Rest(StopReason::Undecided));
            let Some(start) = broker_start.filter(|it| is_held_up && spans(it)) else { break lack };
            if has_asked || !Box::pin(decide(feed, cursor, start)).await {
                break Lack::Outcome;
            }
            has_asked = true;
        };
        let at = cursor.position();
        let lack = match (lack, self.told_end) {
            (Lack::Start(None) | Lack::Rest(StopReason::End) | Lack::Tail(None), Some(told))
                if at < told && self.locate(partition, Landmark::End).await? < Some(told) =>
            {
                Lack::Tail(Some(told))
            }
            (Lack::Rest(StopReason::End), _)
                if Some(at) < broker_start
                    && self.locate(partition, Landmark::First).await?.is_none() =>
            {
                Lack::Start(None)
            }
            _ => lack,
        };
        Ok(Supply::Dry(at, self.after(partition, at, lack, broker_start.filter(|it| at < *it))))
    }

    fn cursor_at(
        &mut self,
        partition: &TopicPartition,
        from: Offset,
        until: Option<Offset>,
    ) -> &mut Cursor {
        let (cursor, bound) =
            self.cursor.get_or_insert_with(|| (self.archive.cursor_at(partition, from), None));
        if cursor.position() != from {
            cursor.seek(from);
        }
        if std::mem::replace(bound, until) != until {
            cursor.set_until(until);
        }
        cursor
    }

    fn warn(&self, fault: std::fmt::Arguments<'_>) {
        self.log.lock().unwrap_or_else(PoisonError::into_inner).warn(Instant::now(), fault);
    }
}

/// Gives the cursor the broker's word on the transactions that are open at its `start`. Returns
/// whether there was any.
async fn decide(feed: &Feed, cursor: &mut Cursor, start: Offset) -> bool {
    let aborted = feed.aborted_across(start).await.unwrap_or_else(|error| {
        tracing::debug!("{}: cannot ask for a transaction's outcome: {error}", feed.partition());
        None
    });
    aborted.map(|aborted| cursor.assume_outcomes(start, aborted)).is_some()
}

/// A partition that has no segment yet is an empty one.
fn or_absent<T>(answer: Result<Option<T>, Error>) -> Result<Option<T>, Error> {
    answer.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

fn fault(error: &Error) -> Fault {
    match error.kind() {
        ErrorKind::BadData => Fault::BadData,
        ErrorKind::TooLarge => Fault::TooLarge,
        ErrorKind::Gap => Fault::Gap,
        _ => Fault::Feed,
    }
}
