//! The batches of one request, which a link seals and compresses without the machine's lock.

use std::ops::Range;
use std::sync::Arc;

use klamm_cluster::{Error, ErrorKind};
use klamm_pool::Buffer;
use klamm_protocol::produce::{PartitionProduceData, ProduceRequest, TopicProduceData};
use klamm_protocol::{ApiVersion, Array, PartitionId};
use klamm_records::{BatchBuilder, BatchOptions, Batches, Codec, Compressor, Draft, Inflater};

use super::Plan;
use super::batch::{Batch, BatchId};
use super::sequence::Numbering;
use super::topic::Key;
use crate::Acks;

/// One link's workbench. It is used again for each request.
#[derive(Debug, Default)]
pub struct Shipment {
    version: ApiVersion,
    acks: i16,
    timeout_ms: i32,
    codec: Codec,
    options: BatchOptions,
    parcels: Vec<Parcel>,
    /// The parcels of each topic.
    topics: Vec<Range<usize>>,
    /// Empty between requests.
    partition_data: Vec<PartitionProduceData<'static>>,
    /// The batches that cannot be sent from their own buffer.
    rewritten: Vec<u8>,
    compressor: Compressor,
}

#[derive(Debug)]
struct Parcel {
    key: Key,
    id: BatchId,
    topic: Arc<str>,
    partition: PartitionId,
    draft: Draft,
    buffer: Buffer,
    numbering: Option<Numbering>,
    /// The records to send, if not all.
    piece: Option<Range<u32>>,
    rewritten: Option<Range<usize>>,
}

/// A batch that the producer wrote itself cannot be read or written.
type Fault = Box<dyn std::error::Error>;

impl Shipment {
    /// Seals the batches, and hands `send` the request.
    pub fn pack(
        &mut self,
        send: impl FnOnce(ApiVersion, &ProduceRequest<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.seal().map_err(|fault| {
            Error::new(ErrorKind::Settings, format_args!("cannot encode a batch: {fault}"))
        })?;
        let Self { parcels, rewritten, .. } = self;
        let mut partitions = relend(std::mem::take(&mut self.partition_data));
        partitions.extend(parcels.iter().map(|parcel| {
            let records = Some(parcel.bytes(rewritten));
            PartitionProduceData::default().index(parcel.partition).records(records)
        }));
        let topic = |at: usize| {
            let range = self.topics[at].clone();
            let topic = TopicProduceData::default().name(&parcels[range.start].topic);
            topic.partition_data(Array::from(&partitions[range]))
        };
        let request = ProduceRequest::default().acks(self.acks).timeout_ms(self.timeout_ms);
        let sent =
            send(self.version, &request.topic_data(Array::from_fn(self.topics.len(), &topic)));
        self.partition_data = relend(partitions);
        sent
    }

    pub(super) fn begin(&mut self, plan: &Plan, version: ApiVersion) {
        (self.version, self.codec, self.options) =
            (version, plan.settings.compression, plan.options);
        self.timeout_ms = plan.request_timeout.as_millis().try_into().unwrap_or(i32::MAX);
        self.acks = match plan.settings.acks {
            Acks::None => 0,
            Acks::Leader => 1,
            Acks::All => -1,
        };
    }

    pub(super) fn add(
        &mut self,
        key: Key,
        topic: &Arc<str>,
        partition: PartitionId,
        batch: &mut Batch,
    ) {
        self.parcels.push(Parcel {
            key,
            id: batch.id,
            topic: topic.clone(),
            partition,
            draft: batch.draft.clone(),
            buffer: batch.buffer.take().expect("only a batch in flight lends its buffer"),
            numbering: batch.numbering,
            piece: Some(batch.piece()).filter(|piece| *piece != (0..batch.left.end)),
            rewritten: None,
        });
    }

    pub(super) fn packed_bytes(&self) -> u64 {
        self.parcels.iter().map(|parcel| parcel.bytes(&self.rewritten).len() as u64).sum()
    }

    pub(super) fn unload(&mut self) -> impl Iterator<Item = (Key, BatchId, Buffer)> {
        self.parcels.drain(..).map(|parcel| (parcel.key, parcel.id, parcel.buffer))
    }

    fn seal(&mut self) -> Result<(), Fault> {
        let Self { parcels, topics, rewritten: out, compressor, .. } = self;
        parcels.sort_unstable_by_key(|parcel| parcel.key);
        topics.clear();
        out.clear();
        for run in parcels.chunk_by(|a, b| a.key.topic == b.key.topic) {
            let start = topics.last().map_or(0, |last| last.end);
            topics.push(start..start + run.len());
        }
        for parcel in parcels {
            let (start, mut draft, mut options) = (out.len(), parcel.draft.clone(), self.options);
            if let Some(Numbering { identity, sequence, .. }) = parcel.numbering {
                draft = draft.producer(identity.id, identity.epoch, sequence);
                options = options.producer(identity.id, identity.epoch, sequence);
            }
            if let Some(piece) = parcel.piece.clone() {
                draft.seal(&mut parcel.buffer)?;
                cut(&parcel.buffer, piece, options)?.finish(compressor, out)?;
            } else if self.codec == Codec::None {
                draft.seal(&mut parcel.buffer)?;
                continue;
            } else {
                draft.write(&parcel.buffer[draft.header_len()..], compressor, out)?;
            }
            parcel.rewritten = Some(start..out.len());
        }
        Ok(())
    }
}

impl Parcel {
    fn bytes<'a>(&'a self, rewritten: &'a [u8]) -> &'a [u8] {
        self.rewritten.clone().map_or(&self.buffer, |range| &rewritten[range])
    }
}

/// Empties a list, so that it can borrow for another lifetime. `collect` keeps the allocation.
fn relend<'b>(mut list: Vec<PartitionProduceData<'_>>) -> Vec<PartitionProduceData<'b>> {
    list.clear();
    list.into_iter().map(|_| PartitionProduceData::default()).collect()
}

/// Some of the records of a sealed batch, as a batch of their own.
fn cut(sealed: &[u8], piece: Range<u32>, options: BatchOptions) -> Result<BatchBuilder, Fault> {
    let (mut builder, mut inflater) = (BatchBuilder::new(options), Inflater::default());
    for entry in Batches::new(sealed) {
        for record in entry?.trust()?.records(&mut inflater)? {
            let record = record?;
            match record.offset().0 as u32 {
                index if index < piece.start => {}
                index if index < piece.end => builder.push(record.into())?,
                _ => return Ok(builder),
            }
        }
    }
    Ok(builder)
}
