//! Proxies in front of the brokers that lose some replies to Produce.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::{ApiKey, ApiVersion, ErrorCode, RequestHeader, decode_response};

/// Of the replies to Produce, one in this many is lost, and its connection with it.
const LOSE_EVERY: usize = 23;

/// Its threads end with the test process.
pub(super) struct Proxies {
    /// For each broker's port, the port of its proxy.
    ports: BTreeMap<u16, u16>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    replies: usize,
    /// The partition and first offset of each batch that was appended, and whose reply was lost.
    lost: BTreeSet<(i32, i64)>,
    repeats: usize,
}

impl Proxies {
    pub(super) fn start(brokers: [SocketAddr; 3]) -> Arc<Self> {
        let listeners =
            brokers.map(|broker| (broker, TcpListener::bind((broker.ip(), 0)).unwrap()));
        let ports = listeners.iter().map(|(to, at)| (to.port(), at.local_addr().unwrap().port()));
        let proxies = Arc::new(Self { ports: ports.collect(), seen: Mutex::default() });
        for (broker, listener) in listeners {
            let proxies = proxies.clone();
            thread::spawn(move || {
                for client in listener.incoming().flatten() {
                    let proxies = proxies.clone();
                    thread::spawn(move || proxies.relay(&client, broker));
                }
            });
        }
        proxies
    }

    pub(super) fn bootstrap(&self) -> String {
        self.ports.values().map(|port| format!("127.0.0.1:{port}")).collect::<Vec<_>>().join(",")
    }

    /// How often a broker has answered with the offset that it gave in a lost reply. It does so only
    /// for a batch that it has appended and is sent again.
    pub(super) fn repeats(&self) -> usize {
        self.seen.lock().unwrap().repeats
    }

    fn relay(&self, client: &TcpStream, broker: SocketAddr) -> io::Result<()> {
        let (broker, (asked, requests)) = (&TcpStream::connect(broker)?, channel());
        let hang_up = || [client, broker].map(|socket| socket.shutdown(Shutdown::Both));
        thread::scope(|scope| {
            scope.spawn(move || {
                while let Ok(frame) = read_frame(client) {
                    let header = RequestHeader::peek(&frame[4..]).unwrap();
                    _ = asked.send((header.api_key, header.api_version));
                    _ = (&*broker).write_all(&frame);
                }
                hang_up()
            });
            _ = self.pass_replies(broker, client, requests);
            _ = hang_up();
        });
        Ok(())
    }

    fn pass_replies(
        &self,
        broker: &TcpStream,
        mut client: &TcpStream,
        requests: Receiver<(ApiKey, ApiVersion)>,
    ) -> io::Result<()> {
        loop {
            let mut frame = read_frame(broker)?;
            let (api, version) = requests.recv().unwrap();
            if api == ApiKey::PRODUCE && self.loses(&frame[4..], version) {
                return Ok(());
            }
            self.readdress(&mut frame);
            client.write_all(&frame)?;
        }
    }

    fn loses(&self, reply: &[u8], version: ApiVersion) -> bool {
        let (_, reply) = decode_response::<ProduceRequest>(reply, version).unwrap();
        let mut seen = self.seen.lock().unwrap();
        seen.replies += 1;
        let is_lost = seen.replies.is_multiple_of(LOSE_EVERY);
        let results = reply.responses.iter().flat_map(|topic| topic.partition_responses.iter());
        for result in results.filter(|result| result.error_code == ErrorCode::NONE) {
            let batch = (result.index.0, result.base_offset.0);
            seen.repeats += usize::from(seen.lost.remove(&batch));
            seen.lost.extend(is_lost.then_some(batch));
        }
        is_lost
    }

    /// Wherever a reply names a broker, its port follows its host.
    fn readdress(&self, frame: &mut [u8]) {
        const BEFORE: &[u8] = b"127.0.0.1\0\0";
        for at in BEFORE.len()..frame.len() - 1 {
            if frame[..at].ends_with(BEFORE) {
                let port = self.ports[&u16::from_be_bytes([frame[at], frame[at + 1]])];
                frame[at..at + 2].copy_from_slice(&port.to_be_bytes());
            }
        }
    }
}

/// With its length in front.
fn read_frame(mut socket: &TcpStream) -> io::Result<Vec<u8>> {
    let mut len = [0; 4];
    socket.read_exact(&mut len)?;
    let mut frame = len.to_vec();
    frame.resize(4 + u32::from_be_bytes(len) as usize, 0);
    socket.read_exact(&mut frame[4..])?;
    Ok(frame)
}
