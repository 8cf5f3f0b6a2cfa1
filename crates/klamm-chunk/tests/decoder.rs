//! Record sets in, chunks out.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use klamm_chunk::{
    Chunk, Decoder, Error, ErrorKind, LeaderEpoch, Memory, Offset, ProducerId, RecordSet,
    TopicPartition,
};
use klamm_records::{
    BatchBuilder, BatchOptions, Batches, Codec, Compressor, ControlType, Header, Inflater, Magic,
    NewRecord,
};

fn formats() -> impl Iterator<Item = BatchOptions> {
    let codecs = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4];
    [Magic::V0, Magic::V1, Magic::V2]
        .into_iter()
        .flat_map(move |magic| codecs.map(|codec| plain().magic(magic).codec(codec)))
        .chain([plain().codec(Codec::Zstd)])
}

fn plain() -> BatchOptions {
    BatchOptions::default()
}

fn build(options: BatchOptions, base: i64, fill: impl FnOnce(&mut BatchBuilder)) -> Vec<u8> {
    let (mut builder, mut out) = (BatchBuilder::new(options.base_offset(Offset(base))), Vec::new());
    fill(&mut builder);
    builder.finish(&mut Compressor::new(), &mut out).unwrap();
    out
}

/// One batch whose values are their offsets, padded to `width`.
fn batch(options: BatchOptions, offsets: std::ops::Range<i64>, width: usize) -> Vec<u8> {
    build(options, offsets.start, |builder| {
        for offset in offsets {
            builder.push(NewRecord::new().value(&format!("{offset:width$}"))).unwrap();
        }
    })
}

fn load(decoder: &Decoder, bytes: &[u8], from: i64) -> RecordSet {
    let mut input = decoder.memory().input().try_get(bytes.len()).unwrap();
    input.extend_from_slice(bytes);
    RecordSet::new(TopicPartition::new("orders", 3), input.freeze(), Offset(from))
}

fn next(decoder: &Decoder, set: &mut RecordSet) -> Result<Option<Chunk>, Error> {
    match decoder.poll_chunk(&mut Context::from_waker(Waker::noop()), set) {
        Poll::Ready(result) => result,
        Poll::Pending => panic!("the budget is full"),
    }
}

/// The offsets up to the end or an error. Checks each value, and that the positions leave no gap.
fn drain(decoder: &Decoder, set: &mut RecordSet) -> (Vec<i64>, Option<Error>) {
    let mut offsets = Vec::new();
    loop {
        let start = set.position();
        let chunk = match next(decoder, set) {
            Ok(Some(chunk)) => chunk,
            end => return (offsets, end.err()),
        };
        assert_eq!(chunk.position().offsets(), start..set.position());
        for record in &chunk {
            let value = str::from_utf8(record.value().unwrap()).unwrap();
            assert_eq!(value.trim().parse(), Ok(record.offset().0));
            offsets.push(record.offset().0);
        }
    }
}

fn read(bytes: &[u8], from: i64) -> (Vec<i64>, i64) {
    let decoder = Decoder::new(Memory::default());
    let mut set = load(&decoder, bytes, from);
    let (offsets, error) = drain(&decoder, &mut set);
    assert!(error.is_none() && set.is_finished(), "{error:?}");
    (offsets, set.position().0)
}

#[test]
fn chunks_are_send_sync_and_static() {
    let decoder = Decoder::new(Memory::default());
    let chunk = next(&decoder, &mut load(&decoder, &batch(plain(), 0..3, 1), 0)).unwrap().unwrap();
    let chunk = Arc::new(chunk);
    drop(decoder);
    assert_eq!(std::thread::spawn(move || chunk.iter().count()).join().unwrap(), 3);
}

