//! The faults that wait for their requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use klamm_protocol::{ApiKey, BrokerId, ErrorCode, PartitionId};

#[derive(Default)]
pub(crate) struct Script(Vec<(Trigger, Effect)>);

/// Which requests a fault is for.
#[derive(Debug)]
pub(crate) struct Trigger {
    pub(crate) api: ApiKey,
    pub(crate) broker: Option<BrokerId>,
    pub(crate) partition: Option<(String, PartitionId)>,
    pub(crate) times: u64,
}

/// What happens to one request.
#[derive(Clone)]
pub(crate) enum Effect {
    Error(ErrorCode),
    /// For one partition, or for all.
    PartitionError(ErrorCode, Option<(String, PartitionId)>),
    /// The same, but the records of a Produce are appended first.
    ErrorAfterAppend(ErrorCode, Option<(String, PartitionId)>),
    Throttle(Duration),
    Deliver(Delivery),
}

/// What the connection does with a reply.
#[derive(Clone)]
pub(crate) enum Delivery {
    Send,
    Close,
    Never,
    Cut(usize),
    Edit(Arc<Edit>),
    Hold(Arc<Gate>),
    Delay(Duration),
    SendThenMute(Duration),
}

type Edit = dyn Fn(&mut Vec<u8>) + Send + Sync;

impl Script {
    pub(crate) fn push(&mut self, trigger: Trigger, effect: Effect) {
        if trigger.times > 0 {
            self.0.push((trigger, effect));
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Uses up one turn of the oldest fault that matches. `concerns` says whether the request has
    /// to do with a partition.
    pub(super) fn take(
        &mut self,
        api: ApiKey,
        broker: BrokerId,
        concerns: impl Fn(&str, PartitionId) -> bool,
    ) -> Effect {
        let found = self.0.iter().position(|(trigger, _)| {
            trigger.api == api
                && trigger.broker.is_none_or(|only| only == broker)
                && trigger.partition.as_ref().is_none_or(|(topic, id)| concerns(topic, *id))
        });
        let Some(index) = found else { return Effect::Deliver(Delivery::Send) };
        let (trigger, effect) = &mut self.0[index];
        trigger.times -= 1;
        if trigger.times == 0 { self.0.remove(index).1 } else { effect.clone() }
    }
}

impl Effect {
    /// The code for the whole request.
    pub(super) fn error(&self) -> Option<ErrorCode> {
        match self {
            Self::Error(code) => Some(*code),
            _ => None,
        }
    }

    /// Fails if the partition, or the whole request, is to fail.
    pub(super) fn check(&self, topic: &str, partition: PartitionId) -> Result<(), ErrorCode> {
        match self {
            Self::Error(code) => Err(*code),
            Self::PartitionError(code, only) if covers(only, topic, partition) => Err(*code),
            _ => Ok(()),
        }
    }

    /// Fails if the partition is to fail now that it has its records.
    pub(super) fn check_after_append(
        &self,
        topic: &str,
        partition: PartitionId,
    ) -> Result<(), ErrorCode> {
        match self {
            Self::ErrorAfterAppend(code, only) if covers(only, topic, partition) => Err(*code),
            _ => Ok(()),
        }
    }

    pub(super) fn throttle_time_ms(&self) -> i32 {
        match self {
            Self::Throttle(time) => time.as_millis().try_into().unwrap_or(i32::MAX),
            _ => 0,
        }
    }

    pub(super) fn delivery(&self, client_throttles: bool) -> Delivery {
        match self {
            Self::Error(_) | Self::PartitionError(..) | Self::ErrorAfterAppend(..) => {
                Delivery::Send
            }
            Self::Throttle(time) if client_throttles => Delivery::SendThenMute(*time),
            Self::Throttle(time) => Delivery::Delay(*time),
            Self::Deliver(delivery) => delivery.clone(),
        }
    }
}

fn covers(only: &Option<(String, PartitionId)>, topic: &str, partition: PartitionId) -> bool {
    only.as_ref().is_none_or(|(name, id)| name == topic && *id == partition)
}

/// Where held replies wait.
#[derive(Debug, Default)]
pub(crate) struct Gate {
    reached: AtomicBool,
    open: AtomicBool,
}

impl Gate {
    pub(crate) fn reach(&self) {
        self.reached.store(true, Ordering::SeqCst);
    }

    pub(crate) fn was_reached(&self) -> bool {
        self.reached.load(Ordering::SeqCst)
    }

    pub(crate) fn open(&self) {
        self.open.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open.load(Ordering::SeqCst)
    }
}
