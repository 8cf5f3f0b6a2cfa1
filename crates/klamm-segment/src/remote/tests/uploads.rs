//! Made-up segments in each layout.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::IDS;
use super::fake::Fake;

pub(super) const PINTEREST: [&str; 3] = ["log", "index", "timeindex"];
pub(super) const KIP405: [&str; 5] =
    ["log", "index", "timeindex", "leader_epoch_checkpoint", "snapshot"];

pub(super) fn pinterest(store: &Fake, folder: &str, base: i64) {
    store.touch(&format!("{folder}/{base:020}"), &PINTEREST);
}

/// `<hash>/<cluster>/<partition>`, with five bits.
pub(super) fn hashed(cluster: &str, partition: &str) -> String {
    let hash = Md5::digest(format!("{cluster}-{partition}"))[0] >> 3;
    format!("{hash:05b}/{cluster}/{partition}")
}

pub(super) fn kip405(store: &Fake, folder: &str, base: i64) {
    store.touch(&format!("{folder}/{base:020}-{}", IDS[0]), &KIP405);
}

/// An upload of Aiven's plugin, which a test may spoil before it is put.
pub(super) struct Aiven {
    pub(super) stem: String,
    pub(super) log: Vec<u8>,
    pub(super) manifest: Value,
}

impl Aiven {
    pub(super) fn plain(
        key_prefix: &str,
        topic: &str,
        id: &str,
        partition: i32,
        base: i64,
    ) -> Self {
        let span = |position| json!({"position": position, "size": 2});
        let manifest = json!({
            "version": "1",
            "chunkIndex": {"type": "fixed", "originalChunkSize": 4096, "originalFileSize": 3},
            "segmentIndexes": {
                "offset": span(0), "timestamp": span(2), "producerSnapshot": span(4),
                "leaderEpoch": span(6), "transaction": null,
            },
            "compression": false,
            "remoteLogSegmentMetadata": {
                "remoteLogSegmentId": {"topicIdPartition": {"topicPartition": {"topic": topic}}},
                "startOffset": base, "endOffset": base + 9, "maxTimestampMs": 5,
            },
        });
        let stem = format!("{key_prefix}{topic}-{id}/{partition}/{base:020}-{}", IDS[0]);
        Self { stem, log: b"log".to_vec(), manifest }
    }

    /// The first segment of `orders-0`.
    pub(super) fn orders() -> Self {
        Self::plain("", "orders", IDS[0], 0, 0)
    }

    #[cfg(feature = "zstd")]
    pub(super) fn compressed(original: &[u8], chunk_len: usize) -> Self {
        let frames = original.chunks(chunk_len).map(|it| zstd::bulk::compress(it, 1).unwrap());
        Self::of_frames(frames.collect(), original.len(), chunk_len)
    }

    #[cfg(feature = "zstd")]
    pub(super) fn of_frames(frames: Vec<Vec<u8>>, len: usize, chunk_len: usize) -> Self {
        let mut table = (frames.len() as u32).to_be_bytes().to_vec();
        if frames.len() > 1 {
            table.extend([0, 0, 0, 0, 4]);
        }
        table.extend(frames.iter().flat_map(|frame| (frame.len() as u32).to_be_bytes()));
        let mut upload = Self { log: frames.concat(), ..Self::orders() };
        upload.manifest["compression"] = true.into();
        upload.manifest["chunkIndex"] =
            json!({"type": "variable", "originalChunkSize": chunk_len, "originalFileSize": len});
        upload.with_table(&zstd::bulk::compress(&table, 1).unwrap())
    }

    pub(super) fn with_table(mut self, frame: &[u8]) -> Self {
        self.manifest["chunkIndex"]["transformedChunks"] = STANDARD.encode(frame).into();
        self
    }

    /// Replaces the field at a JSON pointer.
    pub(super) fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        *self.manifest.pointer_mut(pointer).unwrap() = value.into();
        self
    }

    pub(super) fn put(&self, store: &Fake) {
        store.put(format!("{}.log", self.stem), &self.log);
        store.put(format!("{}.indexes", self.stem), "oottssee");
        store.put(format!("{}.rsm-manifest", self.stem), self.manifest.to_string());
    }

    /// A store with nothing else.
    pub(super) fn alone(&self) -> Fake {
        let store = Fake::default();
        self.put(&store);
        store
    }
}
