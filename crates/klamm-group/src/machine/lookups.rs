//! OffsetFetch: where newly assigned partitions start, and what the application asks to read.

use std::collections::BTreeMap;

use klamm_chunk::TopicPartition;
use klamm_cluster::{Backoff, Error as LinkError, Outbox};
use klamm_protocol::offset_fetch::OffsetFetchRequest;
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, decode_response};

use super::holdings::Stage;
use super::{Core, Machine};
use crate::error::Explained;
use crate::wire::{self, Answer};
use crate::{Error, ErrorKind, GroupProtocol};

/// A refusal goes to the application, so it is repeated no faster than other errors are.
const AFTER_REFUSAL: Backoff = Backoff::new(SECOND, SECOND);
const SECOND: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct LookupFlight {
    version: ApiVersion,
    purpose: Purpose,
}

#[derive(Debug)]
pub(super) enum Purpose {
    /// The partitions without a start, and the serials of their holdings.
    Starts(BTreeMap<TopicPartition, u64>),
    /// The errand with this serial.
    Errand(u64),
}

impl Machine {
    pub(super) fn request_starts(
        &mut self,
        outbox: &mut Outbox,
    ) -> Result<Option<LookupFlight>, LinkError> {
        let core = &mut self.core;
        let unplaced = core.holdings.iter().filter(|(_, it)| it.stage == Stage::Unplaced);
        let unplaced: BTreeMap<_, _> =
            unplaced.map(|(name, it)| (name.clone(), it.serial)).collect();
        if unplaced.is_empty() || !core.lookup_gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        self.send_lookup(Purpose::Starts(unplaced), outbox).map(Some)
    }

    pub(super) fn send_lookup(
        &mut self,
        purpose: Purpose,
        outbox: &mut Outbox,
    ) -> Result<LookupFlight, LinkError> {
        let settings = &self.core.settings;
        let member =
            self.membership.identity().filter(|_| settings.protocol != GroupProtocol::Classic);
        let partitions = match &purpose {
            Purpose::Starts(unplaced) => Some(unplaced.keys().cloned().collect::<Vec<_>>()),
            Purpose::Errand(_) => None,
        };
        let version = outbox.version::<OffsetFetchRequest>(wire::OFFSET_FETCH)?;
        outbox
            .put(version, &wire::offset_fetch(&settings.group_id, member, partitions.as_deref()))?;
        Ok(LookupFlight { version, purpose })
    }

    pub(super) fn handle_lookup(
        &mut self,
        LookupFlight { version, purpose }: LookupFlight,
        frame: &[u8],
    ) -> Result<(), DecodeError> {
        let (_, response) = decode_response::<OffsetFetchRequest>(frame, version)?;
        let answers = wire::offsets(response, version);
        if answers.is_ok() {
            self.core.note_answer();
        }
        match purpose {
            Purpose::Starts(asked) => self.place(asked, answers),
            Purpose::Errand(serial) => self.read_out(serial, answers),
        }
        Ok(())
    }

    /// Only an answer without an error places a partition: a failed look-up is not "no offset".
    fn place(
        &mut self,
        mut asked: BTreeMap<TopicPartition, u64>,
        answers: Result<Vec<Answer>, ErrorCode>,
    ) {
        let mut faults: Vec<_> =
            answers.as_ref().err().map(|code| (None, *code)).into_iter().collect();
        let core = &mut self.core;
        for (name, answer) in answers.unwrap_or_default() {
            match answer {
                Ok(committed) => {
                    let serial = asked.remove(&name);
                    let holding =
                        core.holdings.get_mut(&name).filter(|it| Some(it.serial) == serial);
                    let Some(holding) = holding else { continue };
                    holding.stored = committed.map(|committed| (committed, core.clock.now()));
                    (holding.stage, core.application.has_placed) = (Stage::Placed, true);
                }
                Err(code) => faults.push((Some(name), code)),
            }
        }
        if asked.is_empty() {
            return core.lookup_gate.open();
        }
        let failures = core.lookup_gate.failures();
        faults.retain(|(_, code)| !self.may_pass(*code, failures));
        let core = &mut self.core;
        match faults.first() {
            Some((name, code)) => {
                core.lookup_gate.back_off_by(AFTER_REFUSAL, &mut core.clock);
                core.report(core.lookup_error(name.as_ref(), *code));
            }
            None => core.lookup_gate.back_off(&mut core.clock),
        }
    }

    fn read_out(&mut self, serial: u64, answers: Result<Vec<Answer>, ErrorCode>) {
        let entry = |(name, answer): Answer| match answer {
            Ok(committed) => Some(Ok((name, committed?))),
            Err(code) => Some(Err((Some(name), code))),
        };
        let answers = answers.map_err(|code| (None, code));
        match answers.and_then(|answers| answers.into_iter().filter_map(entry).collect()) {
            Ok(offsets) => self.core.finish_read_errand(serial, Ok(offsets)),
            Err((_, code)) if self.may_pass(code, self.core.errands.gate.failures()) => {
                self.core.retry_errand(serial, code);
            }
            Err((name, code)) => {
                let error = self.core.lookup_error(name.as_ref(), code);
                self.core.finish_read_errand(serial, Err(error));
            }
        }
    }
}

impl Core {
    fn lookup_error(&self, partition: Option<&TopicPartition>, code: ErrorCode) -> Error {
        let group = &self.settings.group_id;
        let message = format_args!("cannot read the offsets of group {group}: {}", Explained(code));
        let error = Error::new(ErrorKind::Refused(code), message);
        partition.into_iter().fold(error, Error::about)
    }
}
