//! A proxy for one broker, which counts the records and bytes that pass through it for each topic.
//! The proxy itself needs only `klamm-protocol` and `klamm-records`.
//! `cargo run -p klamm --example proxy [IP:PORT]`

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::find_coordinator::FindCoordinatorRequest;
use klamm_protocol::metadata::MetadataRequest;
use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::{
    ApiKey, ApiVersion, RequestHeader, ResponseHeader, Uuid, decode_request, decode_response,
    encode_response,
};
use klamm_records::{Batches, Inflater, RawBatch};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Kafka's own limit on a request. Without one, four stray bytes could claim 4 GiB.
const MAX_FRAME: usize = 100 << 20;

fn main() -> Result<()> {
    let embedded = klamm_testkit::Cluster::start()?;
    let (broker, seconds) = match std::env::args().nth(1) {
        Some(broker) => (broker.parse()?, u64::MAX),
        None => (embedded.address(1), 60),
    };
    let proxy = Proxy::start(broker)?;
    println!("try: echo paid | kcat -P -b {} -t orders", proxy.address);
    for _ in 0..seconds {
        thread::sleep(Duration::from_secs(1));
        for ((topic, api), Count { records, bytes }) in proxy.take_counts() {
            println!("{topic}: {api}: {records} records, {bytes} bytes");
        }
    }
    Ok(())
}

struct Proxy {
    address: SocketAddr,
    broker: SocketAddr,
    /// From v13, Produce and Fetch give only a topic's id. Metadata replies have the names.
    names: Mutex<HashMap<Uuid, String>>,
    counts: Mutex<BTreeMap<(String, ApiKey), Count>>,
}

/// Whole batches as they travel: compressed, and with any records before a fetch's offset.
#[derive(Debug, Default, PartialEq)]
struct Count {
    records: usize,
    bytes: usize,
}

/// A reply does not say which API or version it is in, so that is kept from its request.
struct Asked {
    correlation_id: i32,
    api: ApiKey,
    version: ApiVersion,
}

