//! Record batches under every codec. The judge has only magic 2.

use std::collections::BTreeMap;

use arbitrary::Unstructured;
use bytes::Bytes;
use kafka_protocol::records::{
    Record, RecordBatchDecoder, RecordBatchEncoder, RecordEncodeOptions,
};
use klamm_records::{BatchOptions, LeaderEpoch, Offset, ProducerId, Timestamp};

use crate::round_trip::read;
use crate::sample::{self, CODECS, Sample};

pub(super) fn check(data: &[u8]) {
    let input = &mut Unstructured::new(data);
    let codec = *input.choose(&CODECS).unwrap();
    let (base, id, epoch, sequence, transactional): (u32, u32, u8, u16, _) =
        input.arbitrary().unwrap();
    let mut samples = Sample::some(input, Offset(base.into()));
    samples.iter_mut().for_each(fit_to_judge);
    let options = BatchOptions::default().codec(codec).leader_epoch(LeaderEpoch(3));
    let options = options.producer(ProducerId(id.into()), epoch.into(), sequence.into());
    let ours = sample::write(options.transactional(transactional), &samples);

    let set = RecordBatchDecoder::decode(&mut Bytes::from(ours)).unwrap();
    assert_eq!(set.records.iter().map(sample).collect::<Vec<_>>(), samples);
    let it = &set.records[0];
    assert_eq!((it.producer_id, it.producer_epoch), (id.into(), epoch.into()));
    assert_eq!((it.sequence, it.transactional), (sequence.into(), transactional));
    assert_eq!(it.partition_leader_epoch, 3);

    let options = RecordEncodeOptions { version: 2, compression: set.compression };
    let mut theirs = Vec::new();
    RecordBatchEncoder::encode(&mut theirs, &set.records, &options).unwrap();
    assert_eq!(read(&theirs), samples);
}

/// It keeps headers in a map by their text, and takes only times that are less than 2^31 ms apart.
fn fit_to_judge(sample: &mut Sample) {
    let text =
        |(name, value): (Vec<u8>, _)| (String::from_utf8_lossy(&name).as_bytes().into(), value);
    sample.headers =
        sample.headers.drain(..).map(text).collect::<BTreeMap<_, _>>().into_iter().collect();
    sample.timestamp = Timestamp::Create(sample.millis() & i64::from(i32::MAX));
}

fn sample(record: &Record) -> Sample {
    let owned = |bytes: &Option<Bytes>| bytes.as_deref().map(<[u8]>::to_vec);
    let headers = record.headers.iter();
    Sample {
        offset: Offset(record.offset),
        timestamp: Timestamp::Create(record.timestamp),
        key: owned(&record.key),
        value: owned(&record.value),
        headers: headers.map(|(name, value)| (name.as_bytes().to_vec(), owned(value))).collect(),
    }
}
