//! Finding the layout, the cluster and the topic.

use super::fake::{Fake, Fault};
use super::uploads::{Aiven, hashed, kip405, pinterest};
use super::*;
use crate::Layout;
use crate::store::StoreErrorKind;

async fn open_as(store: &Fake, layout: Layout) -> Result<Remote, Error> {
    Remote::open(Arc::new(store.clone()), Some(layout), 8, Memory::default()).await
}

async fn names(store: Fake, topic: Option<&str>) -> Result<String, Error> {
    let partitions = open(store).await?.partitions(topic).await?;
    Ok(partitions.iter().map(|it| it.to_string()).collect::<Vec<_>>().join(" "))
}

#[test]
fn layouts_parse_from_their_names() {
    assert_eq!(Layout::ALL.map(|it| it.to_string()), ["pinterest", "kip405", "aiven"]);
    assert_eq!(Layout::ALL.map(|it| it.to_string().parse::<Layout>().unwrap()), Layout::ALL);
    assert_fails("s3".parse::<Layout>(), ErrorKind::Settings, &["\"s3\"", "kip405"]);
}

#[tokio::test]
async fn a_topic_is_not_confused_with_one_whose_name_it_starts() {
    let stores: [Fake; 3] = Default::default();
    for (topic, index) in [("t", 1), ("t", 10), ("t-1", 0), ("t-1", 1), ("at", 0)] {
        let base = (topic.len() * 100) as i64 + i64::from(index);
        pinterest(&stores[0], &format!("c/{topic}-{index}"), base);
        kip405(&stores[1], &format!("{topic}-{index}-{}", IDS[1]), base);
        Aiven::plain("", topic, IDS[1], index, base).put(&stores[2]);
    }
    for store in stores {
        assert_eq!(names(store.clone(), None).await.unwrap(), "at-0 t-1 t-10 t-1-0 t-1-1");
        assert_eq!(names(store.clone(), Some("t")).await.unwrap(), "t-1 t-10");
        assert_eq!(names(store.clone(), Some("none")).await.unwrap(), "");
        let remote = open(store).await.unwrap();
        assert_eq!(bases(&remote.list(&TopicPartition::new("t", 1)).await.unwrap()), [101]);
        assert!(bases(&remote.list(&TopicPartition::new("t", 0)).await.unwrap()).is_empty());
    }
}

#[tokio::test]
async fn one_topic_is_found_without_listing_the_objects_of_others() {
    let stores: [Fake; 4] = Default::default();
    for (topic, base) in (0..20).flat_map(|topic| (0..30).map(move |base| (topic, base))) {
        pinterest(&stores[0], &format!("a/c/t{topic}-0"), base);
        pinterest(&stores[1], &format!("a/{}", hashed("c", &format!("t{topic}-0"))), base);
        kip405(&stores[2], &format!("a/t{topic}-0-{}", IDS[0]), base);
        Aiven::plain("a/", &format!("t{topic}"), IDS[0], 0, base).put(&stores[3]);
    }
    for store in stores {
        let remote = open(store.clone()).await.unwrap();
        let partitions = remote.partitions(Some("t7")).await.unwrap();
        assert_eq!(remote.list(&partitions[0]).await.unwrap().segments.len(), 30);
        assert!(store.state().listed < 600, "{} of 1,800 or more", store.state().listed);
    }
}

#[tokio::test]
async fn a_partitions_folder_gives_only_that_partition() {
    let (hash, id) = (hashed("c", "orders-1"), IDS[0]);
    let stores: [Fake; 4] = Default::default();
    for index in 0..2 {
        pinterest(&stores[0], &format!("c/orders-{index}"), 0);
        pinterest(&stores[1], &hashed("c", &format!("orders-{index}")), 0);
        kip405(&stores[2], &format!("orders-{index}-{id}"), 0);
        Aiven::plain("", "orders", id, index, 0).put(&stores[3]);
    }
    let folders = ["c/orders-1", &hash, &format!("orders-1-{id}/"), &format!("orders-{id}/1")];
    for (store, folder) in stores.iter().zip(folders) {
        assert_eq!(names(store.at(folder), None).await.unwrap(), "orders-1");
        let remote = open(store.at(folder)).await.unwrap();
        assert!(bases(&remote.list(&orders(0)).await.unwrap()).is_empty());
    }
}

#[tokio::test]
async fn two_clusters_need_a_choice() {
    let store = Fake::default();
    pinterest(&store, "k/east/orders-0", 0);
    pinterest(&store, "k/west-1/orders-1", 0);
    let choices = ["fake://k/east/ (pinterest), fake://k/west-1/ (pinterest)"];
    assert_fails(open(store.clone()).await, ErrorKind::Layout, &choices);
    assert_eq!(names(store.at("k/west-1/"), None).await.unwrap(), "orders-1");
}

#[tokio::test]
async fn one_hash_folder_of_a_cluster_stands_for_all() {
    let store = Fake::default();
    (0..4).for_each(|index| pinterest(&store, &hashed("east", &format!("orders-{index}")), 0));
    let all = "orders-0 orders-1 orders-2 orders-3";
    assert_eq!(names(store.clone(), None).await.unwrap(), all);

    let west = hashed("west", "orders-9");
    pinterest(&store, &west, 0);
    let west = west.trim_end_matches("orders-9");
    assert_fails(open(store.clone()).await, ErrorKind::Layout, &["several", west, "/east/"]);
    let east = hashed("east", "orders-2");
    assert_eq!(names(store.at(east.trim_end_matches("orders-2")), None).await.unwrap(), all);
}

