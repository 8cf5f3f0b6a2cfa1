//! The table's own parser against the reader. `read` requires the same records or the same error.

use klamm_compress::Framing;
use klamm_records::{BatchOptions, Codec, Compressor, Header, Magic, NewRecord, Offset};

use crate::support::{build, read, reseal};

/// Numbers on both sides of each step in a varint's length.
const STEPS: [i64; 9] = [0, 63, 64, 8191, 8192, (1 << 20) - 1, 1 << 20, (1 << 20) + 1, 1 << 27];

#[test]
fn varints_of_every_length_are_read_alike() {
    let (bytes, headers) = (vec![7; 1 << 20], [Header::new("a", None)]);
    for options in [BatchOptions::default(), BatchOptions::default().append_time(5)] {
        let set = build(options, |batch| {
            for (index, step) in STEPS.into_iter().enumerate() {
                let field = bytes.get(..step as usize);
                let record = NewRecord::new().timestamp(if index % 2 == 0 { step } else { -step });
                batch.skip_to(Offset(step)).unwrap();
                let record =
                    record.nullable_key(field.filter(|_| index % 3 > 0)).nullable_value(field);
                batch.push(record.headers(&headers[..index % 2])).unwrap();
            }
        });
        let records = read(&set).unwrap();
        assert!(records.iter().map(|it| it.as_record().offset().0).eq(STEPS));
    }
}

#[test]
fn any_byte_changed_under_a_good_crc_is_judged_alike() {
    let headers = [Header::new("a", Some(b"1")), Header::new("", None)];
    // A tiny last record is left to the reader, which would then cover for the table.
    for last in [usual(), NewRecord::new()] {
        let batch = build(BatchOptions::default(), |batch| {
            for record in [usual(), usual().headers(&headers), NewRecord::new(), usual(), last] {
                batch.push(record).unwrap();
            }
        });
        judge_each_change(&batch, 21, |mut set| {
            reseal(&mut set);
            set
        });
    }
}

#[test]
fn any_byte_changed_in_a_wrapper_is_judged_alike() {
    let options = BatchOptions::default().magic(Magic::V1);
    let messages = build(options, |set| {
        [usual(), NewRecord::new(), usual()].into_iter().for_each(|it| set.push(it).unwrap());
    });
    judge_each_change(&messages, 0, |messages| {
        let (mut value, framing) = (Vec::new(), Framing::Standard);
        Compressor::new().compress(Codec::Snappy, framing, &messages, &mut value).unwrap();
        let mut wrapper = build(options.base_offset(Offset(1000)), |set| {
            set.push(NewRecord::new().value(&value)).unwrap();
        });
        wrapper[17] = 2;
        reseal(&mut wrapper);
        wrapper
    });
}

fn usual() -> NewRecord<'static> {
    NewRecord::new().timestamp(100).key("key").value(&[0; 70])
}

fn judge_each_change(good: &[u8], from: usize, finish: impl Fn(Vec<u8>) -> Vec<u8>) {
    let (mut accepted, mut refused) = (0, 0);
    let bytes = (0..=255).filter(|byte| matches!(byte % 128, ..16 | 120..));
    for (at, byte) in (from..good.len()).flat_map(|at| bytes.clone().map(move |byte| (at, byte))) {
        let mut changed = good.to_vec();
        changed[at] = byte;
        *(if read(&finish(changed)).is_ok() { &mut accepted } else { &mut refused }) += 1;
    }
    assert!(accepted > 5000 && refused > 1000, "{accepted} accepted, {refused} refused");
}
