//! Topics that the tests fill themselves.

use std::thread;
use std::time::{Duration, Instant};

use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_protocol::produce::{PartitionProduceData, ProduceRequest, TopicProduceData};
use klamm_protocol::{ErrorCode, PartitionId, Uuid};
use klamm_records::{BatchBuilder, BatchOptions, Compressor, Magic, NewRecord};
use xtask::lab::Version;

use crate::kafka;
use crate::socket::Socket;

pub(crate) const PARTITIONS: i32 = 3;

pub(crate) struct Topic {
    pub(crate) name: String,
    pub(crate) id: Uuid,
    socket: Socket,
}

impl Topic {
    /// Has the broker create a topic by asking about it.
    pub(crate) fn create(purpose: &str) -> Self {
        let (name, mut socket) = (format!("{purpose}-{}", std::process::id()), Socket::connect());
        let wanted = MetadataRequestTopic::default().name(Some(name.clone()));
        let request = MetadataRequest::default().topics(Some(vec![wanted]));
        let id = retry(|| {
            let topic = socket.call(socket.newest::<MetadataRequest>(), &request).topics.remove(0);
            (topic.partitions.len() == PARTITIONS as usize).then_some(topic.topic_id)
        });
        Self { name, id, socket }
    }

    /// Appends one plain batch in the broker's own format.
    pub(crate) fn append<'a>(
        &mut self,
        partition: i32,
        records: impl IntoIterator<Item = NewRecord<'a>>,
    ) {
        let magic = if kafka() == Version::V0_10_2 { Magic::V1 } else { Magic::V2 };
        self.produce(partition, magic, &encode(BatchOptions::default().magic(magic), records));
    }

    /// Sends encoded entries, which the broker must accept.
    pub(crate) fn produce(&mut self, partition: i32, magic: Magic, entries: &[u8]) {
        // From v3 on, Produce takes only record batches.
        let version = if magic == Magic::V2 { self.socket.newest::<ProduceRequest>() } else { 2 };
        let data =
            [PartitionProduceData::default().index(PartitionId(partition)).records(Some(entries))];
        let topic = TopicProduceData::default().name(&self.name).topic_id(self.id);
        let topics = [topic.partition_data((&data).into())];
        let request =
            ProduceRequest::default().acks(-1).timeout_ms(30_000).topic_data((&topics).into());
        let code = retry(|| {
            let topic = self.socket.call(version, &request).responses.iter().next().unwrap();
            Some(topic.partition_responses.iter().next().unwrap().error_code)
                .filter(|code| !is_still_being_created(*code))
        });
        assert_eq!(code, ErrorCode::NONE, "{}", self.name);
    }
}

pub(crate) fn encode<'a>(
    options: BatchOptions,
    records: impl IntoIterator<Item = NewRecord<'a>>,
) -> Vec<u8> {
    let (mut builder, mut entries) = (BatchBuilder::new(options), Vec::new());
    records.into_iter().for_each(|record| builder.push(record).unwrap());
    builder.finish(&mut Compressor::new(), &mut entries).unwrap();
    entries
}

fn is_still_being_created(code: ErrorCode) -> bool {
    use ErrorCode as E;
    [E::UNKNOWN_TOPIC_OR_PARTITION, E::UNKNOWN_TOPIC_ID, E::NOT_LEADER_OR_FOLLOWER].contains(&code)
}

/// A broker does not announce that a new topic is ready, so it has to be asked again.
fn retry<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match attempt() {
            Some(result) => return result,
            None => assert!(Instant::now() < deadline, "the topic is never ready"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}
