//! What a broker's answer, or the lack of one, means for each batch.

use std::ops::Range;
use std::time::Instant;

use klamm_cluster::shared::throttled_until;
use klamm_protocol::produce::{PartitionProduceResponse, ProduceRequest};
use klamm_protocol::{ErrorCode, Request, decode_response};

use super::link::Flight;
use super::topic::Key;
use super::{LinkId, Machine};
use crate::delivery::Stored;
use crate::{Acks, Error, ErrorKind};

/// A batch that is corrupt more often than this was not damaged by the network.
const CORRUPT_RETRIES: u8 = 2;

/// What became of one attempt at a batch.
enum Verdict {
    Written(Stored),
    /// It may work another time.
    Retry {
        error: Error,
        may_be_written: bool,
    },
    OutOfSequence {
        is_forgotten: bool,
    },
    /// Some of its records may be to blame, or their size together. `named` is the first run of
    /// those that the broker names.
    Culprit {
        error: Error,
        named: Option<Range<u32>>,
    },
    /// Damaged on the way. Brokers before 2.4 also say this of a record that a topic does not allow.
    Corrupt(Error),
    /// `is_final` is for what the records themselves are to blame for, so that no copy can pass.
    Refused {
        error: Error,
        may_be_written: bool,
        is_final: bool,
    },
    Fatal(Error),
}

impl Machine {
    /// The socket has taken every request so far, which is all that `acks=0` waits for.
    pub fn handle_written(&mut self, id: LinkId, now: Instant) {
        if self.plan.settings.acks == Acks::None {
            self.links[id.0].failures = 0;
            while self.end_request(id, || Verdict::Written(Stored::default()), now) {}
        }
    }

    /// Takes the reply to the link's oldest request. After an error, close the connection and call
    /// [`handle_failure`](Self::handle_failure).
    pub fn handle_reply(
        &mut self,
        id: LinkId,
        frame: &[u8],
        now: Instant,
    ) -> Result<(), klamm_cluster::Error> {
        let link = &mut self.links[id.0];
        let (_, response) = decode_response::<ProduceRequest>(frame, link.version)
            .map_err(|error| klamm_cluster::Error::from(error).at(&link.address))?;
        link.failures = 0;
        if response.throttle_time_ms > 0 && ProduceRequest::throttles_on_client(link.version) {
            link.quiet_until = Some(throttled_until(now, response.throttle_time_ms));
        }
        for answers in response.responses {
            let Some(topic) = self.topics.find(answers.name) else { continue };
            for answer in answers.partition_responses {
                let key = Key { topic, partition: answer.index.0 as usize };
                let Some(flight) = self.answer_flight(id, key) else { continue };
                let verdict = judge(&answer, self.plan.is_idempotent);
                self.land(flight, verdict, now);
                if answer.error_code.is_retriable() {
                    self.follow_hint(key, answer.current_leader);
                }
            }
        }
        let left_out = || Verdict::Retry {
            error: Error::new(ErrorKind::Protocol, "the broker's reply left the partition out"),
            may_be_written: true,
        };
        self.end_request(id, left_out, now);
        Ok(())
    }

    /// The connection could not be made, or has ended.
    pub fn handle_failure(&mut self, id: LinkId, error: klamm_cluster::Error, now: Instant) {
        let (link, error) = (&mut self.links[id.0], Error::from(error));
        link.waiting = None;
        // Brokers close idle connections. With `acks=0`, closing is also how they say no.
        let is_idle = link.listed.iter().all(|&key| self.topics[key].queue.is_empty());
        if is_idle && link.requests.is_empty() && self.plan.settings.acks != Acks::None {
            return;
        }
        let failures = link.failures;
        link.failures = failures.saturating_add(1);
        self.links[id.0].quiet_until = Some(self.delay(self.plan.reconnect_backoff, failures, now));
        for &key in &self.links[id.0].listed {
            self.topics[key].trouble = Some(error.clone());
            self.topics[key].doubt_leader();
        }
        self.report_or_stop(&error, now);
        let lost = || Verdict::Retry { error: error.clone(), may_be_written: true };
        while self.end_request(id, lost, now) {}
        self.want_metadata_of(id, now);
    }

    fn answer_flight(&mut self, id: LinkId, key: Key) -> Option<Flight> {
        let flights = self.links[id.0].requests.front_mut()?;
        let at = flights.binary_search_by_key(&key, |flight| flight.key).ok()?;
        (!std::mem::replace(&mut flights[at].is_answered, true)).then_some(flights[at])
    }

    /// Gives `verdict` to what is unanswered of the oldest request. Returns whether there was one.
    fn end_request(&mut self, id: LinkId, verdict: impl Fn() -> Verdict, now: Instant) -> bool {
        let Some(mut flights) = self.links[id.0].requests.pop_front() else { return false };
        for flight in flights.drain(..).filter(|flight| !flight.is_answered) {
            self.land(flight, verdict(), now);
        }
        self.links[id.0].spare_requests.push(flights);
        self.stop_if_drained();
        true
    }

