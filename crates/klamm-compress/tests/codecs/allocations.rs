//! Calls to `malloc`, so the C libraries count too.

use klamm_compress::{Compressor, Decompressor};
use klamm_malloc_count::on_this_thread;

use crate::{FORMS, noise, pack, text};

#[test]
fn nothing_is_allocated_before_first_use() {
    let ((_, decompressor), count) = on_this_thread(|| (Compressor::new(), Decompressor::new()));
    assert_eq!((count, decompressor.heap_bytes()), (0, 0));
}

#[test]
fn a_warm_compressor_allocates_nothing_as_sizes_vary() {
    let (large, small) = (noise(150_000), text(200));
    for &(codec, framing) in FORMS {
        let (mut compressor, mut out) = (Compressor::new(), Vec::new());
        let mut compress = |content: &[u8]| {
            out.clear();
            compressor.compress(codec, framing, content, &mut out).unwrap();
        };
        compress(&large);
        let ((), count) = on_this_thread(|| {
            // zstd reconsiders the size of its tables after 128 calls.
            (0..200).for_each(|_| compress(&small));
            compress(&large);
        });
        assert_eq!(count, 0, "{codec}, {framing:?}");
    }
}

#[test]
fn a_warm_decompressor_allocates_nothing_whether_it_succeeds_or_fails() {
    for &(codec, framing) in FORMS {
        let packed = pack(codec, framing, &text(150_000));
        let (mut decompressor, mut out) = (Decompressor::new(), vec![0; 300_000]);
        let twice = packed.repeat(2);
        let mut round = || {
            decompressor.decompress(codec, framing, &packed, &mut out).unwrap();
            decompressor.decompress(codec, framing, &packed, &mut out[..1000]).unwrap_err();
            _ = decompressor.decompress(codec, framing, &packed[..1000], &mut out);
            _ = decompressor.decompress(codec, framing, &twice, &mut out);
        };
        round();
        assert_eq!(on_this_thread(round).1, 0, "{codec}, {framing:?}");
    }
}

#[test]
fn a_vector_with_enough_capacity_is_not_reallocated() {
    for &(codec, framing) in FORMS {
        let contents = [vec![0; 50_000], text(10), noise(50_000)];
        let inputs = contents.map(|content| pack(codec, framing, &content));
        let (mut decompressor, mut out) = (Decompressor::new(), Vec::with_capacity(50_000));
        decompressor.decompress(codec, framing, &inputs[1], &mut [0; 10]).unwrap();
        let ((), count) = on_this_thread(|| {
            for input in &inputs {
                decompressor.decompress_to_vec(codec, framing, input, &mut out, 1 << 20).unwrap();
            }
        });
        assert_eq!(count, 0, "{codec}, {framing:?}");
    }
}
