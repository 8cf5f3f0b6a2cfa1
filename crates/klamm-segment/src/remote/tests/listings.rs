//! Unfinished uploads, duplicates, and objects that come, go and change.

use super::fake::{Fake, Fault};
use super::uploads::{Aiven, KIP405, kip405, pinterest};
use super::*;

async fn list(store: &Fake) -> (Vec<i64>, Vec<i64>) {
    let listing = open(store.clone()).await.unwrap().list(&orders(0)).await.unwrap();
    (bases(&listing), listing.unfinished.iter().map(|base| base.0).collect())
}

#[tokio::test]
async fn pinterests_segments_need_all_three_objects() {
    let store = Fake::default();
    let uploads: [&[_]; 4] =
        [&["log"], &["index", "timeindex"], &["log", "timeindex"], &["log", "index"]];
    for (base, extensions) in uploads.into_iter().enumerate() {
        store.touch(&format!("orders-0/{base:020}"), extensions);
    }
    pinterest(&store, "orders-0", 9);
    assert_eq!(list(&store).await, (vec![9], vec![0, 1, 2, 3]));
}

#[tokio::test]
async fn kafkas_segments_need_their_snapshot_and_may_come_twice() {
    let (store, folder) = (Fake::default(), format!("orders-0-{}", IDS[0]));
    [5, 7].into_iter().for_each(|base| kip405(&store, &folder, base));
    store.touch(&format!("{folder}/{:020}-{}", 0, IDS[1]), &KIP405[1..]);
    store.touch(&format!("{folder}/{:020}-{}", 5, IDS[1]), &KIP405);
    store.touch(&format!("{folder}/{:020}-{}", 7, IDS[1]), &KIP405[..4]);
    assert_eq!(list(&store).await, (vec![5, 5, 7], vec![0, 7]));

    let remote = open(store).await.unwrap();
    for segment in remote.list(&orders(0)).await.unwrap().segments {
        let own_key = read_all(&remote, &segment, Part::Log).await.unwrap();
        assert_eq!(segment.name.as_bytes(), [b"fake://", &*own_key].concat());
    }
}

#[tokio::test]
async fn a_listing_made_during_an_upload_hides_no_aborted_transaction() {
    let (store, folder) = (Fake::default(), format!("orders-0-{}", IDS[0]));
    let stems = [0, 5].map(|base| format!("{folder}/{base:020}-{}", IDS[0]));
    for stem in &stems {
        store.touch(stem, &KIP405);
        store.touch(stem, &["txnindex"]);
    }
    let remote = open(store.clone()).await.unwrap();
    let during_first = vec![".txnindex".to_owned(), format!("{}.snapshot", stems[1])];
    store.state().missed.extend([during_first, vec![format!("{}.txnindex", stems[1])]]);

    for expected in [&[0][..], &[0, 5]] {
        let listing = remote.list(&orders(0)).await.unwrap();
        assert_eq!(bases(&listing), expected);
        assert_eq!(listing.unfinished.len(), 2 - expected.len());
        for segment in &listing.segments {
            assert!(remote.describe(segment).await.unwrap().part_len(Part::TxnIndex).is_some());
        }
    }
}

#[tokio::test]
async fn aivens_segments_need_all_three_objects_and_a_written_manifest() {
    let store = Fake::default();
    let uploads = [0, 10, 20, 30, 40].map(|base| Aiven::plain("", "orders", IDS[0], 0, base));
    uploads.iter().for_each(|upload| upload.put(&store));
    store.remove(&format!("{}.log", uploads[0].stem));
    store.remove(&format!("{}.indexes", uploads[1].stem));
    store.remove(&format!("{}.rsm-manifest", uploads[3].stem));
    store.put(format!("{}.rsm-manifest", uploads[4].stem), "");
    assert_eq!(list(&store).await, (vec![20], vec![0, 10, 30, 40]));
}

#[tokio::test]
async fn pages_may_be_short_unordered_and_overlapping() {
    let store = Fake::default();
    (0..12).for_each(|base| pinterest(&store, "c/orders-0", base));
    (1..5).for_each(|index| pinterest(&store, &format!("c/orders-{index}"), 0));
    store.state().page_len = Some(2);
    assert_eq!(list(&store).await, ((0..12).collect(), vec![]));
    let partitions = open(store).await.unwrap().partitions(None).await.unwrap();
    assert_eq!(partitions, [0, 1, 2, 3, 4].map(orders));
}

#[tokio::test]
async fn a_listing_that_repeats_its_page_ends() {
    let store = Fake::default();
    pinterest(&store, "orders-0", 0);
    let remote = open(store.clone()).await.unwrap();
    store.state().faults.extend([Fault::SamePage; 2]);
    assert_fails(remote.list(&orders(0)).await, ErrorKind::Unavailable, &["does not end"]);
}

#[tokio::test]
async fn a_manifest_is_fetched_once_and_only_when_needed() {
    let store = Fake::default();
    (0..5).for_each(|n| Aiven::plain("", "orders", IDS[0], 0, n * 10).put(&store));
    let remote = open(store.clone()).await.unwrap();
    for _ in 0..2 {
        let listing = remote.list(&orders(0)).await.unwrap();
        for index in [0, 3] {
            let details = remote.describe(&listing.segments[index]).await.unwrap();
            assert_eq!(details.end.unwrap().0, index as i64 * 10 + 10);
        }
        assert_eq!(store.state().gets.len(), 2);
    }
}

#[tokio::test]
async fn a_new_listing_follows_what_vanished_or_changed() {
    let store = Fake::default();
    (0..2).for_each(|base| pinterest(&store, "orders-0", base));
    let remote = open(store.clone()).await.unwrap();
    let old = remote.list(&orders(0)).await.unwrap().segments;
    store.remove(&format!("orders-0/{:020}", 0));
    store.put(format!("orders-0/{:020}.log", 1), "from another broker");
    pinterest(&store, "orders-0", 2);

    for (segment, kind) in old.iter().zip([ErrorKind::Vanished, ErrorKind::Changed]) {
        assert_fails(read_all(&remote, segment, Part::Log).await, kind, &[&segment.name]);
    }
    let new = remote.list(&orders(0)).await.unwrap();
    assert_eq!(bases(&new), [1, 2]);
    let again = first_segment(&remote).await;
    assert!(Arc::ptr_eq(&again.name, &new.segments[0].name));
    assert!(!Arc::ptr_eq(&again.name, &old[1].name));
    assert_eq!(
        read_all(&remote, &new.segments[0], Part::Log).await.unwrap(),
        b"from another broker"
    );
}
