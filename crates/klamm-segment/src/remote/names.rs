//! The names of files and folders. Topics and ids may contain `-`, so they parse from the right.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use klamm_chunk::TopicPartition;
use klamm_wire::{Offset, PartitionId, Uuid};

use super::Layout;

const BASE_LEN: usize = 20;
const ID_LEN: usize = 22;

/// `<base>[-<id>].<extension>`.
pub(super) struct SegmentFile {
    pub(super) base: Offset,
    pub(super) id: Option<Uuid>,
    pub(super) extension: &'static str,
}

pub(super) fn segment_file(layout: Layout, name: &str) -> Option<SegmentFile> {
    let extensions: &[&str] = match layout {
        Layout::Pinterest => &["log", "index", "timeindex"],
        Layout::Kip405 => {
            &["log", "index", "timeindex", "txnindex", "snapshot", "leader_epoch_checkpoint"]
        }
        Layout::Aiven => &["log", "indexes", "index", "rsm-manifest"],
    };
    let (stem, extension) = name.split_once('.')?;
    let extension = *extensions.iter().find(|known| **known == extension)?;
    let (base, id) = match layout {
        Layout::Pinterest => (stem, None),
        _ => with_id(stem).map(|(base, id)| (base, Some(id)))?,
    };
    let is_base = base.len() == BASE_LEN && base.bytes().all(|byte| byte.is_ascii_digit());
    Some(SegmentFile { base: Offset(base.parse().ok().filter(|_| is_base)?), id, extension })
}

/// `<stem>-<id>`.
pub(super) fn with_id(name: &str) -> Option<(&str, Uuid)> {
    let (stem, id) = name.split_at_checked(name.len().checked_sub(ID_LEN)?)?;
    let stem = stem.strip_suffix('-').filter(|stem| !stem.is_empty())?;
    Some((stem, Uuid(URL_SAFE_NO_PAD.decode(id).ok()?.try_into().ok()?)))
}

/// `<topic>-<partition>`.
pub(super) fn partition(name: &str) -> Option<TopicPartition> {
    let (topic, index) = name.rsplit_once('-').filter(|(topic, _)| !topic.is_empty())?;
    Some(TopicPartition::new(topic, partition_id(index)?))
}

/// A partition's index, only as Kafka prints it, so that no partition has two names.
pub(super) fn partition_id(name: &str) -> Option<PartitionId> {
    let index = name.parse::<i32>().ok().filter(|index| *index >= 0)?;
    (index.to_string() == name).then_some(PartitionId(index))
}

/// Splits a key, or a folder with its final `/`, into its parent folder and its name.
pub(super) fn split(key: &str) -> (&str, &str) {
    let key = key.strip_suffix('/').unwrap_or(key);
    key.split_at(key.rfind('/').map_or(0, |slash| slash + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dashes_in_topics_and_ids_do_not_confuse() {
        let (stem, id) = with_id("eu-orders-7-12--yWjP1wQHe4D1lj-t_L-1A").unwrap();
        assert_eq!(id.to_string(), "-yWjP1wQHe4D1lj-t_L-1A");
        assert_eq!(partition(stem), Some(TopicPartition::new("eu-orders-7", 12)));
    }

    #[test]
    fn near_misses_are_not_names() {
        for name in ["orders", "-1", "orders-01", "orders-+1", "orders-2147483648", "orders-"] {
            assert_eq!(partition(name), None, "{name}");
        }
        for name in ["62.log", "99999999999999999999.log", "00000000000000000062.log.deleted"] {
            assert!(segment_file(Layout::Pinterest, name).is_none(), "{name}");
        }
        assert_eq!(with_id("ééééééééééééa"), None);
    }
}
