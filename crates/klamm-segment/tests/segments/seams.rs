//! Holes, overlaps, duplicates and objects that come and go.

use klamm_segment::store::StoreErrorKind;
use klamm_segment::{ErrorKind, Offset, Settings, StopReason};

use crate::support::*;

/// The offsets from `base` to `end`, in one segment.
fn copy(base: i64, end: i64) -> Segment {
    Log::plain(base, 1, (end - base) as usize / 10).segments().remove(0)
}

/// Each offset with the length of its value, by which the tests tell one leader's from another's.
async fn lengths(bucket: &std::sync::Arc<Bucket>) -> Vec<(i64, usize)> {
    let (mut cursor, mut read) = (bucket.cursor(Settings::new()).await, Vec::new());
    while let Some(chunk) = cursor.next().await.unwrap() {
        read.extend(chunk.iter().map(|it| (it.offset().0, it.value().unwrap().len())));
    }
    read
}

#[tokio::test]
async fn a_missing_segment_is_a_gap_until_the_caller_skips_it() {
    for mut cursor in
        Everywhere::new(&[copy(0, 100), copy(200, 300)]).cursors(Settings::new()).await
    {
        let (before, error) = try_read(&mut cursor).await;
        let error = error.unwrap();
        assert_eq!(
            (before, error.kind(), lost(&error)),
            (range(0..100), ErrorKind::Gap, (100, Some(200)))
        );
        assert!(error.to_string().contains("offsets 100 to 199 are missing"), "{error}");
        assert_eq!(cursor.next().await.unwrap_err().kind(), ErrorKind::Gap);

        cursor.seek(Offset(150));
        assert_eq!(lost(&cursor.next().await.unwrap_err()), (150, Some(200)));
        cursor.seek(error.skip_to().unwrap());
        assert_eq!(read(&mut cursor).await, range(200..300));
    }
}

#[tokio::test]
async fn compaction_explains_a_hole_only_where_it_is_possible() {
    let mut log = Log::starting_at(0);
    log.fill(1, 10, 100).skip(5).fill(20, 10, 100);
    let segments = [log.segments().remove(0), copy(300, 320)];
    let everywhere = Everywhere::new(&segments);
    let cursors = everywhere.cursors(Settings::new()).await;
    // The seek passes over the hole that shows compaction.
    for (mut cursor, may_be_compacted) in cursors.into_iter().zip([true, true, false, false, false])
    {
        cursor.seek(Offset(210));
        let (read, error) = try_read(&mut cursor).await;
        match may_be_compacted {
            true => assert_eq!(read, [range(210..215), range(300..320)].concat(), "{error:?}"),
            false => assert_eq!(lost(&error.unwrap()), (215, Some(300))),
        }
    }
}

#[tokio::test]
async fn the_cleaners_checkpoint_or_a_setting_explains_a_hole_but_not_a_lost_log() {
    let disk = Disk::with(&[copy(0, 100), copy(200, 300)]);
    let all = [range(0..100), range(200..300)].concat();
    assert_eq!(read(&mut disk.cursor(Settings::new().compacted(true)).await).await, all);
    disk.checkpoint("cleaner", 100);
    assert!(try_read(&mut disk.cursor(Settings::new()).await).await.1.is_some());
    disk.checkpoint("cleaner", 200);
    assert_eq!(read(&mut disk.cursor(Settings::new()).await).await, all);

    std::fs::write(disk.file(100, "index"), []).unwrap();
    let error = try_read(&mut disk.cursor(Settings::new()).await).await.1.unwrap();
    assert!(error.to_string().contains("only some files of segment 100"), "{error}");
}

#[tokio::test]
async fn a_position_before_the_first_offset_does_not_jump_forward() {
    for mut cursor in Everywhere::new(&[copy(1000, 1100)]).cursors(Settings::new()).await {
        cursor.seek(Offset(10));
        let error = cursor.next().await.unwrap_err();
        assert_eq!((error.kind(), lost(&error)), (ErrorKind::OutOfRange, (10, Some(1000))));
        assert_eq!(cursor.position(), Offset(10));
    }
}

