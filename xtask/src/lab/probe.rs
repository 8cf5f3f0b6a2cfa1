//! Just enough of Kafka's protocol to see whether partitions are served, and how far.
//!
//! It shares no code with klamm, so a bug in the client cannot pass for a broken lab. Version 1 of
//! these requests is spoken by every broker from 0.10.2 to 4.3, but for those that create and delete topics.

use std::io::{BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Version;

const LIST_OFFSETS: i16 = 2;
const METADATA: i16 = 3;
const CREATE_TOPICS: i16 = 19;
const DELETE_TOPICS: i16 = 20;

const UNKNOWN_TOPIC: i16 = 3;
const TOPIC_EXISTS: i16 = 36;

#[derive(Debug)]
pub(super) struct Partition {
    pub(super) topic: String,
    pub(super) index: i32,
    pub(super) leader: Option<i32>,
    pub(super) replicas: Vec<i32>,
    pub(super) in_sync: Vec<i32>,
}

/// Every partition that `broker` knows of.
pub(super) fn partitions(broker: SocketAddr) -> Result<Vec<Partition>> {
    metadata(broker, &(-1_i32).to_be_bytes())
}

/// The partitions of `topics` so far. Asking creates the topics that are missing.
pub(super) fn request_topics(broker: SocketAddr, topics: &[String]) -> Result<Vec<Partition>> {
    let mut request = i32::try_from(topics.len())?.to_be_bytes().to_vec();
    for topic in topics {
        request.extend(string(topic)?);
    }
    metadata(broker, &request)
}

/// Whether `broker` answers for all its partitions, and those include the `expected` ones, given as
/// `topic-index`.
///
/// Metadata alone would not do: it names a leader before that leader serves, and 0.10.2 answers
/// with no partitions at all until its controller has spoken.
pub(super) fn leads_all(broker: SocketAddr, expected: &[String]) -> Result<bool> {
    let partitions = partitions(broker)?;
    let names: Vec<_> = partitions.iter().map(|it| format!("{}-{}", it.topic, it.index)).collect();
    for partition in &partitions {
        if partition.leader.is_none() || end_offset(broker, partition)?.is_none() {
            return Ok(false);
        }
    }
    Ok(expected.iter().all(|name| names.contains(name)))
}

/// Whether `broker` knows of any broker. 0.10.2 does not, just after its start.
pub(super) fn knows_brokers(broker: SocketAddr) -> Result<bool> {
    let no_topics = 0_i32.to_be_bytes();
    Ok(call(broker, METADATA, &no_topics)?.int32()? > 0)
}

fn metadata(broker: SocketAddr, request: &[u8]) -> Result<Vec<Partition>> {
    let mut reply = call(broker, METADATA, request)?;
    for _ in 0..reply.int32()? {
        let (_id, _host) = (reply.int32()?, reply.string()?);
        let (_port, _rack) = (reply.int32()?, reply.string()?);
    }
    let _controller = reply.int32()?;

    let mut partitions = Vec::new();
    for _ in 0..reply.int32()? {
        let (_error, topic, _internal) = (reply.int16()?, reply.string()?, reply.array::<1>()?);
        for _ in 0..reply.int32()? {
            let _error = reply.int16()?;
            partitions.push(Partition {
                topic: topic.clone(),
                index: reply.int32()?,
                leader: Some(reply.int32()?).filter(|&id| id >= 0),
                replicas: reply.ids()?,
                in_sync: reply.ids()?,
            });
        }
    }
    Ok(partitions)
}

/// `None` while `broker` does not serve the partition.
pub(super) fn end_offset(broker: SocketAddr, partition: &Partition) -> Result<Option<u64>> {
    let (consumer, one) = ((-1_i32).to_be_bytes(), 1_i32.to_be_bytes());
    let (index, latest) = (partition.index.to_be_bytes(), (-1_i64).to_be_bytes());
    let request = [&consumer[..], &one, &string(&partition.topic)?, &one, &index, &latest].concat();

    let mut reply = call(broker, LIST_OFFSETS, &request)?;
    let (_topics, _name) = (reply.int32()?, reply.string()?);
    let (_partitions, _index, error) = (reply.int32()?, reply.int32()?, reply.int16()?);
    let (_timestamp, offset) = (reply.array::<8>()?, u64::from_be_bytes(reply.array()?));
    Ok((error == 0).then_some(offset))
}

/// Returns false while a topic has that name, which a deleted one keeps for a moment.
pub(super) fn create_topic(
    broker: SocketAddr,
    kafka: Version,
    topic: &str,
    partitions: u32,
) -> Result<bool> {
    let [one, none, partitions, timeout_ms] = [1, 0, partitions, 50_000].map(u32::to_be_bytes);
    let (replicas, validate_only) = (1_i16.to_be_bytes(), [0]);
    let entry = [&string(topic)?[..], &partitions, &replicas, &none, &none].concat();
    let request = [&one[..], &entry, &timeout_ms, &validate_only].concat();
    let error = change_topic(broker, kafka, (CREATE_TOPICS, 2), &request)?;
    ensure!(
        [0, TOPIC_EXISTS].contains(&error),
        "the broker answered error {error} to creating {topic}"
    );
    Ok(error == 0)
}

/// Returns whether there was such a topic.
pub(super) fn delete_topic(broker: SocketAddr, kafka: Version, topic: &str) -> Result<bool> {
    let (one, timeout_ms) = (1_i32.to_be_bytes(), 30_000_i32.to_be_bytes());
    let request = [&one[..], &string(topic)?, &timeout_ms].concat();
    let error = change_topic(broker, kafka, (DELETE_TOPICS, 1), &request)?;
    ensure!(
        [0, UNKNOWN_TOPIC].contains(&error),
        "the broker answered error {error} to deleting {topic}"
    );
    Ok(error == 0)
}

/// Returns the topic's error code. 0.10.2 speaks the version before, which lacks only the throttle time.
fn change_topic(
    broker: SocketAddr,
    kafka: Version,
    (api_key, version): (i16, i16),
    request: &[u8],
) -> Result<i16> {
    let mut reply = call_at(broker, api_key, version - i16::from(kafka.is_legacy()), request)?;
    if !kafka.is_legacy() {
        let _throttle = reply.int32()?;
    }
    let (_topics, _name) = (reply.int32()?, reply.string()?);
    reply.int16()
}

fn call(broker: SocketAddr, api_key: i16, body: &[u8]) -> Result<Reply> {
    call_at(broker, api_key, 1, body)
}

fn call_at(broker: SocketAddr, api_key: i16, version: i16, body: &[u8]) -> Result<Reply> {
    let (version, correlation_id) = (version.to_be_bytes(), [0; 4]);
    let frame = [&api_key.to_be_bytes()[..], &version, &correlation_id, &string("lab")?, body];
    let frame = frame.concat();

    let mut socket =
        TcpStream::connect(broker).with_context(|| format!("cannot reach {broker}"))?;
    socket.set_read_timeout(Some(Duration::from_secs(60)))?;
    socket.write_all(&[&i32::try_from(frame.len())?.to_be_bytes()[..], &frame].concat())?;

    let mut reply = Reply(BufReader::new(socket));
    let (_len, _correlation_id) = (reply.int32()?, reply.int32()?);
    Ok(reply)
}

fn string(text: &str) -> Result<Vec<u8>> {
    Ok([&i16::try_from(text.len())?.to_be_bytes(), text.as_bytes()].concat())
}

struct Reply(BufReader<TcpStream>);

impl Reply {
    fn int16(&mut self) -> Result<i16> {
        self.array().map(i16::from_be_bytes)
    }

    fn int32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    fn ids(&mut self) -> Result<Vec<i32>> {
        (0..self.int32()?).map(|_| self.int32()).collect()
    }

    /// Null reads as empty.
    fn string(&mut self) -> Result<String> {
        let mut bytes = vec![0; self.int16()?.try_into().unwrap_or(0)];
        self.0.read_exact(&mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).context("the broker did not answer in full")?;
        Ok(bytes)
    }
}