#[tokio::test]
async fn a_folder_that_only_looks_like_a_hash_is_not_one() {
    for folder in ["0/c", "1/c"] {
        let store = Fake::default();
        (0..6).for_each(|index| pinterest(&store, &format!("{folder}/t-{index}"), 0));
        assert_eq!(names(store, None).await.unwrap(), "t-0 t-1 t-2 t-3 t-4 t-5");
    }
}

#[tokio::test]
async fn two_layouts_need_a_choice() {
    let store = Aiven::orders().alone();
    kip405(&store, &format!("kafka-tiered-storage/orders-0-{}", IDS[0]), 0);
    let choices = ["fake:// (aiven), fake://kafka-tiered-storage/ (kip405)"];
    assert_fails(open(store.clone()).await, ErrorKind::Layout, &choices);
    for layout in [Layout::Aiven, Layout::Kip405] {
        assert_eq!(open_as(&store, layout).await.unwrap().layout(), layout);
    }
    let wrong = open_as(&store, Layout::Pinterest).await;
    assert_fails(wrong, ErrorKind::Layout, &["no segments in the pinterest layout", choices[0]]);
}

#[tokio::test]
async fn a_store_without_segments_says_what_it_has() {
    let store = Fake::default();
    assert_fails(open(store.at("a")).await, ErrorKind::NotFound, &["fake://a holds no segments"]);
    store.put("a/b/cat.jpg", "?");
    assert_fails(open(store.at("a")).await, ErrorKind::Layout, &["known layout", "a/b/cat.jpg"]);
    pinterest(&store, "tier2/orders-0", 0);
    assert_fails(open(store.at("tier")).await, ErrorKind::NotFound, &["fake://tier "]);
}

#[tokio::test]
async fn a_forbidden_folder_does_not_hide_its_neighbours() {
    let store = Fake::default();
    store.put("lost+found/x", "?");
    let forbid_second = [Fault::End(0), Fault::Fail(0, StoreErrorKind::Denied)];
    store.state().faults.extend(forbid_second);
    assert_fails(open(store.clone()).await, ErrorKind::Denied, &["fake://lost+found/"]);

    pinterest(&store, "kafka/orders-0", 0);
    store.state().faults.extend(forbid_second);
    assert_eq!(names(store, None).await.unwrap(), "orders-0");
}

#[tokio::test]
async fn the_search_of_an_unrelated_bucket_is_bounded() {
    let store = Fake::default();
    (0..400).for_each(|day| store.put(format!("photos/day{day}/cat.jpg"), "?"));
    assert_fails(open(store.clone()).await, ErrorKind::Layout, &["too many folders"]);
    assert_eq!(store.state().lists, 256);

    Aiven::orders().put(&store);
    assert_eq!(names(store, None).await.unwrap(), "orders-0");
}

#[tokio::test]
async fn aivens_key_prefix_is_told_from_the_topic() {
    let store = Fake::default();
    Aiven::plain("k/prod-", "orders", IDS[0], 0, 0).put(&store);
    Aiven::plain("k/prod-", "big-orders", IDS[1], 1, 0).put(&store);
    for address in ["", "k", "k/prod-"] {
        assert_eq!(names(store.at(address), None).await.unwrap(), "big-orders-1 orders-0");
        assert_eq!(names(store.at(address), Some("orders")).await.unwrap(), "orders-0");
        assert_eq!(names(store.at(address), Some("prod-orders")).await.unwrap(), "");
    }

    Aiven::plain("k/prod-eu-", "orders", IDS[1], 2, 0).put(&store);
    let both = names(store.clone(), Some("orders")).await;
    assert_fails(both, ErrorKind::Layout, &["pass fake://k/prod- or fake://k/prod-eu-"]);
    assert_eq!(names(store.at("k/prod-"), None).await.unwrap(), "big-orders-1 orders-0");
    assert_eq!(names(store.at("k/prod-eu-"), None).await.unwrap(), "orders-2");
}

#[tokio::test]
async fn the_lives_of_a_recreated_topic_are_never_mixed() {
    let stores: [Fake; 2] = Default::default();
    for (id, index) in IDS.into_iter().zip(0..) {
        kip405(&stores[0], &format!("orders-{index}-{id}"), 0);
        Aiven::plain("", "orders", id, index, 0).put(&stores[1]);
    }
    let old = [format!("orders-0-{}", IDS[0]), format!("orders-{}", IDS[0])];
    for (store, old) in stores.into_iter().zip(old) {
        let remote = open(store.clone()).await.unwrap();
        assert_fails(remote.partitions(None).await, ErrorKind::Layout, &["re-created", &old]);
        assert_fails(remote.list(&orders(1)).await, ErrorKind::Layout, &IDS);
        assert_eq!(names(store.at(&old), None).await.unwrap(), "orders-0");
        store.remove(&old);
        assert_eq!(remote.partitions(None).await.unwrap(), [orders(1)]);
    }
}

#[tokio::test]
async fn a_topic_recreated_under_a_reader_is_refused() {
    let store = Aiven::orders().alone();
    let remote = open(store.clone()).await.unwrap();
    first_segment(&remote).await;
    store.remove("");
    Aiven::plain("", "orders", IDS[1], 0, 0).put(&store);
    assert_fails(remote.list(&orders(0)).await, ErrorKind::Layout, &["while it was being read"]);
}

#[tokio::test]
async fn the_empty_folders_of_a_deleted_topic_do_not_count() {
    let root = tempfile::tempdir().unwrap();
    let folders = IDS.map(|id| root.path().join(format!("orders-0-{id}")));
    folders.iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    std::fs::write(folders[0].join(format!("{:020}-{}.log", 7, IDS[0])), "").unwrap();
    let remote = open(crate::store::Folder::new(root.path())).await.unwrap();
    assert_eq!(remote.list(&orders(0)).await.unwrap().topic_id.unwrap().to_string(), IDS[0]);
}