impl Proxy {
    fn start(broker: SocketAddr) -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let (names, counts) = Default::default();
        let proxy = Arc::new(Self { address: listener.local_addr()?, broker, names, counts });
        let shared = Arc::clone(&proxy);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let proxy = Arc::clone(&shared);
                thread::spawn(move || report(proxy.serve(&client)));
            }
        });
        Ok(proxy)
    }

    fn take_counts(&self) -> BTreeMap<(String, ApiKey), Count> {
        std::mem::take(&mut self.counts.lock().unwrap())
    }

    /// A thread for each direction, because a client may send on before it has a reply.
    fn serve(&self, client: &TcpStream) -> Result<()> {
        let broker = &TcpStream::connect(self.broker)?;
        client.set_nodelay(true)?;
        broker.set_nodelay(true)?;
        let (ask, asked) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(|| {
                report(self.pass_requests(client, broker, ask));
                _ = broker.shutdown(Shutdown::Write);
            });
            let outcome = self.pass_replies(broker, client, asked);
            _ = client.shutdown(Shutdown::Both);
            outcome
        })
    }

    fn pass_requests(
        &self,
        client: &TcpStream,
        mut broker: &TcpStream,
        ask: mpsc::Sender<Asked>,
    ) -> Result<()> {
        let (mut frame, mut inflater) = (Vec::new(), Inflater::default());
        while read_frame(client, &mut frame)? {
            let header = RequestHeader::peek(&frame[4..]).ok_or("a request without a header")?;
            let RequestHeader { api_key: api, api_version: version, correlation_id, .. } = header;
            let mut has_reply = true;
            if api == ApiKey::PRODUCE {
                let (_, request) = decode_request::<ProduceRequest>(&frame[4..])?;
                has_reply = request.acks != 0;
                for topic in request.topic_data {
                    for set in topic.partition_data.iter().filter_map(|data| data.records) {
                        self.count(api, topic.name, topic.topic_id, set, &mut inflater);
                    }
                }
            }
            if has_reply {
                ask.send(Asked { correlation_id, api, version })?;
            }
            broker.write_all(&frame)?;
        }
        Ok(())
    }

    fn pass_replies(
        &self,
        broker: &TcpStream,
        mut client: &TcpStream,
        asked: mpsc::Receiver<Asked>,
    ) -> Result<()> {
        let (mut frame, mut inflater) = (Vec::new(), Inflater::default());
        while read_frame(broker, &mut frame)? {
            let Asked { correlation_id, api, version } = asked.try_recv()?;
            let body = &frame[4..];
            if ResponseHeader::peek(body).is_none_or(|it| it.correlation_id != correlation_id) {
                return Err("a reply out of turn".into());
            }
            // Encoding drops unknown tagged fields, so whatever needs no change goes on as it came.
            match api {
                ApiKey::METADATA => frame = self.rewrite_metadata(body, version)?,
                ApiKey::FIND_COORDINATOR => frame = self.rewrite_coordinators(body, version)?,
                ApiKey::FETCH => {
                    for topic in decode_response::<FetchRequest>(body, version)?.1.responses {
                        for set in topic.partitions.iter().filter_map(|data| data.records) {
                            self.count(api, topic.topic, topic.topic_id, set, &mut inflater);
                        }
                    }
                }
                _ => {}
            }
            client.write_all(&frame)?;
        }
        Ok(())
    }

    fn rewrite_metadata(&self, body: &[u8], version: ApiVersion) -> Result<Vec<u8>> {
        let (header, mut reply) = decode_response::<MetadataRequest>(body, version)?;
        for broker in &mut reply.brokers {
            (broker.host, broker.port) = self.host_and_port();
        }
        let named = reply.topics.iter().filter_map(|it| it.topic_id.known().zip(it.name.clone()));
        self.names.lock().unwrap().extend(named);

        let mut frame = Vec::new();
        encode_response::<MetadataRequest>(&mut frame, version, header.correlation_id, &reply)?;
        Ok(frame)
    }

    fn rewrite_coordinators(&self, body: &[u8], version: ApiVersion) -> Result<Vec<u8>> {
        let (header, mut reply) = decode_response::<FindCoordinatorRequest>(body, version)?;
        // Up to v3 there is one answer, and from v4 a list. The version picks which is written.
        (reply.host, reply.port) = self.host_and_port();
        for coordinator in &mut reply.coordinators {
            (coordinator.host, coordinator.port) = self.host_and_port();
        }

        let (mut frame, id) = (Vec::new(), header.correlation_id);
        encode_response::<FindCoordinatorRequest>(&mut frame, version, id, &reply)?;
        Ok(frame)
    }

    fn host_and_port(&self) -> (String, i32) {
        (self.address.ip().to_string(), self.address.port().into())
    }

    fn count(&self, api: ApiKey, name: &str, id: Uuid, set: &[u8], inflater: &mut Inflater) {
        let name = match id.known() {
            Some(id) => self.names.lock().unwrap().get(&id).cloned().unwrap_or(id.to_string()),
            None => name.to_owned(),
        };
        // Damage ends the count, and is left for the other end to report.
        for batch in Batches::new(set).flatten().filter(|batch| !batch.is_control()) {
            let Some(records) = record_count(batch, inflater) else { return };
            let mut counts = self.counts.lock().unwrap();
            let count = counts.entry((name.clone(), api)).or_default();
            count.records += records;
            count.bytes += batch.as_bytes().len();
        }
    }
}

fn record_count(batch: RawBatch<'_>, inflater: &mut Inflater) -> Option<usize> {
    match batch.record_count() {
        Some(count) => count.try_into().ok(),
        // A compressed message set from before Kafka 0.11 does not say.
        None => Some(batch.verify().ok()?.records(inflater).ok()?.flatten().count()),
    }
}

