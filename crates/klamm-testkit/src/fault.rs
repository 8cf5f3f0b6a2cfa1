//! Scripting what goes wrong.

use std::sync::Arc;
use std::time::Duration;

use klamm_protocol::{ApiKey, BrokerId, ErrorCode, PartitionId};

use crate::Until;
use crate::broker::{Delivery, Effect, Gate, Trigger};
use crate::net::Shared;

/// Picks requests, and then says what happens to them. See
/// [`Cluster::on_next`](crate::Cluster::on_next).
#[derive(Debug)]
#[must_use = "nothing is scripted until a fault is chosen"]
pub struct FaultBuilder<'a> {
    shared: &'a Arc<Shared>,
    trigger: Trigger,
}

impl<'a> FaultBuilder<'a> {
    pub(crate) fn new(shared: &'a Arc<Shared>, api: ApiKey) -> Self {
        Self { shared, trigger: Trigger { api, broker: None, partition: None, times: 1 } }
    }

    /// Takes this many requests instead of one.
    pub fn times(mut self, times: u64) -> Self {
        self.trigger.times = times;
        self
    }

    /// Takes every request, until [`Cluster::clear_faults`](crate::Cluster::clear_faults).
    pub fn always(self) -> Self {
        self.times(u64::MAX)
    }

    /// Takes only requests to this broker.
    pub fn broker(mut self, broker: impl Into<BrokerId>) -> Self {
        self.trigger.broker = Some(broker.into());
        self
    }

    /// Takes only requests that concern this partition, if only through their fetch session.
    pub fn partition(mut self, topic: &str, partition: impl Into<PartitionId>) -> Self {
        self.trigger.partition = Some((topic.to_owned(), partition.into()));
        self
    }

    /// Fails the whole request. If the response has no top-level code in its version, each
    /// partition has the code instead, or in Metadata each topic.
    ///
    /// A request about groups changes nothing, and the code goes where Kafka puts it: with each
    /// group or key of a list, with each member of a LeaveGroup if it is about members, and with
    /// each partition of an OffsetFetch if it is about partitions.
    pub fn error(self, code: ErrorCode) {
        self.script(Effect::Error(code));
    }

    /// Fails the chosen [`partition`](Self::partition), or all if none was chosen.
    pub fn partition_error(self, code: ErrorCode) {
        let partition = self.trigger.partition.clone();
        self.script(Effect::PartitionError(code, partition));
    }

    /// Appends the records of a Produce, and then reports `code` for the chosen
    /// [`partition`](Self::partition), or for all if none was chosen. A leader does that when its
    /// replicas are slow, or when it is deposed while it waits for them.
    ///
    /// # Panics
    /// If the API is not Produce.
    #[track_caller]
    pub fn error_after_append(self, code: ErrorCode) {
        assert_eq!(self.trigger.api, ApiKey::PRODUCE, "only a Produce appends");
        let partition = self.trigger.partition.clone();
        self.script(Effect::ErrorAfterAppend(code, partition));
    }

    /// Throttles as for a quota. In a version that throttles on the client (KIP-219), the broker
    /// answers at once, a Fetch with nothing, and then ignores the connection for `time`. In an
    /// older version it delays the reply.
    pub fn throttle(self, time: Duration) {
        self.script(Effect::Throttle(time));
    }

    /// Closes the connection without acting on the request.
    pub fn close(self) {
        self.script(Effect::Deliver(Delivery::Close));
    }

    /// Ignores the request and all that follow it, but keeps the connection open.
    pub fn never_answer(self) {
        self.script(Effect::Deliver(Delivery::Never));
    }

    /// Sends only the first `len` bytes of the reply, counting its size prefix, and closes the
    /// connection. At least the last byte is always missing. The request itself takes effect.
    pub fn cut_reply(self, len: usize) {
        self.script(Effect::Deliver(Delivery::Cut(len)));
    }

    /// Sends these bytes, with no size prefix added, in place of the reply. The connection stays
    /// open.
    pub fn raw_reply(self, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.edit_reply(move |reply| reply.clone_from(&bytes));
    }

    /// Lets `edit` change the reply, which starts with its size and correlation id.
    ///
    /// It runs on the cluster's thread, so it must not wait for the cluster.
    pub fn edit_reply(self, edit: impl Fn(&mut Vec<u8>) + Send + Sync + 'static) {
        self.script(Effect::Deliver(Delivery::Edit(Arc::new(edit))));
    }

    /// Builds the reply as usual, but keeps it back until the [`Hold`] is released. By then it may
    /// be out of date.
    ///
    /// The request itself takes effect. The reply to a JoinGroup or SyncGroup is built, and counts
    /// as held, only once the group has got that far.
    pub fn hold(self) -> Hold {
        let hold = Hold { shared: Arc::clone(self.shared), gate: Arc::default() };
        self.script(Effect::Deliver(Delivery::Hold(Arc::clone(&hold.gate))));
        hold
    }

    fn script(self, effect: Effect) {
        self.shared.lock().script.push(self.trigger, effect);
    }
}

/// Keeps replies back. Dropping it releases them.
#[derive(Debug)]
#[must_use = "dropping it releases the reply"]
pub struct Hold {
    shared: Arc<Shared>,
    gate: Arc<Gate>,
}

impl Hold {
    /// The condition that a reply has been built and held.
    pub fn until_held(&self) -> Until {
        let gate = Arc::clone(&self.gate);
        Until::new(&self.shared, "a reply to be held", move |_| gate.was_reached())
    }

    /// Sends what is held, and holds no more.
    pub fn release(self) {}
}

impl Drop for Hold {
    fn drop(&mut self) {
        let _wakes_the_connections = self.shared.lock_to_change();
        self.gate.open();
    }
}