#[test]
fn every_field_survives_the_table() {
    let headers = [Header::new("a", Some(b"1")), Header::new("", None)];
    let fields = [None, Some(&b""[..]), Some(b"xyz")];
    for options in formats().flat_map(|options| [options, options.append_time(77)]) {
        let bytes = build(options, 5, |builder| {
            for (n, key) in fields.into_iter().enumerate() {
                let record = NewRecord::new().timestamp(n as i64).nullable_key(key);
                let record = record.nullable_value(fields[2 - n]);
                builder
                    .push(record.headers(&headers[..n]))
                    .or_else(|_| builder.push(record))
                    .unwrap();
            }
        });
        let (mut expected, mut inflater) = (Vec::new(), Inflater::default());
        for batch in Batches::new(&bytes) {
            let records = batch.unwrap().verify().unwrap().records(&mut inflater).unwrap();
            expected.extend(records.map(|record| record.unwrap().into_owned()));
        }
        let decoder = Decoder::new(Memory::default());
        let chunk = next(&decoder, &mut load(&decoder, &bytes, 0)).unwrap().unwrap();
        assert_eq!(chunk.iter().map(|r| r.into_owned()).collect::<Vec<_>>(), expected);
        assert_eq!(chunk.iter().nth(1), Some(expected[1].as_record()));
        assert_eq!(chunk.iter().next_back(), Some(expected[2].as_record()));
        assert_eq!(chunk.position_through(Offset(6)).offsets(), Offset(0)..Offset(7));
    }
}

#[test]
fn a_long_set_of_mixed_formats_comes_out_whole_and_in_order() {
    let all: Vec<_> = formats().collect();
    let batches =
        (0..130).map(|n| batch(all[n as usize / 5 % all.len()], n * 400..(n + 1) * 400, 90));
    let bytes = batches.collect::<Vec<_>>().concat();
    assert_eq!(read(&bytes, 0), ((0..52_000).collect(), 52_000));
}

#[test]
fn a_run_of_plain_batches_ends_at_a_chunks_size_and_at_the_stop() {
    let batches = Vec::from_iter((0..40).map(|n| batch(plain(), n..n + 1, 30_000)));
    let decoder = Decoder::new(Memory::default());
    let mut set = load(&decoder, &batches.concat(), 0).until(Offset(20));
    let chunks = std::iter::from_fn(|| next(&decoder, &mut set).unwrap());
    assert_eq!(Vec::from_iter(chunks.map(|chunk| chunk.len())), [8, 8, 4]);
    assert_eq!(set.undecoded().len(), 20 * batches[0].len());
}

#[test]
fn any_range_can_be_cut_from_any_format() {
    for options in formats() {
        let bytes = [batch(options, 0..4, 1), batch(options, 6..9, 1)].concat();
        let decoder = Decoder::new(Memory::default());
        for (from, until) in (0..9).flat_map(|from| (from..=9).map(move |until| (from, until))) {
            let mut set = load(&decoder, &bytes, from).until(Offset(until));
            let expected = (from..until).filter(|offset| !(4..6).contains(offset)).collect();
            assert_eq!(drain(&decoder, &mut set), (expected, None));
            assert_eq!(set.position(), Offset(until));
        }
    }
}

#[test]
fn a_compacted_tail_moves_the_position_and_a_batch_seen_again_does_not() {
    let bytes = build(plain(), 10, |builder| {
        for (value, next) in [("10", 12), ("12", 16)] {
            builder.push(NewRecord::new().value(value)).unwrap();
            builder.skip_to(Offset(next)).unwrap();
        }
    });
    assert_eq!(read(&bytes, 11), (vec![12], 16));
    assert_eq!(read(&bytes, 13), (vec![], 16));
    assert_eq!(read(&bytes, 20), (vec![], 20));
}

#[test]
fn markers_and_aborted_data_move_the_position_unseen() {
    let producer = plain().producer(ProducerId(1), 0, 0).transactional(true);
    let abort = build(producer, 2, |builder| builder.push_marker(ControlType::ABORT, 0).unwrap());
    let bytes = [batch(producer.codec(Codec::Lz4), 0..2, 1), abort].concat();
    assert_eq!(read(&bytes, 0), (vec![0, 1], 3));

    let decoder = Decoder::new(Memory::default());
    let mut set = load(&decoder, &bytes, 0);
    decoder.hide_aborted(&mut set, [(ProducerId(1), Offset(0))]);
    assert_eq!((drain(&decoder, &mut set), set.position()), ((vec![], None), Offset(3)));
}

#[test]
fn a_chunk_has_one_leader_epoch() {
    // The third batch is hidden, and must not become the end of the second chunk.
    let options = |n| plain().leader_epoch(LeaderEpoch(n as i32)).control(n == 3);
    let bytes = [1, 2, 3].map(|n| batch(options(n), n..n + 1, 1));
    let decoder = Decoder::new(Memory::default());
    let mut set = load(&decoder, &bytes.concat(), 0);
    for epoch in [1, 2].map(|n| Some(LeaderEpoch(n))) {
        assert_eq!(next(&decoder, &mut set).unwrap().unwrap().position().leader_epoch(), epoch);
        assert_eq!(set.leader_epoch(), epoch);
    }
}