    fn land(&mut self, flight: Flight, verdict: Verdict, now: Instant) {
        let key = flight.key;
        let (partition, books) = (&mut self.topics[key], &mut self.books);
        let Some(at) = partition.position(flight.batch) else { return };
        partition.land(at);
        if !matches!(verdict, Verdict::Written(_)) {
            partition.sequence.distrust();
        }
        let piece = partition.queue[at].piece();
        let went_to_leader = partition.leader == Some(flight.leader)
            && partition.leader_epoch == flight.leader_epoch;
        match verdict {
            Verdict::Written(stored) => {
                partition.succeed(at, stored, books, now);
                self.trouble = None;
                if partition.trouble.take().is_some() && self.log.resolve() {
                    tracing::info!("{partition} takes records again");
                }
            }
            Verdict::Retry { error, may_be_written } => {
                partition.queue[at].is_in_doubt |= may_be_written;
                self.retry(flight, at, error, now);
            }
            // What a former leader lacks says nothing of the present one.
            Verdict::OutOfSequence { .. } if !went_to_leader => {}
            Verdict::OutOfSequence { is_forgotten } => {
                partition.note_out_of_sequence(at, is_forgotten)
            }
            Verdict::Corrupt(error) if partition.queue[at].corruptions < CORRUPT_RETRIES => {
                partition.queue[at].corruptions += 1;
                self.retry(flight, at, error, now);
            }
            Verdict::Corrupt(error) => partition.narrow(at, None, error, books),
            Verdict::Culprit { error, named } => partition.narrow(at, named, error, books),
            Verdict::Refused { error, may_be_written, is_final } => {
                partition.queue[at].is_in_doubt |= may_be_written;
                partition.fail(at, piece.end, error, is_final, books);
            }
            Verdict::Fatal(error) => return self.stop(error),
        }
        self.review(key, now);
    }

    fn retry(&mut self, flight: Flight, at: usize, error: Error, now: Instant) {
        let Flight { key, leader_epoch, .. } = flight;
        let partition = &mut self.topics[key];
        partition.doubt_leader();
        let failures = partition.queue[at].failures;
        partition.queue[at].failures = failures.saturating_add(1);
        if failures >= self.plan.settings.retries && self.plan.settings.retries < u32::MAX {
            partition.abandon(at, error, &mut self.books);
        } else if error.code().is_some() || error.kind() == ErrorKind::Protocol {
            self.report_about(key, error, now);
        }
        // A leader that has been elected since has given no cause to wait.
        if self.topics[key].leader_epoch <= leader_epoch {
            self.topics[key].retry_at = Some(self.delay(self.plan.retry_backoff, failures, now));
        }
        self.want_metadata(key.topic);
    }
}

fn judge(answer: &PartitionProduceResponse<'_>, is_idempotent: bool) -> Verdict {
    let code = answer.error_code;
    let error = || {
        let culprit = answer.record_errors.iter().find_map(|it| it.batch_index_error_message);
        Error::refused(code, culprit.or(answer.error_message))
    };
    match code {
        ErrorCode::NONE => Verdict::Written(Stored {
            offset: answer.base_offset.known(),
            append_time: Some(answer.log_append_time_ms).filter(|millis| *millis >= 0),
        }),
        ErrorCode::DUPLICATE_SEQUENCE_NUMBER if is_idempotent => {
            Verdict::Written(Stored::default())
        }
        ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER if is_idempotent => {
            Verdict::OutOfSequence { is_forgotten: false }
        }
        // Without a log start, the broker was losing the partition as it answered.
        ErrorCode::UNKNOWN_PRODUCER_ID if answer.log_start_offset.known().is_none() => {
            Verdict::Retry { error: error(), may_be_written: false }
        }
        ErrorCode::UNKNOWN_PRODUCER_ID if is_idempotent => {
            Verdict::OutOfSequence { is_forgotten: true }
        }
        ErrorCode::MESSAGE_TOO_LARGE
        | ErrorCode::RECORD_LIST_TOO_LARGE
        | ErrorCode::INVALID_TIMESTAMP
        | ErrorCode::INVALID_RECORD => {
            Verdict::Culprit { error: error(), named: named_run(answer) }
        }
        ErrorCode::CORRUPT_MESSAGE => Verdict::Corrupt(error()),
        ErrorCode::CLUSTER_AUTHORIZATION_FAILED
        | ErrorCode::UNSUPPORTED_VERSION
        | ErrorCode::INVALID_PRODUCER_ID_MAPPING
        | ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED
        | ErrorCode::PRODUCER_FENCED => Verdict::Fatal(error()),
        ErrorCode::NOT_ENOUGH_REPLICAS => Verdict::Retry { error: error(), may_be_written: false },
        // Even NOT_LEADER_OR_FOLLOWER can come after the append, while the replicas are waited for.
        _ if code.is_retriable() => Verdict::Retry { error: error(), may_be_written: true },
        ErrorCode::UNSUPPORTED_FOR_MESSAGE_FORMAT | ErrorCode::UNSUPPORTED_COMPRESSION_TYPE => {
            Verdict::Refused { error: error(), may_be_written: false, is_final: true }
        }
        ErrorCode::INVALID_TOPIC_EXCEPTION
        | ErrorCode::TOPIC_AUTHORIZATION_FAILED
        | ErrorCode::INVALID_PRODUCER_EPOCH => {
            Verdict::Refused { error: error(), may_be_written: false, is_final: false }
        }
        _ => Verdict::Refused { error: error(), may_be_written: true, is_final: false },
    }
}

fn named_run(answer: &PartitionProduceResponse<'_>) -> Option<Range<u32>> {
    let mut named = answer.record_errors.iter().map_while(|it| u32::try_from(it.batch_index).ok());
    let start = named.next()?;
    let more = named.zip(start + 1..).take_while(|(named, next)| named == next).count();
    Some(start..start + 1 + more as u32)
}
