//! Waiting for a record's outcome. The records of a batch share one pooled slot.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use klamm_protocol::{Offset, PartitionId};

use crate::Error;

/// The outcome of a record that was sent, as a future.
///
/// Dropping it cancels nothing: the record is still delivered, and a failure still shows in the next
/// [`flush`](crate::Producer::flush). Keeping it pins none of the producer's memory budget.
#[derive(Debug)]
pub struct Delivery {
    slot: Arc<Slot>,
    /// The record's place in its batch.
    index: u32,
    /// Where its waker was last seen in the slot.
    seat: u32,
}

/// Where a record was stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Receipt {
    partition: PartitionId,
    stored: Stored,
}

/// What a broker said of a run of records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stored {
    /// That of the first.
    pub(crate) offset: Option<Offset>,
    pub(crate) append_time: Option<i64>,
}

impl Receipt {
    /// Its partition.
    pub fn partition(&self) -> PartitionId {
        self.partition
    }

    /// Its offset. There is none with [`Acks::None`](crate::Acks::None), nor when a retry found the
    /// record stored already and the broker no longer knew where.
    pub fn offset(&self) -> Option<Offset> {
        self.stored.offset
    }

    /// The timestamp that the broker gave it on a `LogAppendTime` topic, in milliseconds. There is
    /// none after a retry that may have been a repeat.
    pub fn append_time(&self) -> Option<i64> {
        self.stored.append_time
    }
}

impl Delivery {
    #[inline]
    pub(crate) fn new(slot: &Arc<Slot>, index: u32) -> Self {
        Self { slot: Arc::clone(slot), index, seat: 0 }
    }

    /// The outcome, if there is one yet.
    pub fn try_result(&self) -> Option<Result<Receipt, Error>> {
        self.find(&self.slot.lock())
    }

    fn find(&self, state: &State) -> Option<Result<Receipt, Error>> {
        let at = state.runs.partition_point(|run| run.end <= self.index);
        let start = at.checked_sub(1).map_or(0, |before| state.runs[before].end);
        Some(state.runs.get(at)?.outcome.clone().map(|stored| {
            let offset = stored.offset.and_then(|it| it.0.checked_add((self.index - start).into()));
            let stored = Stored { offset: offset.map(Offset), ..stored };
            Receipt { partition: self.slot.partition, stored }
        }))
    }
}

impl Future for Delivery {
    type Output = Result<Receipt, Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        let mut state = this.slot.lock();
        if let Some(outcome) = this.find(&state) {
            return Poll::Ready(outcome);
        }
        // A seat is never reassigned, so the records that one task waits for can share it.
        let is_ours = |waker: Option<&Waker>| waker.is_some_and(|it| it.will_wake(cx.waker()));
        if !is_ours(state.wakers.get(this.seat as usize)) {
            if !is_ours(state.wakers.last()) {
                state.wakers.push(cx.waker().clone());
            }
            this.seat = state.wakers.len() as u32 - 1;
        }
        Poll::Pending
    }
}

#[derive(Debug)]
pub(crate) struct Slot {
    partition: PartitionId,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// One, unless the batch had to be split.
    runs: Vec<Run>,
    wakers: Vec<Waker>,
}

#[derive(Debug)]
struct Run {
    end: u32,
    outcome: Result<Stored, Error>,
}

impl Slot {
    /// Gives this outcome to the records before `end` that have none, and hands over whom to wake.
    pub(crate) fn settle(&self, end: u32, outcome: Result<Stored, Error>, wakes: &mut Vec<Waker>) {
        let mut state = self.lock();
        state.runs.push(Run { end, outcome });
        wakes.append(&mut state.wakers);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Settled slots, oldest first. Each can be used again once its last [`Delivery`] is gone.
#[derive(Debug)]
pub(crate) struct Slots {
    spent: VecDeque<Arc<Slot>>,
    limit: usize,
}

impl Slots {
    pub(crate) fn new(limit: usize) -> Self {
        Self { spent: VecDeque::new(), limit }
    }

    pub(crate) fn take(&mut self, partition: PartitionId) -> Arc<Slot> {
        // Two looks, so that one delivery that is kept for long does not block the rest.
        for _ in 0..2 {
            let Some(mut slot) = self.spent.pop_front() else { break };
            if let Some(free) = Arc::get_mut(&mut slot) {
                free.partition = partition;
                free.lock().runs.clear();
                return slot;
            }
            self.spent.push_back(slot);
        }
        let state = State { runs: Vec::with_capacity(1), wakers: Vec::with_capacity(1) };
        Arc::new(Slot { partition, state: Mutex::new(state) })
    }

    pub(crate) fn give_back(&mut self, slot: Arc<Slot>) {
        if self.spent.len() >= self.limit {
            self.spent.pop_front();
        }
        self.spent.push_back(slot);
    }
}