#[test]
fn good_records_come_before_the_error_and_the_position_stays() {
    for options in formats() {
        let mut bad = batch(options, 4..5, 1);
        *bad.last_mut().unwrap() ^= 1;
        let bytes = [batch(options, 0..4, 1), bad, batch(options, 5..8, 1)].concat();
        let decoder = Decoder::new(Memory::default());
        let mut set = load(&decoder, &bytes, 0);
        let (offsets, error) = drain(&decoder, &mut set);
        let error = error.unwrap();
        assert_eq!((offsets, error.skip_to()), (vec![0, 1, 2, 3], Offset(5)));
        let start = "topic orders, partition 3, offset 4: bad batch: CRC mismatch";
        assert!(error.to_string().starts_with(start), "{error}");
        assert_eq!((drain(&decoder, &mut set), set.position()), ((vec![], Some(error)), Offset(4)));
    }
}

#[test]
fn no_record_of_a_batch_with_a_bad_end_is_delivered() {
    let mut bytes = [batch(plain(), 0..2, 1), batch(plain(), 2..9, 1)].concat();
    *bytes.last_mut().unwrap() = 2;
    let decoder = Decoder::new(Memory::default()).check_crcs(false);
    let (offsets, error) = drain(&decoder, &mut load(&decoder, &bytes, 0));
    assert_eq!(offsets, [0, 1]);
    assert!(error.unwrap().to_string().contains("offset 2: bad batch: record 6 is malformed"));
}

#[test]
fn a_batch_that_goes_backwards_is_an_error_not_a_skip() {
    for options in formats() {
        for second in [1..3, 3..6] {
            let bytes = [batch(options, 0..4, 1), batch(options, second, 1)].concat();
            let decoder = Decoder::new(Memory::default());
            let (offsets, error) = drain(&decoder, &mut load(&decoder, &bytes, 0));
            assert_eq!((offsets.len(), error.unwrap().kind()), (4, &ErrorKind::OutOfOrder));
        }
    }
}

#[test]
fn an_offset_that_is_damaged_upwards_neither_renumbers_records_nor_ends_a_read() {
    // Inside a magic 0 wrapper, the offsets are under the CRC.
    for options in formats().filter(|options| *options != options.magic(Magic::V0)) {
        let after = batch(options, 4..7, 1);
        for (damage, tail) in [(2, &after[..]), (2, &after[..9]), (1 << 20, &[])] {
            let mut bad = batch(options, 3..4, 1);
            bad[..8].copy_from_slice(&(3i64 + damage + 2).to_be_bytes());
            let decoder = Decoder::new(Memory::default());
            let set = load(&decoder, &[&batch(options, 0..3, 1), &bad, tail].concat(), 0);
            let (offsets, error) = drain(&decoder, &mut set.log_end(Offset(7)).until(Offset(7)));
            assert_eq!((offsets, error.unwrap().kind()), (vec![0, 1, 2], &ErrorKind::OutOfOrder));
        }
    }
}

#[test]
fn records_that_were_appended_after_the_logs_end_was_read_are_good() {
    let bytes = [batch(plain(), 2..4, 1), batch(plain(), 4..6, 1)].concat();
    let decoder = Decoder::new(Memory::default());
    let mut set = load(&decoder, &bytes, 0).log_end(Offset(2));
    assert_eq!(drain(&decoder, &mut set), (vec![2, 3, 4, 5], None));
}

#[test]
fn skipping_a_bad_batch_does_not_trust_its_damaged_end() {
    let after = batch(plain(), 3..7, 1);
    for (at, tail, expected) in [(24, &after[..20], 3), (24, &[][..], 1), (70, &[], 3)] {
        let mut bad = batch(plain(), 0..3, 1);
        bad[at] ^= 0x10;
        let decoder = Decoder::new(Memory::default());
        let (_, error) = drain(&decoder, &mut load(&decoder, &[&bad, tail].concat(), 0));
        assert_eq!(error.unwrap().skip_to(), Offset(expected));
    }
}

