//! A blocking client, just enough for these tests.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use klamm_protocol::fetch::{
    FetchPartition, FetchRequest, FetchResponse, FetchTopic, PartitionData,
};
use klamm_protocol::metadata::{MetadataRequest, MetadataResponse};
use klamm_protocol::{ApiVersion, Array, Message, Request, decode_response, encode_request};
use klamm_records::Batches;
use klamm_testkit::*;

pub(crate) const MIB: i32 = 1 << 20;
/// A wait that no test sits out: the socket's timeout fails it first.
pub(crate) const FOR_EVER_MS: i32 = 600_000;

pub(crate) struct Client {
    pub(crate) stream: TcpStream,
    sent: i32,
    received: i32,
}

impl Client {
    pub(crate) fn connect(cluster: &Cluster, broker: i32) -> Self {
        let stream = TcpStream::connect(cluster.address(broker)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        stream.set_nodelay(true).unwrap();
        Self { stream, sent: 0, received: 0 }
    }

    pub(crate) fn send<'a, R: Request + Message<'a>>(&mut self, version: ApiVersion, request: &R) {
        self.sent += 1;
        let mut frame = Vec::new();
        encode_request(&mut frame, version, self.sent, Some("test"), request).unwrap();
        self.stream.write_all(&frame).unwrap();
    }

    /// The frame is leaked, so that tests can keep responses that borrow from it.
    pub(crate) fn receive<R: Request>(&mut self, version: ApiVersion) -> R::Response<'static> {
        let size = u32::from_be_bytes(self.read());
        let frame = vec![0; size as usize].leak();
        self.stream.read_exact(frame).unwrap();
        let (header, response) = decode_response::<R>(frame, version).unwrap();
        self.received += 1;
        assert_eq!(header.correlation_id, self.received, "replies come in order");
        response
    }

    pub(crate) fn call<'a, R: Request + Message<'a>>(
        &mut self,
        version: ApiVersion,
        request: &R,
    ) -> R::Response<'static> {
        self.send(version, request);
        self.receive::<R>(version)
    }

    pub(crate) fn metadata(&mut self) -> MetadataResponse {
        self.call(12, &MetadataRequest::default().topics(None))
    }

    /// Fetches one partition of "t" by name.
    pub(crate) fn fetch(
        &mut self,
        version: ApiVersion,
        wanted: FetchPartition,
    ) -> PartitionData<'static> {
        only(self.call(version, &request(&[wanted])))
    }

    pub(crate) fn read<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.stream.read_exact(&mut bytes).unwrap();
        bytes
    }

    /// Whether the broker closes the connection with nothing more to say.
    pub(crate) fn is_closed(&mut self) -> bool {
        match self.stream.read(&mut [0]) {
            Ok(len) => len == 0,
            Err(error) => error.kind() == ErrorKind::ConnectionReset,
        }
    }

    pub(crate) fn has_nothing_to_read(&self) -> bool {
        self.stream.set_nonblocking(true).unwrap();
        let peeked = self.stream.peek(&mut [0]);
        self.stream.set_nonblocking(false).unwrap();
        peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}

/// Starts a cluster with the topic "t", and connects to broker 1.
pub(crate) fn start(builder: ClusterBuilder, partitions: usize) -> (Cluster, Client) {
    let cluster = builder.start().unwrap();
    cluster.create_topic("t", partitions);
    let client = Client::connect(&cluster, 1);
    (cluster, client)
}

pub(crate) fn at(partition: i32, offset: i64) -> FetchPartition {
    FetchPartition::default()
        .partition(PartitionId(partition))
        .fetch_offset(Offset(offset))
        .partition_max_bytes(MIB)
}

/// A fetch from "t" by name, which does not wait.
pub(crate) fn request(partitions: &[FetchPartition]) -> FetchRequest<'static> {
    request_by_id(Uuid::NONE, partitions)
}

pub(crate) fn request_by_id(id: Uuid, partitions: &[FetchPartition]) -> FetchRequest<'static> {
    let topic = FetchTopic::default().topic("t").topic_id(id).partitions(array(partitions));
    FetchRequest::default().min_bytes(1).topics(array(&[topic]))
}

pub(crate) fn array<T: Clone>(elements: &[T]) -> Array<'static, T> {
    Array::from(&*elements.to_vec().leak())
}

pub(crate) fn results(response: FetchResponse<'static>) -> Vec<PartitionData<'static>> {
    response.responses.iter().flat_map(|topic| topic.partitions).collect()
}

#[track_caller]
pub(crate) fn only(response: FetchResponse<'static>) -> PartitionData<'static> {
    let [data] = results(response)[..] else { panic!("not one partition: {response:?}") };
    data
}

/// The last offset of each whole entry.
#[track_caller]
pub(crate) fn last_offsets(data: PartitionData<'_>) -> Vec<i64> {
    assert_eq!(data.error_code, ErrorCode::NONE);
    Batches::new(data.records.unwrap()).map(|batch| batch.unwrap().last_offset().0).collect()
}
