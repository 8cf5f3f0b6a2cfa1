//! Ranges of a log that Aiven's plugin compressed.

use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::timeout;

use super::fake::{Fake, Fault};
use super::uploads::Aiven;
use super::*;
use crate::store::StoreErrorKind::Transient;

async fn ready(upload: &Aiven, memory: &Memory) -> (Fake, Remote, RemoteSegment) {
    let store = upload.alone();
    let remote = Remote::open(Arc::new(store.clone()), None, 2, memory.clone()).await.unwrap();
    let segment = first_segment(&remote).await;
    store.state().gets.clear();
    (store, remote, segment)
}

#[tokio::test]
async fn every_range_gives_the_original_however_the_body_is_cut() {
    for len in [0, 7, 10, 30, 35] {
        let original = pattern(len);
        let (store, remote, segment) =
            ready(&Aiven::compressed(&original, 10), &Memory::default()).await;
        for (start, end) in (0..=len).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            store.state().pace = Some((1 + (start + end) % 25, Duration::ZERO));
            let mut bytes = vec![0; end - start];
            remote.read(&segment, Part::Log, start as u64, &mut bytes).await.unwrap();
            assert_eq!(bytes, original[start..end], "{start}..{end} of {len}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn aligned_ranges_fetch_each_byte_once_and_take_no_memory() {
    let (original, memory) = (pattern(1_000_000), Memory::default());
    let upload = Aiven::compressed(&original, 300_000);
    let (store, remote, segment) = ready(&upload, &memory).await;
    store.state().pace = Some((10_007, Duration::ZERO));
    store.state().faults.push_back(Fault::Fail(100_000, Transient));

    let step = 2 * remote.describe(&segment).await.unwrap().alignment;
    let mut bytes = vec![0; original.len()];
    for (at, into) in (0..).map(|n| n * step).zip(bytes.chunks_mut(step as usize)) {
        remote.read(&segment, Part::Log, at, into).await.unwrap();
    }
    assert!(bytes == original);
    let gets: Vec<_> = store.state().gets.iter().map(|(_, range)| range.clone()).collect();
    let middle = gets[0].end;
    assert_eq!(gets, [0..middle, 100_000..middle, middle..upload.log.len() as u64]);
    let stats = memory.budget().stats();
    assert_eq!((stats.in_use, stats.idle), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn parts_of_chunks_are_read_while_their_callers_hold_all_the_memory() {
    let (original, memory) = (pattern(200_000), Memory::new(Memory::MIN_LIMIT));
    let (store, remote, segment) = ready(&Aiven::compressed(&original, 65_536), &memory).await;
    store.state().pace = Some((20_000, Duration::from_millis(1)));
    let mut buffers: Vec<_> = std::iter::from_fn(|| memory.input().try_get(65_536)).collect();

    let reads = buffers.iter_mut().map(|it| remote.read(&segment, Part::Log, 99, it.spare_mut()));
    timeout(Duration::from_secs(3600), try_join_all(reads)).await.expect("a deadlock").unwrap();
    assert!(buffers.iter_mut().all(|it| it.spare_mut()[..65_536] == original[99..][..65_536]));
}

#[tokio::test]
async fn a_chunk_that_is_not_what_the_manifest_says_is_refused() {
    let frame = |len| zstd::bulk::compress(&pattern(len), 1).unwrap();
    let good = frame(100);
    let bad = [
        frame(99),
        frame(101),
        zstd::bulk::compress(&vec![0; 1 << 22], 1).unwrap(),
        zstd::encode_all(&[0; 101][..], 19).unwrap(),
        good[..good.len() - 1].to_vec(),
        [&good[..], b"?"].concat(),
        [frame(50), frame(50)].concat(),
        vec![0xff; 40],
    ];
    for bad in bad {
        let upload = Aiven::of_frames(vec![good.clone(), bad, good.clone()], 300, 100);
        let (_, remote, segment) = ready(&upload, &Memory::default()).await;
        let place = format!("{}, byte {}: a compressed chunk", segment.name, good.len());
        assert_fails(read_all(&remote, &segment, Part::Log).await, ErrorKind::BadData, &[&place]);
        remote.read(&segment, Part::Log, 200, &mut [0; 100]).await.unwrap();
    }
}
