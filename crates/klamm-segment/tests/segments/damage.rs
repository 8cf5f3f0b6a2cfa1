//! Damage gives the good records before it, then says where it is, and can be skipped.

use klamm_segment::{Archive, Cursor, ErrorKind, Offset, Settings};

use crate::support::*;

/// Reads to the end, and gives up on whatever an error says to.
async fn salvage(cursor: &mut Cursor) -> (Vec<i64>, Vec<std::ops::Range<i64>>) {
    let (mut all, mut given_up) = (Vec::new(), Vec::new());
    loop {
        let (read, error) = try_read(cursor).await;
        all.extend(read);
        let Some(error) = error else { return (all, given_up) };
        let (from, to) = lost(&error);
        assert!(to.is_none_or(|to| to > from), "{error}");
        given_up.push(from..to.unwrap_or(i64::MAX));
        match to {
            Some(to) => cursor.seek(Offset(to)),
            None => return (all, given_up),
        }
    }
}

#[tokio::test]
async fn each_kind_of_damage_is_named_with_its_file_byte_and_offset() {
    type Damage = fn(&mut Vec<u8>, usize);
    let cases: [(&str, Damage); 11] = [
        ("CRC mismatch", |log, at| log[at + 200] ^= 1),
        ("CRC mismatch", |log, at| log[at + 24] = 1),
        ("CRC mismatch", |log, at| log[at + 26] = 2),
        ("CRC mismatch", |log, at| log[at + 11] ^= 4),
        ("out of order", |log, at| log[at + 6] += 1),
        ("out of order", |log, at| log[at + 7] -= 1),
        ("out of order", |log, at| log[at + 7] += 1),
        ("unknown magic 9", |log, at| log[at + 16] = 9),
        ("is impossible", |log, at| log[at + 8] = 0x80),
        ("filled with zeros", |log, at| log[at..at + 2000].fill(0)),
        ("ends 30 bytes into a batch", |log, at| log.truncate(at + 30)),
    ];
    for (what, damage) in cases {
        let mut segments = Log::plain(0, 2, 30).segments();
        let (offset, byte) = segments[0].batches[11];
        damage(&mut segments[0].log, byte);
        let everywhere = Everywhere::new(&segments);
        for size in [1, 3000, MIB] {
            for mut cursor in everywhere.cursors(Settings::new().max_range_bytes(size)).await {
                let (before, error) = try_read(&mut cursor).await;
                let error = error.unwrap();
                let message = error.to_string();
                assert_eq!(
                    (before, error.kind()),
                    (range(0..offset), ErrorKind::BadData),
                    "{message}"
                );
                assert!(
                    message.starts_with("topic orders, partition 0, offset 110: "),
                    "{message}"
                );
                assert!(message.contains(&format!(".log, byte {byte}: ")), "{message}");
                assert!(message.contains(what), "{message} should say {what}");
                assert_eq!(cursor.next().await.unwrap_err().to_string(), message);

                let (after, given_up) = salvage(&mut cursor).await;
                let resumed = given_up.last().unwrap().end;
                assert_eq!(after, range(resumed..600), "{message}");
                assert!(resumed <= if what.starts_with("ends") { 300 } else { 200 }, "{message}");
            }
        }
    }
}

#[tokio::test]
async fn no_flipped_bit_in_a_header_loses_or_invents_a_record_unreported() {
    let mut log = Log::starting_at(0);
    log.fill(2, 3, 8).append(Some(1), 2, 8).abort(1).append(Some(1), 2, 8).commit(1).fill(1, 3, 8);
    log.roll().fill(1, 3, 8);
    let (segments, expected) = (log.segments(), log.committed());
    let mut random = fastrand::Rng::with_seed(1);
    for at in segments[0].batches.iter().flat_map(|(_, byte)| *byte..byte + 70) {
        let mut damaged = segments.clone();
        damaged[0].log[at] ^= 1 << random.u8(0..8);
        let uploader = [Uploader::Kip405, Uploader::Aiven][at % 2];
        let settings = committed().max_range_bytes([1, 200, MIB][at % 3]);
        let mut cursor = Bucket::with(uploader, &damaged).cursor(settings).await;
        let from = random.i64(0..2) * random.i64(0..log.end());
        cursor.seek(Offset(from));
        let (read, given_up) = salvage(&mut cursor).await;
        let kept = |offset: &i64| *offset >= from && !given_up.iter().any(|it| it.contains(offset));
        assert_eq!(read, expected.iter().copied().filter(kept).collect::<Vec<_>>(), "byte {at}");
    }
}

#[tokio::test]
async fn a_batch_that_claims_the_rest_of_its_segment_hides_nothing_even_if_its_crc_passes() {
    for (batch, claimed_end) in [(11, 300), (11, 1_000_000), (29, 350)] {
        let mut segments = Log::plain(0, 2, 30).segments();
        let (offset, byte) = segments[0].batches[batch];
        let last_delta = i32::try_from(claimed_end - offset - 1).unwrap();
        segments[0].log[byte + 23..][..4].copy_from_slice(&last_delta.to_be_bytes());
        let (disk, decoder) = (Disk::with(&segments), budget(8 * MIB).check_crcs(false));
        let archive = Archive::open(disk.path(), Settings::new(), decoder).await.unwrap();
        let (read, given_up) = salvage(&mut archive.cursor_at(&orders(), Offset(0))).await;
        assert_eq!(given_up, std::slice::from_ref(&(offset..offset + 10)));
        assert_eq!(read, [range(0..offset), range(offset + 10..600)].concat());
    }
}