#[test]
fn small_chunks_after_a_huge_one_pin_little() {
    let zstd = |epoch| plain().codec(Codec::Zstd).leader_epoch(LeaderEpoch(epoch));
    let small = (1..6).map(|n| batch(zstd(n), 199 + i64::from(n)..200 + i64::from(n), 2_000));
    let bytes = [vec![batch(zstd(0), 0..200, 60_000)], small.collect()].concat().concat();
    let decoder = Decoder::new(Memory::default());
    let mut set = load(&decoder, &bytes, 0);
    assert_eq!(next(&decoder, &mut set).unwrap().unwrap().len(), 200);
    // Idle buffers are reused whatever their size while the budget is nearly empty.
    (0..2).for_each(|_| decoder.trim());
    let held: Vec<_> = std::iter::from_fn(|| next(&decoder, &mut set).unwrap()).collect();
    let values = held.iter().flatten().map(|record| record.value().unwrap().trim_ascii());
    assert!(values.eq([b"200", b"201", b"202", b"203", b"204"]));
    let stats = decoder.memory().budget().stats();
    assert!(stats.in_use + stats.overdrawn < 1 << 20, "{stats:?}");
}

#[test]
fn the_cap_on_inflating_is_exact_and_bounds_memory() {
    let bytes = batch(plain().codec(Codec::Zstd), 0..100, 30_000);
    let inflated = batch(plain(), 0..100, 30_000).len() - 61;
    for (cap, refused) in [(inflated, false), (inflated - 1, true), (100_000, true)] {
        let decoder = Decoder::new(Memory::default()).max_inflated_bytes(cap);
        let (offsets, error) = drain(&decoder, &mut load(&decoder, &bytes, 0));
        assert_eq!(error.map(|e| e.kind().clone()), refused.then_some(ErrorKind::TooLarge(cap)));
        assert_eq!(offsets.len(), if refused { 0 } else { 100 });
        assert!(decoder.memory().budget().stats().peak < 4 * cap);
    }
}

#[test]
fn a_batch_larger_than_the_budget_gets_through_even_in_an_oversize_input() {
    let bytes =
        [batch(plain(), 0..60_000, 30), batch(plain().codec(Codec::Lz4), 60_000..60_100, 30_000)];
    let decoder = Decoder::new(Memory::new(1 << 20));
    let (offsets, error) = drain(&decoder, &mut load(&decoder, &bytes.concat(), 0));
    assert_eq!((offsets.len(), error), (60_100, None));
    let stats = decoder.memory().budget().stats();
    assert_eq!((stats.in_use, stats.overdrawn), (0, 0));
}

#[test]
fn held_chunks_stop_the_decoder_until_one_is_dropped() {
    struct Wakes(AtomicUsize);
    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }
    let batches = (0..200).map(|n| batch(plain().codec(Codec::Zstd), n * 10..(n + 1) * 10, 2_000));
    let decoder = Decoder::new(Memory::new(1 << 20));
    let mut set = load(&decoder, &batches.collect::<Vec<_>>().concat(), 0);
    let wakes = Arc::new(Wakes(AtomicUsize::new(0)));
    let waker = Waker::from(wakes.clone());
    let mut cx = Context::from_waker(&waker);

    let mut held = Vec::new();
    while let Poll::Ready(chunk) = decoder.poll_chunk(&mut cx, &mut set) {
        held.push(chunk.unwrap().unwrap());
    }
    let stats = decoder.memory().budget().stats();
    assert!(stats.in_use <= 1 << 20 && stats.overdrawn == 0, "{stats:?}");
    assert_eq!(wakes.0.load(Ordering::Relaxed), 0);

    let next_offset = held.last().unwrap().position().next_offset().0;
    held.clear();
    assert_eq!(wakes.0.load(Ordering::Relaxed), 1);
    assert_eq!(drain(&decoder, &mut set), ((next_offset..2_000).collect(), None));
}

#[test]
fn a_warm_decoder_allocates_nothing() {
    for options in formats() {
        let batches = (0..40).map(|n| batch(options, n * 140..(n + 1) * 140, 100));
        let bytes = batches.collect::<Vec<_>>().concat();
        let decoder = Decoder::new(Memory::default());
        let [.., warm] = [0; 3].map(|_| {
            let mut set = load(&decoder, &bytes, 0);
            klamm_malloc_count::on_this_thread(|| {
                decoder.hide_aborted(&mut set, [(ProducerId(1), Offset(0))]);
                std::iter::from_fn(|| next(&decoder, &mut set).unwrap()).map(|c| c.len()).sum()
            })
        });
        assert_eq!(warm, (5_600usize, 0), "{options:?}");
    }
}
