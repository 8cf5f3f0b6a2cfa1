//! A segment's manifest, checked against the objects that it describes.

use klamm_wire::Offset;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Upload;
#[cfg(feature = "zstd")]
use super::chunks::Chunks;
use crate::ErrorKind;
use crate::remote::segment::{ByPart, Details};

pub(super) type Refusal = (ErrorKind, String);

#[derive(Debug)]
pub(super) struct Manifest {
    /// Known even of a segment that cannot be read.
    pub(super) topic: Option<String>,
    pub(super) contents: Result<Contents, Refusal>,
}

#[derive(Debug)]
pub(super) struct Contents {
    pub(super) details: Details,
    /// Where each part starts in `.indexes`.
    pub(super) positions: [u64; 6],
    /// Present if the log is compressed.
    #[cfg(feature = "zstd")]
    pub(super) chunks: Option<Chunks>,
}

impl Manifest {
    pub(super) fn parse(json: &[u8], upload: &Upload) -> Self {
        match serde_json::from_slice::<Json>(json) {
            Ok(json) => Self { topic: json.topic(), contents: json.check(upload) },
            Err(error) if error.is_eof() => Self::refused(
                ErrorKind::BadData,
                "the manifest is cut short, so its upload may be unfinished".into(),
            ),
            Err(error) => Self::refused(ErrorKind::BadData, format!("bad manifest: {error}")),
        }
    }

    pub(super) fn refused(kind: ErrorKind, problem: String) -> Self {
        Self { topic: None, contents: Err((kind, problem)) }
    }
}

/// Segments are under 2 GiB and the plugin's sizes are Java `int`s, so a `u32` holds any.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Json {
    version: String,
    chunk_index: ChunkIndex,
    segment_indexes: Option<Indexes>,
    compression: bool,
    encryption: Option<IgnoredAny>,
    remote_log_segment_metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChunkIndex {
    original_chunk_size: u32,
    original_file_size: u32,
    transformed_chunks: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Indexes {
    offset: Span,
    timestamp: Span,
    transaction: Option<Span>,
    producer_snapshot: Span,
    leader_epoch: Span,
}

#[derive(Clone, Copy, Deserialize)]
struct Span {
    position: u32,
    size: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    remote_log_segment_id: SegmentId,
    start_offset: i64,
    end_offset: i64,
    max_timestamp_ms: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SegmentId {
    topic_id_partition: TopicIdPartition,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TopicIdPartition {
    topic_partition: Topic,
}

#[derive(Deserialize)]
struct Topic {
    topic: String,
}

impl Json {
    fn topic(&self) -> Option<String> {
        let id = &self.remote_log_segment_metadata.as_ref()?.remote_log_segment_id;
        Some(id.topic_id_partition.topic_partition.topic.clone())
    }

    fn check(self, upload: &Upload) -> Result<Contents, Refusal> {
        if self.encryption.is_some() {
            let problem = "the segment is encrypted, so it can be read only through a broker";
            return Err((ErrorKind::Encrypted, problem.into()));
        }
        if self.version != "1" {
            return Err((ErrorKind::Layout, "only version 1 of the manifest is known".into()));
        }
        let spans = self.spans(upload)?;
        let len = u64::from(self.chunk_index.original_file_size);
        let mut parts = spans.map(|span| span.map(|span| u64::from(span.size)));
        parts[0] = Some(len);
        let metadata = self.remote_log_segment_metadata.as_ref();
        let details = Details {
            len,
            end: metadata.map(|metadata| metadata.end(upload.base)).transpose()?,
            max_timestamp: metadata.map(|it| it.max_timestamp_ms).filter(|time| *time >= 0),
            alignment: if self.compression { self.chunk_len().max(1) } else { 1 },
            parts,
        };

        let stored = upload.log.size;
        let table = match (self.compression, &self.chunk_index.transformed_chunks) {
            (true, Some(table)) => Some(table),
            (false, None) if stored == len => None,
            (false, None) => return bad(format!("it gives {len} bytes for a log of {stored}")),
            _ => return bad("its kind of chunk index does not match its `compression`".into()),
        };
        #[cfg(not(feature = "zstd"))]
        if table.is_some() {
            let problem = "the segment is compressed, which needs the Cargo feature `zstd`";
            return Err((ErrorKind::Settings, problem.into()));
        }
        Ok(Contents {
            details,
            positions: spans.map(|span| span.map_or(0, |span| span.position.into())),
            #[cfg(feature = "zstd")]
            chunks: table.map(|it| Chunks::parse(it, self.chunk_len(), len, stored)).transpose()?,
        })
    }

    fn chunk_len(&self) -> u64 {
        self.chunk_index.original_chunk_size.min(self.chunk_index.original_file_size).into()
    }

    fn spans(&self, upload: &Upload) -> Result<ByPart<Span>, Refusal> {
        let Some(Indexes { offset, timestamp, transaction, producer_snapshot, leader_epoch }) =
            self.segment_indexes
        else {
            let problem = "it is from a build of the plugin before October 2023, which is not read";
            return Err((ErrorKind::Layout, problem.into()));
        };
        let (snapshot, epochs) = (Some(producer_snapshot), Some(leader_epoch));
        let spans = [None, Some(offset), Some(timestamp), transaction, snapshot, epochs];
        let ends = spans.iter().flatten().map(|it| u64::from(it.position) + u64::from(it.size));
        match (ends.max(), upload.indexes.size) {
            (Some(end), len) if end > len => {
                bad(format!("its indexes reach byte {end} of an object of {len}"))
            }
            _ => Ok(spans),
        }
    }
}

impl Metadata {
    fn end(&self, base: Offset) -> Result<Offset, Refusal> {
        let (first, last) = (self.start_offset, self.end_offset);
        match last.checked_add(1) {
            Some(end) if first == base.0 && end >= first => Ok(Offset(end)),
            _ => bad(format!("it gives offsets {first} to {last} for the segment at {base}")),
        }
    }
}

pub(super) fn bad<T>(problem: String) -> Result<T, Refusal> {
    Err((ErrorKind::BadData, format!("bad manifest: {problem}")))
}