/// Reads a frame with its four bytes of size. It returns `false` if the peer has hung up.
fn read_frame(mut from: &TcpStream, frame: &mut Vec<u8>) -> Result<bool> {
    let mut size = [0; 4];
    match from.read_exact(&mut size) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(false),
        read => read?,
    }
    let len = u32::from_be_bytes(size) as usize;
    if len > MAX_FRAME {
        return Err(format!("a frame of {len} bytes").into());
    }
    frame.resize(4 + len, 0);
    frame[..4].copy_from_slice(&size);
    from.read_exact(&mut frame[4..])?;
    Ok(true)
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        eprintln!("closing a connection: {error}");
    }
}

#[cfg(test)]
mod tests {
    use klamm::{Acks, Codec, Consumer, Producer, ProducerRecord, ResetPolicy, Stop};
    use klamm_testkit::{Cluster, Release};

    use super::*;

    fn start(release: Release) -> (Cluster, Arc<Proxy>) {
        let cluster = Cluster::builder().release(release).start().unwrap();
        cluster.create_topic("orders", 1);
        let proxy = Proxy::start(cluster.address(1)).unwrap();
        (cluster, proxy)
    }

    /// Sends ten records and reads them in a group. A client that strays goes uncounted.
    async fn round_trip(release: Release, acks: Acks) {
        let (cluster, proxy) = start(release);
        let address = proxy.address.to_string();
        let builder = Producer::builder(&address).acks(acks).compression(Codec::Gzip);
        let producer = builder.connect().await.unwrap();
        for _ in 0..10 {
            producer.send(ProducerRecord::to("orders").value("paid")).await.unwrap();
        }
        producer.close(Duration::from_secs(30)).await.unwrap();
        cluster.until_end_offset("orders", 0, 10).await;

        let builder = Consumer::builder(&address).group("audit").subscribe(["orders"]);
        let builder = builder.reset_policy(ResetPolicy::Earliest).stop_subscribed_at(Stop::End);
        let mut consumer = builder.connect().await.unwrap();
        while consumer.next().await.unwrap().is_some() {}

        let bytes = cluster.batches("orders", 0).iter().map(|batch| batch.len).sum();
        let expected = [ApiKey::PRODUCE, ApiKey::FETCH]
            .map(|api| (("orders".to_owned(), api), Count { records: 10, bytes }));
        assert_eq!(proxy.take_counts(), expected.into());
    }

    #[tokio::test]
    async fn it_counts_topics_that_go_by_id() {
        round_trip(Release::V4_3, Acks::All).await;
    }

    #[tokio::test]
    async fn it_counts_compressed_message_sets() {
        round_trip(Release::V0_10_2, Acks::All).await;
    }

    #[tokio::test]
    async fn it_counts_requests_that_get_no_reply() {
        round_trip(Release::V4_3, Acks::None).await;
    }

    #[test]
    fn it_names_itself_as_the_coordinator_in_both_forms() {
        let (_cluster, proxy) = start(Release::V4_3);
        let mut client = &TcpStream::connect(proxy.address).unwrap();
        let request = FindCoordinatorRequest::default().key("audit".into());
        let request = request.coordinator_keys(vec!["audit".into()]);
        let mut ask = |version| {
            let mut frame = Vec::new();
            klamm_protocol::encode_request(&mut frame, version, 7, None, &request).unwrap();
            client.write_all(&frame).unwrap();
            assert!(read_frame(client, &mut frame).unwrap());
            decode_response::<FindCoordinatorRequest>(&frame[4..], version).unwrap().1
        };
        assert_eq!(ask(3).port, i32::from(proxy.address.port()));
        assert_eq!(ask(4).coordinators[0].port, i32::from(proxy.address.port()));
    }

    #[test]
    fn it_hangs_up_on_what_is_not_kafka() {
        let (_cluster, proxy) = start(Release::V4_3);
        let mut client = TcpStream::connect(proxy.address).unwrap();
        client.write_all(b"GET ").unwrap();
        assert_eq!(client.read(&mut [0]).unwrap(), 0);
    }
}
