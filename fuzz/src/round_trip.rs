//! Starts from values, where the other targets start from bytes: what is written reads back the same.

use arbitrary::Unstructured;
use klamm_records::{
    BatchOptions, Batches, Inflater, LeaderEpoch, Magic, Offset, ProducerId, Timestamp,
};
use klamm_wire::{parse, write};

use crate::records::chunks;
use crate::sample::{self, Sample};
use crate::seal;

/// Writes a number, and a record set of up to three batches in any formats.
pub fn run(data: &[u8]) {
    let input = &mut Unstructured::new(data);
    varints(input.arbitrary().unwrap());

    let (cut, bit): (u16, u16) = input.arbitrary().unwrap();
    let mut next = Offset(input.int_in_range(1..=i64::MAX - (1 << 24)).unwrap());
    let (mut set, mut written) = (Vec::new(), Vec::new());
    for _ in 0..input.int_in_range(1..=3).unwrap() {
        let (bytes, samples) = batch(input, next);
        next = samples.last().unwrap().offset.next();
        set.extend(bytes);
        written.extend(samples);
    }
    assert!(seal::crcs(&set) == set, "a CRC is not the reference's");
    assert_eq!(read(&set), written);
    assert_eq!(through_chunks(&set), written);

    // A fetch may end anywhere.
    assert!(written.starts_with(&through_chunks(&set[..usize::from(cut) % set.len()])));

    // From the CRC of a batch to the end of the entry, no bit can change unnoticed.
    let first = Batches::new(&set).next().unwrap().unwrap().as_bytes().len();
    set[17 + usize::from(bit / 8) % (first - 17)] ^= 1 << (bit % 8);
    assert_eq!(through_chunks(&set), []);
}

/// A batch, and what a reader is to find in it.
fn batch(input: &mut Unstructured<'_>, next: Offset) -> (Vec<u8>, Vec<Sample>) {
    let (magic, codec) = sample::format(input);
    let mut options = BatchOptions::default().magic(magic).codec(codec);
    let append_time: Option<i64> = input.arbitrary().unwrap();
    options = append_time.into_iter().fold(options, BatchOptions::append_time);
    let (epoch, id): (u16, u32) = input.arbitrary().unwrap();
    let (epoch, id) = (LeaderEpoch(epoch.into()), ProducerId(id.into()));
    let mut samples = Sample::some(input, next);
    if magic == Magic::V2 {
        options = options.leader_epoch(epoch).producer(id, 1, 2);
    } else {
        samples.iter_mut().for_each(|sample| sample.headers.clear());
    }

    let bytes = sample::write(options, &samples);
    let raw = Batches::new(&bytes).next().unwrap().unwrap();
    let header = raw.leader_epoch().zip(raw.producer().map(|it| it.id));
    assert_eq!(header, (magic == Magic::V2).then_some((epoch, id)));
    for sample in &mut samples {
        sample.timestamp = match magic {
            Magic::V0 => Timestamp::None,
            _ => append_time.map_or(sample.timestamp, Timestamp::Append),
        };
    }
    (bytes, samples)
}

/// The records of a set that must be sound, without markers.
pub(crate) fn read(set: &[u8]) -> Vec<Sample> {
    let (mut inflater, mut samples) = (Inflater::default(), Vec::new());
    for raw in Batches::new(set) {
        let batch = raw.unwrap().verify().unwrap();
        if !batch.is_control() {
            let records = batch.records(&mut inflater).unwrap();
            samples.extend(records.map(|record| Sample::of(record.unwrap())));
        }
    }
    samples
}

fn through_chunks(set: &[u8]) -> Vec<Sample> {
    let samples = |chunk: klamm_chunk::Chunk| chunk.iter().map(Sample::of).collect::<Vec<_>>();
    chunks("fuzz", set, true).flat_map(samples).collect()
}

fn varints(number: i64) {
    macro_rules! check {
        ($name:ident, $value:expr, $bits:expr) => {
            let mut bytes = Vec::new();
            write::$name(&mut bytes, $value);
            assert_eq!(bytes, base_128($bits));
            assert_eq!(parse::$name(&bytes), Ok((&[][..], $value)));
        };
    }
    let zigzag = |number: i64| (number << 1 ^ number >> 63) as u64;
    check!(unsigned_varint, number as u32, (number as u32).into());
    check!(varint, number as i32, zigzag((number as i32).into()));
    check!(varlong, number, zigzag(number));
}

fn base_128(bits: u64) -> Vec<u8> {
    match bits >> 7 {
        0 => vec![bits as u8],
        rest => [vec![bits as u8 | 0x80], base_128(rest)].concat(),
    }
}
