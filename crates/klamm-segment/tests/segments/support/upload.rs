//! Names and packs a segment as each uploader does.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use klamm_records::{Batches, Timestamp};
use klamm_segment::TopicPartition;
use serde_json::json;

use super::Segment;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Uploader {
    Pinterest,
    Kip405,
    Aiven,
    /// With chunks of this many bytes.
    AivenZstd(usize),
}

const TOPIC_ID: &str = "qwGO7z8gREq0SJaT2rviEQ";

impl Uploader {
    pub(crate) const ALL: [Self; 4] =
        [Self::Pinterest, Self::Kip405, Self::Aiven, Self::AivenZstd(4096)];

    /// The objects of one attempt at uploading `segment`.
    pub(crate) fn objects(
        self,
        partition: &TopicPartition,
        segment: &Segment,
        attempt: u8,
    ) -> Vec<(String, Vec<u8>)> {
        let (base, id) = (segment.base, URL_SAFE_NO_PAD.encode([attempt + 1; 16]));
        let Segment { log, index, times, aborted, snapshot, epochs, .. } = segment.clone();
        let mut files = vec![("log", log), ("index", index), ("timeindex", times)];
        let stem = match self {
            Self::Pinterest => format!("cluster/{partition}/{base:020}"),
            Self::Kip405 => {
                files.extend([("snapshot", snapshot), ("leader_epoch_checkpoint", epochs.into())]);
                files.extend(Some(("txnindex", aborted)).filter(|it| !it.1.is_empty()));
                format!("kafka-tiered-storage/{partition}-{TOPIC_ID}/{base:020}-{id}")
            }
            Self::Aiven | Self::AivenZstd(_) => {
                files = self.aiven(partition, segment, &id);
                let (topic, index) = (partition.topic(), partition.partition());
                format!("{topic}-{TOPIC_ID}/{index}/{base:020}-{id}")
            }
        };
        files.into_iter().map(|(extension, bytes)| (format!("{stem}.{extension}"), bytes)).collect()
    }

    fn aiven(
        self,
        partition: &TopicPartition,
        segment: &Segment,
        id: &str,
    ) -> Vec<(&'static str, Vec<u8>)> {
        let (mut indexes, len) = (Vec::new(), segment.log.len());
        let mut place = |bytes: &[u8]| {
            indexes.extend(bytes);
            json!({"position": indexes.len() - bytes.len(), "size": bytes.len()})
        };
        let places = json!({
            "offset": place(&segment.index),
            "timestamp": place(&segment.times),
            "producerSnapshot": place(&segment.snapshot),
            "leaderEpoch": place(segment.epochs.as_bytes()),
            "transaction": (!segment.aborted.is_empty()).then(|| place(&segment.aborted)),
        });
        let (log, chunks) = match self {
            Self::AivenZstd(size) => {
                let compress = |chunk| zstd::bulk::compress(chunk, 1).unwrap();
                let chunks: Vec<_> = segment.log.chunks(size).map(compress).collect();
                let sizes = STANDARD.encode(compress(&sizes(&chunks)));
                let index = json!({"type": "variable", "originalChunkSize": size,
                    "originalFileSize": len, "transformedChunks": sizes});
                (chunks.concat(), index)
            }
            _ => {
                let index = json!({"type": "fixed", "originalChunkSize": len + 1, "originalFileSize": len,
                    "transformedChunkSize": len + 1, "finalTransformedChunkSize": len});
                (segment.log.clone(), index)
            }
        };
        let times = Batches::new(&segment.log).flatten().map(|batch| batch.max_timestamp());
        let name = json!({"topic": partition.topic(), "partition": partition.partition().0});
        let name = json!({"topicId": TOPIC_ID, "topicPartition": name});
        let manifest = json!({
            "version": "1",
            "chunkIndex": chunks,
            "segmentIndexes": places,
            "compression": self != Self::Aiven,
            "remoteLogSegmentMetadata": {
                "remoteLogSegmentId": {"topicIdPartition": name, "id": id},
                "startOffset": segment.base,
                "endOffset": segment.end - 1,
                "maxTimestampMs": times.filter_map(Timestamp::millis).max().unwrap_or(0),
            },
        });
        vec![("log", log), ("indexes", indexes), ("rsm-manifest", manifest.to_string().into())]
    }
}

fn sizes(chunks: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = (chunks.len() as i32).to_be_bytes().to_vec();
    if chunks.len() > 1 {
        bytes.extend([0, 0, 0, 0, 4]);
    }
    bytes.extend(chunks.iter().flat_map(|chunk| (chunk.len() as i32).to_be_bytes()));
    bytes
}