#[tokio::test]
async fn a_sets_error_names_its_origin_when_it_is_decoded_later() {
    let mut segments = Log::plain(0, 1, 5).segments();
    let byte = segments[0].batches[2].1;
    segments[0].log[byte + 100] ^= 1;
    let disk = Disk::with(&segments);
    let archive = open(disk.path(), Settings::new()).await;
    let mut set = archive.cursor_at(&orders(), Offset(12)).next_set().await.unwrap().unwrap();
    assert_eq!(archive.decoder().next_chunk(&mut set).await.unwrap().unwrap().len(), 8);
    let error = archive.decoder().next_chunk(&mut set).await.unwrap_err();
    assert_eq!(error.origin(), Some((disk.file(0, "log").to_str().unwrap(), byte as u64)));
    assert_eq!((error.offset(), error.skip_to()), (Offset(20), Offset(30)));
}

#[tokio::test]
async fn a_cut_active_segment_is_damage_if_the_broker_had_counted_what_is_missing() {
    let mut segments = Log::plain(0, 1, 20).segments();
    let byte = segments[0].batches[2].1;
    segments[0].log[byte + 9] = 0x7f;
    let by_index = Disk::with(&segments);
    segments[0].index.clear();
    let by_watermark = Disk::with(&segments);
    by_watermark.checkpoint("replication", 200);
    for disk in [by_index, by_watermark] {
        let (before, error) = try_read(&mut disk.cursor(Settings::new()).await).await;
        assert_eq!((before, error.unwrap().kind()), (range(0..20), ErrorKind::BadData));
    }
}

#[tokio::test]
async fn a_read_up_to_the_end_offset_reaches_damage_in_the_tail() {
    let mut segments = Log::plain(0, 1, 20).segments();
    *segments[0].log.last_mut().unwrap() ^= 1;
    for archive in Everywhere::new(&segments).open(&Settings::new(), MIB).await {
        let mut cursor = archive.cursor(&orders()).await.unwrap();
        cursor.set_until(Some(archive.end_offset(&orders()).await.unwrap()));
        let (before, error) = try_read(&mut cursor).await;
        assert_eq!((before, error.unwrap().kind()), (range(0..190), ErrorKind::BadData));
    }
}

#[tokio::test]
async fn a_bad_index_means_a_scan() {
    type Damage = fn(&mut Vec<u8>);
    let cases: [Damage; 6] = [
        Vec::clear,
        |index| index.truncate(index.len() - 3),
        |index| index.iter_mut().for_each(|byte| *byte = byte.wrapping_mul(31) ^ 0x55),
        // Positions inside batches, positions past the end, and those of later batches.
        |index| index.chunks_mut(8).for_each(|entry| entry[7] ^= 1),
        |index| index.chunks_mut(8).for_each(|entry| entry[4] = 1),
        |index| {
            (8..index.len()).step_by(8).for_each(|at| index.copy_within(at + 4..at + 8, at - 4))
        },
    ];
    for damage in cases {
        let mut segments = Log::plain(0, 1, 50).segments();
        damage(&mut segments[0].index);
        segments[0].times.reverse();
        for archive in Everywhere::new(&segments).open(&Settings::new(), MIB).await {
            for from in [5, 215, 333, 499] {
                assert_eq!(
                    read(&mut archive.cursor_at(&orders(), Offset(from))).await,
                    range(from..500)
                );
                let found = archive.offset_for_time(&orders(), from * 10).await.unwrap();
                assert_eq!(found, Some(Offset(from)));
            }
            assert_eq!(archive.end_offset(&orders()).await.unwrap(), Offset(500));
        }
    }
}

#[tokio::test]
async fn a_damaged_checkpoint_is_not_taken_for_none() {
    let disk = Disk::with(&Log::plain(0, 1, 1).segments());
    std::fs::write(disk.path().join("replication-offset-checkpoint"), "0\n1\norders 0 x\n")
        .unwrap();
    let error = open(disk.path(), Settings::new()).await.cursor(&orders()).await.unwrap_err();
    assert!(error.to_string().contains("replication-offset-checkpoint, line 3"), "{error}");
}

#[tokio::test]
async fn a_seek_does_not_trust_the_offset_of_the_batch_that_it_lands_on() {
    let mut segments = Log::plain(0, 1, 20).segments();
    // The second index entry leads to it. It now claims to start at 77, not 80.
    let (offset, byte) = segments[0].batches[8];
    assert_eq!(segments[0].index[12..16], (byte as u32).to_be_bytes());
    segments[0].log[byte + 7] -= 3;
    segments[0].index[11] -= 5;
    let disk = Disk::with(&segments);
    let mut cursor =
        open(disk.path(), Settings::new()).await.cursor_at(&orders(), Offset(offset + 5));
    let (read, error) = try_read(&mut cursor).await;
    assert_eq!((read, lost(&error.unwrap())), (vec![], (85, Some(90))));
}