#[tokio::test]
async fn a_partial_upload_is_no_start_and_in_the_middle_is_a_gap() {
    let lacking = [(Uploader::Pinterest, ".index"), (Uploader::Pinterest, ".log")];
    let others = [(Uploader::Kip405, ".snapshot"), (Uploader::Aiven, "manifest")];
    for (uploader, ending) in lacking.into_iter().chain(others) {
        let bucket = Bucket::with(uploader, &Log::plain(0, 4, 10).segments());
        bucket.remove(0, ending);
        bucket.remove(200, ending);
        let mut cursor = bucket.cursor(Settings::new().compacted(true)).await;
        let (before, error) = try_read(&mut cursor).await;
        assert_eq!((before, lost(&error.unwrap())), (range(100..200), (200, Some(300))));

        bucket.upload(uploader, &orders(), &[copy(200, 300)], 0);
        assert_eq!(read(&mut cursor).await, range(200..400));
    }
}

#[tokio::test]
async fn duplicates_and_overlaps_give_each_record_once() {
    let cases: [&[(i64, i64)]; 4] = [
        &[(0, 100), (100, 200), (150, 300)],
        &[(0, 100), (100, 200), (90, 250), (250, 300)],
        &[(0, 100), (100, 120), (120, 140), (140, 160), (160, 180), (50, 280), (280, 300)],
        &[(0, 100), (0, 200), (0, 150), (200, 250), (190, 300)],
    ];
    for (uploader, case) in Uploader::ALL.into_iter().flat_map(|it| cases.map(|case| (it, case))) {
        let bucket = Bucket::with(uploader, &[]);
        // Pinterest's uploader overwrites a key, so there the longest has to come last.
        let mut case = case.to_vec();
        case.sort_by_key(|(_, end)| if uploader == Uploader::Pinterest { *end } else { 0 });
        for (attempt, (base, end)) in case.iter().enumerate() {
            bucket.upload(uploader, &orders(), &[copy(*base, *end)], attempt as u8);
        }
        for from in [0, 95, 155, 199, 260] {
            let archive = bucket.open(Settings::new().max_range_bytes(3000)).await;
            let mut cursor = archive.cursor_at(&orders(), Offset(from));
            assert_eq!(read(&mut cursor).await, range(from..300), "{uploader:?}, {case:?}");
            assert_eq!(archive.end_offset(&orders()).await.unwrap(), Offset(300));
        }
    }
}

