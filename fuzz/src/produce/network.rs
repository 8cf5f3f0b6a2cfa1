//! Connections, and the brokers at their far end.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::{
    ApiKey, ApiVersion, BrokerId, ErrorCode, Message, Request, decode_request, decode_response,
    encode_request,
};
use klamm_records::Batches;
use klamm_testkit::Cluster;

use super::world::World;
use crate::journal::{note, trace};

/// What a broker may answer whatever the records are, before it appends them.
const REFUSALS: [ErrorCode; 6] = [
    ErrorCode::NOT_ENOUGH_REPLICAS,
    ErrorCode::CORRUPT_MESSAGE,
    ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ErrorCode::KAFKA_STORAGE_ERROR,
    ErrorCode::TOPIC_AUTHORIZATION_FAILED,
    ErrorCode::UNKNOWN_SERVER_ERROR,
];
/// And afterwards.
const AFTERTHOUGHTS: [ErrorCode; 4] = [
    ErrorCode::REQUEST_TIMED_OUT,
    ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ErrorCode::UNKNOWN_SERVER_ERROR,
];

/// One connection. Each direction keeps its order, and the broker reads on after the client is gone.
pub(super) struct Wire {
    broker: BrokerId,
    requests: VecDeque<(Instant, Vec<u8>)>,
    /// `None` is the end of the connection.
    pub(super) replies: VecDeque<(Instant, Option<Vec<u8>>)>,
    /// Whether requests no longer get through.
    is_cut: bool,
    pub(super) is_abandoned: bool,
}

impl Wire {
    pub(super) fn to(broker: BrokerId) -> Self {
        let (requests, replies) = Default::default();
        Self { broker, requests, replies, is_cut: false, is_abandoned: false }
    }

    /// When the broker gets its next request.
    pub(super) fn due(&self) -> Option<Instant> {
        self.requests.front().map(|(at, _)| *at)
    }
}

impl World {
    pub(super) fn is_unlucky(&mut self) -> bool {
        self.fault_odds.is_some_and(|odds| self.dice.one_in(odds))
    }

    /// When something that is sent now arrives. It may take longer than the client waits.
    pub(super) fn arrival(&mut self) -> Instant {
        let is_slow = self.is_unlucky() && self.dice.one_in(3);
        self.journal.now
            + self.dice.millis(if is_slow { &[200, 2100, 5000] } else { &[0, 1, 3, 10] })
    }

    pub(super) fn transmit(&mut self, wire: usize, request: Vec<u8>) {
        let at = self.arrival();
        trace!(self.journal, "sent", "on wire {wire}: {}", describe(&request));
        if !self.wires[wire].is_cut {
            self.wires[wire].requests.push_back((at, request));
        }
        if self.is_unlucky() && self.dice.one_in(3) {
            note!(self.journal, "connection reset", "wire {wire}, ahead of its requests");
            self.wires[wire].replies.push_back((self.journal.now, None));
        }
    }

    /// The broker turns to the wire's next request.
    pub(super) fn serve(&mut self, wire: usize) {
        let (_, request) = self.wires[wire].requests.pop_front().unwrap();
        if self.wires[wire].is_abandoned {
            note!(self.journal, "zombie request", "on wire {wire}");
        }
        if self.is_unlucky() && self.dice.one_in(3) {
            return self.cut(wire);
        }
        self.script_an_answer();
        let reply = self.cluster.exchange(self.wires[wire].broker, &request, self.journal.now);
        self.cluster.clear_faults();
        trace!(self.journal, "served", "on wire {wire}: {}", describe_exchange(&request, &reply));
        if reply.is_none() || self.is_unlucky() && self.dice.one_in(3) {
            return self.cut(wire);
        }
        if reply.as_ref().is_some_and(|reply| !reply.is_empty()) {
            let at = self.arrival();
            self.wires[wire].replies.push_back((at, reply));
        }
    }

    /// Nothing more gets through, and the client may or may not be told.
    fn cut(&mut self, wire: usize) {
        let (at, is_silent) = (self.arrival(), self.is_unlucky() || self.dice.one_in(8));
        note!(
            self.journal,
            if is_silent { "black hole" } else { "connection reset" },
            "wire {wire}"
        );
        let wire = &mut self.wires[wire];
        wire.is_cut = true;
        wire.requests.clear();
        wire.replies.extend((!is_silent).then_some((at, None)));
    }

    fn script_an_answer(&mut self) {
        if !self.is_unlucky() {
            return;
        }
        let mut fault = self.cluster.on_next(ApiKey::PRODUCE);
        if self.dice.one_in(3) {
            let (topic, partition) = self.setup.pick_partition(&mut self.dice);
            fault = fault.partition(topic, partition);
        }
        match self.dice.below(7) {
            0..3 => {
                note!(self.journal, "error before append", "");
                fault.partition_error(self.dice.pick(&REFUSALS));
            }
            3..6 => {
                note!(self.journal, "error after append", "");
                fault.error_after_append(self.dice.pick(&AFTERTHOUGHTS));
            }
            _ => {
                note!(self.journal, "throttle", "");
                fault.throttle(Duration::from_millis(300));
            }
        }
    }
}

/// Asks the first broker, with no network between.
pub(super) fn call<R, T>(cluster: &Cluster, version: ApiVersion, request: &R, now: Instant) -> T
where
    R: for<'a> Request<Response<'a> = T> + for<'a> Message<'a>,
{
    let mut frame = Vec::new();
    encode_request(&mut frame, version, 0, None, request).unwrap();
    let reply = cluster.exchange(BrokerId(1), &frame, now).unwrap();
    decode_response::<R>(&reply[4..], version).unwrap().1
}

fn describe(request: &[u8]) -> String {
    let (_, request) = decode_request::<ProduceRequest<'_>>(&request[4..]).unwrap();
    let mut batches = Vec::new();
    for topic in request.topic_data {
        for data in topic.partition_data {
            let batch = Batches::new(data.records.unwrap()).last().unwrap().unwrap();
            let numbers = batch.producer().map(|it| (it.epoch, it.base_sequence));
            batches.push(format!(
                "{}-{} {numbers:?}+{}",
                topic.name,
                data.index,
                batch.next_offset()
            ));
        }
    }
    batches.join(", ")
}

fn describe_exchange(request: &[u8], reply: &Option<Vec<u8>>) -> String {
    let (header, _) = decode_request::<ProduceRequest<'_>>(&request[4..]).unwrap();
    let reply = reply.as_ref().and_then(|reply| reply.get(4..));
    let response =
        reply.map(|it| decode_response::<ProduceRequest<'_>>(it, header.api_version).unwrap().1);
    let answers = response.iter().flat_map(|it| it.responses).flat_map(|it| it.partition_responses);
    let answers = Vec::from_iter(answers.map(|it| (it.error_code, it.base_offset.0)));
    format!("{} gets {answers:?}", describe(request))
}
