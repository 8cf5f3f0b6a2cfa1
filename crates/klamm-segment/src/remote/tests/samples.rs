//! What real plugins uploaded, and Pinterest's layout built from the same segments.

use std::fs;
use std::path::Path;

use klamm_records::Batches;

use super::*;
use crate::Layout;
use crate::store::Folder;

const LENS: [u64; 5] = [8947, 15680, 1547, 16247, 1651];
const ENDS: [i64; 5] = [62, 172, 190, 300, 318];

/// Checks all five segments of a sample, in any layout.
pub(super) async fn check(remote: &Remote, layout: Layout) {
    assert_eq!(remote.layout(), layout);
    assert_eq!(remote.partitions(None).await.unwrap(), [orders(0)]);
    assert_eq!(remote.partitions(Some("orders")).await.unwrap(), [orders(0)]);
    let listing = remote.list(&orders(0)).await.unwrap();
    assert_eq!((bases(&listing), &*listing.unfinished), (BASES.to_vec(), &[][..]));
    assert_eq!(listing.topic_id.is_some(), layout != Layout::Pinterest);

    for (index, segment) in listing.segments.iter().enumerate() {
        let details = remote.describe(segment).await.unwrap();
        assert_eq!(details.len, LENS[index]);
        let is_aiven = layout == Layout::Aiven;
        assert_eq!(details.end.map(|end| end.0), is_aiven.then_some(ENDS[index]));
        assert_eq!(details.max_timestamp.is_some(), is_aiven);

        let log = read_all(remote, segment, Part::Log).await.unwrap();
        assert_eq!(checked_offsets(&log), BASES[index]..ENDS[index]);
        let offsets = read_all(remote, segment, Part::OffsetIndex).await.unwrap();
        assert_eq!(offsets, fs::read(original(BASES[index], "index")).unwrap());
        assert_eq!(details.part_len(Part::TimeIndex), Some([36, 24, 12, 24, 12][index]));
        if layout == Layout::Pinterest {
            assert_eq!(details.part_len(Part::TxnIndex), None);
            continue;
        }
        assert_eq!(read_all(remote, segment, Part::LeaderEpochs).await.unwrap(), b"0\n1\n0 0\n");
        let snapshot = read_all(remote, segment, Part::Snapshot).await.unwrap();
        assert_eq!((snapshot.len(), &snapshot[..2]), (194, &[0, 1][..]));
        match [None, Some(74_i64), None, Some(146), None][index] {
            Some(first_aborted) => {
                let aborted = read_all(remote, segment, Part::TxnIndex).await.unwrap();
                assert_eq!(aborted[10..18], first_aborted.to_be_bytes());
            }
            None => assert_eq!(details.part_len(Part::TxnIndex), None),
        }
    }
}

/// The offsets of a log whose batches all pass their CRC.
pub(super) fn checked_offsets(log: &[u8]) -> std::ops::Range<i64> {
    let batches: Vec<_> = Batches::new(log).map(|batch| batch.unwrap()).collect();
    for batch in &batches {
        batch.verify().unwrap();
    }
    batches[0].base_offset().unwrap().0..batches.last().unwrap().next_offset().0
}

fn original(base: i64, extension: &str) -> PathBuf {
    let folder = sample("kip405").join("kafka-tiered-storage/orders-0-qwGO7z8gREq0SJaT2rviEQ");
    let mut files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_it = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        name.starts_with(&format!("{base:020}")) && name.ends_with(&format!(".{extension}"))
    };
    files.find(is_it).unwrap()
}

/// Fills a partition's folder as Pinterest's uploader would.
pub(super) fn write_pinterest(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for base in BASES {
        for extension in uploads::PINTEREST {
            let copy = folder.join(format!("{base:020}.{extension}"));
            fs::copy(original(base, extension), copy).unwrap();
        }
    }
    // Neither is a list of what exists, so neither may hide a segment.
    fs::write(folder.join("offset.wm"), "00000000000000000062").unwrap();
    fs::write(folder.join("_metadata"), r#"{"metadata":{"timeindex":{"entries":[]}}}"#).unwrap();
}

#[tokio::test]
async fn kafkas_own_plugin_from_any_level() {
    let partition = "kafka-tiered-storage/orders-0-qwGO7z8gREq0SJaT2rviEQ";
    for inside in ["", "kafka-tiered-storage", partition, "kafka-tiered-storage/.."] {
        let remote = open(Folder::new(sample("kip405").join(inside))).await.unwrap();
        check(&remote, Layout::Kip405).await;
        let id = remote.list(&orders(0)).await.unwrap().topic_id.unwrap();
        assert_eq!(id.to_string(), "qwGO7z8gREq0SJaT2rviEQ");
    }
}

#[tokio::test]
async fn aivens_plugin_from_any_level() {
    for inside in ["", "orders-LJrNCEbNRkWwF4JoT0MhkA", "orders-LJrNCEbNRkWwF4JoT0MhkA/0/"] {
        let remote = open(Folder::new(sample("aiven-plain").join(inside))).await.unwrap();
        check(&remote, Layout::Aiven).await;
        assert_eq!(remote.describe(&first_segment(&remote).await).await.unwrap().alignment, 1);
    }
}

#[tokio::test]
async fn aivens_plugin_with_compression() {
    let remote = open(Folder::new(sample("aiven-zstd"))).await.unwrap();
    let details = remote.describe(&first_segment(&remote).await).await;
    if cfg!(feature = "zstd") {
        assert_eq!(details.unwrap().alignment, 4096);
        check(&remote, Layout::Aiven).await;
    } else {
        assert_fails(details, ErrorKind::Settings, &["feature `zstd`"]);
    }
}

#[tokio::test]
async fn pinterests_layout_from_any_level() {
    for key in ["kafka/my-cluster/orders-0", "kafka/01010/my-cluster/orders-0"] {
        let root = tempfile::tempdir().unwrap();
        write_pinterest(&root.path().join(key));
        for inside in Path::new(key).ancestors() {
            let remote = open(Folder::new(root.path().join(inside))).await.unwrap();
            check(&remote, Layout::Pinterest).await;
        }
    }
}

#[tokio::test]
async fn a_range_outside_a_part_is_refused() {
    let remote = open(Folder::new(sample("aiven-plain"))).await.unwrap();
    let segment = first_segment(&remote).await;
    let outside =
        [(Part::Log, 8946), (Part::Log, u64::MAX), (Part::OffsetIndex, 23), (Part::TxnIndex, 0)];
    for (part, at) in outside {
        let result = remote.read(&segment, part, at, &mut [0; 2]).await;
        assert_fails(result, ErrorKind::BadData, &[&segment.name, "has no bytes"]);
    }
}