#[tokio::test]
async fn records_that_an_unclean_election_cut_off_are_not_returned() {
    // The old leader got to 200. The new one had only 150, and a segment that starts lower.
    let mut new = Log::plain(90, 1, 6);
    new.elect(1).fill(5, 10, 50).roll().fill(5, 10, 50);
    for uploader in [Uploader::Kip405, Uploader::Aiven] {
        let bucket = Bucket::with(uploader, &Log::plain(0, 2, 10).segments());
        bucket.upload(uploader, &orders(), &new.segments(), 1);
        let true_log = (0..250).map(|offset| (offset, if offset < 150 { 100 } else { 50 }));
        assert_eq!(lengths(&bucket).await, true_log.collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn records_of_an_epoch_that_the_true_log_lacks_are_not_returned() {
    // The second leader had only 150. Then the first came back, with its 200.
    let (mut second, mut first) = (Log::plain(100, 1, 5), Log::plain(90, 1, 11));
    second.elect(1).fill(10, 10, 30);
    first.elect(2).fill(6, 10, 100).roll().fill(4, 10, 100);
    for uploader in [Uploader::Kip405, Uploader::Aiven] {
        let bucket = Bucket::with(uploader, &[copy(0, 100)]);
        bucket.upload(uploader, &orders(), &second.segments(), 1);
        bucket.upload(uploader, &orders(), &first.segments(), 2);
        assert_eq!(lengths(&bucket).await, Vec::from_iter((0..300).map(|offset| (offset, 100))));
    }
}

#[tokio::test]
async fn a_history_of_leaders_that_cannot_be_fetched_is_not_taken_for_none() {
    for (fault, kind) in
        [(StoreErrorKind::Denied, ErrorKind::Denied), (StoreErrorKind::Other, ErrorKind::Io)]
    {
        let bucket = Bucket::with(Uploader::Kip405, &Log::plain(0, 2, 10).segments());
        {
            let mut state = bucket.state();
            (state.failure, state.failing) = (Some(fault), "leader_epoch_checkpoint");
        }
        let mut cursor = bucket.open(Settings::new()).await.cursor_at(&orders(), Offset(0));
        assert_eq!(cursor.next().await.unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn an_object_that_vanishes_or_changes_is_looked_for_again() {
    let settings = Settings::new().max_range_bytes(2000).max_requests(1);
    for uploader in Uploader::ALL {
        let bucket = Bucket::with(uploader, &[copy(0, 1000)]);
        let mut cursor = bucket.cursor(settings.clone()).await;
        let mut all: Vec<_> = offsets(&cursor.next().await.unwrap().unwrap()).collect();
        // Another replica's copy, in which the same batches lie at other bytes.
        let mut other = Log::starting_at(0);
        other.fill(120, 10, 60);
        bucket.remove(0, "");
        bucket.upload(uploader, &orders(), &other.segments(), 1);
        all.extend(read(&mut cursor).await);
        assert_eq!(all, range(0..1200), "{uploader:?}");
    }
}

#[tokio::test]
async fn last_segments_that_vanish_are_a_gap_and_not_the_end() {
    for gone in [&[0, 1000][..], &[1000]] {
        let bucket = Bucket::with(Uploader::Kip405, &Log::plain(0, 2, 100).segments());
        let mut cursor = bucket.cursor(Settings::new().max_range_bytes(2000)).await;
        cursor.next().await.unwrap();
        gone.iter().for_each(|base| bucket.remove(*base, ""));
        let error = try_read(&mut cursor).await.1.unwrap();
        assert_eq!((error.kind(), error.skip_to()), (ErrorKind::Gap, None), "{gone:?}");
    }
}

#[tokio::test]
async fn retention_that_overtakes_the_reader_is_out_of_range() {
    let bucket = Bucket::with(Uploader::Kip405, &Log::plain(0, 2, 100).segments());
    let mut cursor = bucket.cursor(Settings::new().max_range_bytes(2000)).await;
    cursor.next().await.unwrap();
    bucket.remove(0, "");
    let error = try_read(&mut cursor).await.1.unwrap();
    assert_eq!((error.kind(), error.skip_to()), (ErrorKind::OutOfRange, Some(Offset(1000))));
}

#[tokio::test(start_paused = true)]
async fn a_failed_read_is_an_error_and_the_next_call_goes_on_from_it() {
    let bucket = Bucket::with(Uploader::Pinterest, &[copy(0, 1000)]);
    let mut cursor = bucket.cursor(Settings::new().max_range_bytes(2000)).await;
    let mut all: Vec<_> = offsets(&cursor.next().await.unwrap().unwrap()).collect();
    bucket.state().failure = Some(StoreErrorKind::Denied);
    let (more, error) = try_read(&mut cursor).await;
    assert_eq!(error.unwrap().kind(), ErrorKind::Denied);
    bucket.state().failure = None;
    all.extend(more.into_iter().chain(read(&mut cursor).await));
    assert_eq!(all, range(0..1000));
}

#[tokio::test]
async fn polling_at_the_end_finds_new_uploads_and_downloads_nothing_twice() {
    for uploader in Uploader::ALL {
        let bucket = Bucket::with(uploader, &[copy(0, 100)]);
        let mut cursor = bucket.cursor(Settings::new()).await;
        assert_eq!(read(&mut cursor).await, range(0..100));
        assert_eq!((read(&mut cursor).await, stop(&cursor)), (vec![], (StopReason::End, 100)));
        bucket.upload(uploader, &orders(), &[copy(100, 200)], 0);
        assert_eq!(read(&mut cursor).await, range(100..200));
        assert_eq!(bucket.downloaded(".log"), bucket.stored(".log"));
    }
}
