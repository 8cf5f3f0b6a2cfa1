//! A folder that a broker is still working in.

use std::fs;
use std::path::Path;

use klamm_segment::{ErrorKind, Offset, Settings, StopReason};

use crate::support::*;

/// Drops a file from the page cache, where the system lets a process do that.
pub(crate) fn evict(path: &Path) {
    let file = fs::File::open(path).unwrap();
    file.sync_all().unwrap();
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

#[tokio::test]
async fn polling_follows_the_high_watermark_through_appends_and_rolls() {
    let mut log = Log::plain(0, 1, 10);
    let disk = Disk::with(&log.segments());
    disk.checkpoint("replication", 50);
    let archive = open(disk.path(), Settings::new()).await;
    let mut cursor = archive.cursor(&orders()).await.unwrap();
    assert_eq!(read(&mut cursor).await, range(0..50));
    assert_eq!(stop(&cursor), (StopReason::HighWatermark, 50));
    assert_eq!(archive.end_offset(&orders()).await.unwrap(), Offset(50));

    // The old segment grew before the new one appeared.
    disk.write(&orders(), &log.fill(5, 10, 100).roll().fill(5, 10, 100).segments());
    assert_eq!(read(&mut cursor).await, range(0..0));
    disk.checkpoint("replication", 180);
    assert_eq!(read(&mut cursor).await, range(50..180));
}

#[tokio::test]
async fn what_is_rewritten_above_the_high_watermark_is_read_as_rewritten() {
    let disk = Disk::with(&Log::plain(0, 1, 10).segments());
    disk.checkpoint("replication", 50);
    let mut cursor = disk.cursor(Settings::new()).await;
    assert_eq!(cursor.next().await.unwrap().unwrap().len(), 50);

    disk.write(&orders(), &Log::plain(0, 1, 5).fill(10, 5, 20).segments());
    disk.checkpoint("replication", 100);
    let chunk = cursor.next().await.unwrap().unwrap();
    assert_eq!(offsets(&chunk).collect::<Vec<_>>(), range(50..100));
    assert!(chunk.iter().all(|record| record.value().unwrap().len() == 20));
}

#[tokio::test]
async fn a_batch_is_returned_once_it_is_written_in_full() {
    let whole = Log::plain(0, 1, 3).segments().remove(0);
    let last = whole.batches[2].1;
    // With `preallocate`, zeros follow what is written.
    for zeros in [0, 5000] {
        let disk = Disk::with(std::slice::from_ref(&whole));
        let write = |len: usize| {
            let mut bytes = whole.log[..len].to_vec();
            bytes.resize(len.max(zeros), 0);
            fs::write(disk.file(0, "log"), bytes).unwrap();
        };
        write(last);
        let mut cursor = disk.cursor(Settings::new()).await;
        assert_eq!((read(&mut cursor).await, stop(&cursor)), (range(0..20), (StopReason::End, 20)));
        for written in [8, 12, 17, 500] {
            write(last + written);
            assert_eq!(read(&mut cursor).await, range(0..0), "{zeros}, {written}");
            assert_eq!(stop(&cursor), (StopReason::CutOff, 20));
        }
        write(whole.log.len());
        assert_eq!(read(&mut cursor).await, range(20..30));
    }
}

#[tokio::test]
async fn the_zeros_in_active_indexes_are_not_entries() {
    let mut segment = Log::plain(0, 1, 100).segments().remove(0);
    segment.index.resize(10_485_760, 0);
    // The last entry of an active time index is not the latest time.
    segment.times.truncate(5 * 12);
    segment.times.resize(10_485_756, 0);
    // Only a start from the index gets past this.
    segment.log[8] = 0xff;
    let disk = Disk::with(&[segment]);
    let archive = open(disk.path(), Settings::new()).await;
    assert_eq!(read(&mut archive.cursor_at(&orders(), Offset(905))).await, range(905..1000));
    assert_eq!(archive.offset_for_time(&orders(), 9_051).await.unwrap(), Some(Offset(906)));
}

#[tokio::test]
async fn a_deleted_segment_is_read_on_while_open_and_not_listed() {
    let disk = Disk::with(&Log::plain(0, 3, 10).segments());
    let mut cursor = disk.cursor(Settings::new().max_range_bytes(2000)).await;
    let first = cursor.next().await.unwrap().unwrap().len() as i64;
    for (base, extension) in [0, 100].into_iter().flat_map(|it| [(it, "log"), (it, "index")]) {
        fs::rename(disk.file(base, extension), disk.file(base, &format!("{extension}.deleted")))
            .unwrap();
    }
    let (rest, error) = try_read(&mut cursor).await;
    let error = error.unwrap();
    assert_eq!((rest, error.kind()), (range(first..100), ErrorKind::OutOfRange));
    assert_eq!(lost(&error), (100, Some(200)));
}

#[tokio::test]
async fn each_stage_of_a_compaction_reads_whole() {
    let disk = Disk::with(&Log::plain(0, 4, 10).segments());
    // The segments at 100 and 200 become one, without the offsets from 150 to 250.
    let mut merged = Log::plain(100, 1, 5);
    let merged = merged.skip(100).fill(5, 10, 100).segments().remove(0);
    let compacted = [range(0..150), range(250..400)].concat();
    let mut early = disk.cursor(Settings::new()).await;
    assert_eq!(early.next().await.unwrap().unwrap().len(), 100);
    let all = async || read(&mut disk.cursor(Settings::new()).await).await;

    fs::write(disk.file(100, "log.cleaned"), &merged.log[..3000]).unwrap();
    assert_eq!(all().await, range(0..400));
    fs::write(disk.file(100, "log.cleaned"), &merged.log).unwrap();
    fs::rename(disk.file(100, "log.cleaned"), disk.file(100, "log.swap")).unwrap();
    for base in [100, 200] {
        assert_eq!(all().await, compacted);
        fs::rename(disk.file(base, "log"), disk.file(base, "log.deleted")).unwrap();
    }
    assert_eq!(all().await, compacted);
    // The old index is still there, and points to other bytes.
    fs::rename(disk.file(100, "log.swap"), disk.file(100, "log")).unwrap();
    assert_eq!(read(&mut early).await, compacted[100..]);
    early.seek(Offset(199));
    assert_eq!(read(&mut early).await, range(250..400));
}

#[tokio::test]
async fn a_topic_that_was_created_anew_voids_the_position() {
    let disk = Disk::with(&Log::plain(0, 1, 5).segments());
    let metadata = disk.path().join("orders-0/partition.metadata");
    fs::write(&metadata, "version: 0\ntopic_id: qwGO7z8gREq0SJaT2rviEQ").unwrap();
    let mut cursor = disk.cursor(Settings::new()).await;
    read(&mut cursor).await;
    disk.write(&orders(), &Log::plain(0, 1, 9).segments());
    fs::write(&metadata, "version: 0\ntopic_id: LJrNCEbNRkWwF4JoT0MhkA").unwrap();
    let error = cursor.next().await.unwrap_err();
    assert_eq!((error.kind(), lost(&error)), (ErrorKind::OutOfRange, (50, Some(0))));
    cursor.seek(Offset(0));
    assert_eq!(read(&mut cursor).await, range(0..90));
}

#[tokio::test]
async fn folders_that_are_being_moved_or_deleted_are_no_partitions() {
    let disk = Disk::with(&Log::plain(0, 1, 1).segments());
    for ending in ["delete", "future", "stray"] {
        let name = format!("orders-1.0123456789abcdef0123456789abcdef-{ending}");
        fs::create_dir(disk.path().join(name)).unwrap();
    }
    assert_eq!(
        open(disk.path(), Settings::new()).await.partitions(None).await.unwrap(),
        [orders()]
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn reading_leaves_the_page_cache_as_it_was() {
    use rustix::fs::{Advice, fadvise};
    use rustix::io::{ReadWriteFlags, preadv2};

    /// How many of 16 places in a file are cached. Asking may bring them in.
    fn cached(path: &Path) -> u64 {
        let file = fs::File::open(path).unwrap();
        fadvise(&file, 0, None, Advice::Random).unwrap();
        let step = file.metadata().unwrap().len() / 16;
        let hit = |at| {
            preadv2(&file, &mut [std::io::IoSliceMut::new(&mut [0])], at, ReadWriteFlags::NOWAIT)
        };
        (0..16).filter(|place| hit(place * step + step / 2).is_ok()).count() as u64
    }

    let log = crate::downloads::large(2, 4 * MIB);
    let disk = Disk::with(&log.segments());
    let (old, recent) = (disk.file(0, "log"), disk.file(1024, "log"));
    evict(&old);
    if cached(&old) > 4 || cached(&recent) < 16 {
        return eprintln!("skipped: this file system does not show what it has cached");
    }
    evict(&old);
    assert_eq!(read(&mut disk.cursor(Settings::new()).await).await, log.offsets);
    assert!(cached(&old) <= 4, "the old segment is left in the cache");
    assert_eq!(cached(&recent), 16);
}

#[tokio::test]
async fn a_high_watermark_that_nothing_follows_is_the_end() {
    let log = Log::plain(0, 2, 3);
    let disk = Disk::with(&log.segments());
    disk.checkpoint("replication-offset-checkpoint", log.end());
    let mut cursor = disk.cursor(Settings::new()).await;
    assert_eq!(read(&mut cursor).await, range(0..log.end()));
    assert_eq!(stop(&cursor), (StopReason::End, log.end()));
}
