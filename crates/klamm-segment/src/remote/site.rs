//! Where one cluster's segments are, as a single key tells it.

use klamm_chunk::TopicPartition;
use md5::{Digest, Md5};

use super::{Layout, names};

/// The place and layout of one cluster's segments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Site {
    pub(super) layout: Layout,
    /// The folder that holds the folders of partitions, of Aiven's topics, or of hashes.
    pub(super) root: String,
    pub(super) hashing: Option<Hashing>,
    /// What every wanted key starts with: the root, a folder inside it, or Aiven's key prefix.
    pub(super) scope: String,
}

/// How Pinterest's uploader spreads partitions over `<hash>/<cluster>/`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Hashing {
    bits: usize,
    pub(super) cluster: String,
}

impl Site {
    /// The site that `key` belongs to, if it names a file of a segment.
    pub(super) fn of(key: &str) -> Option<Self> {
        let (folder, file) = names::split(key);
        let (parent, name) = names::split(folder);
        let is_file_of = |layout| names::segment_file(layout, file).is_some();
        let layout = Layout::ALL.into_iter().find(|&layout| {
            is_file_of(layout) && partition_shape(layout, names::split(parent).1, name)
        })?;
        let (root, hashing) = match layout {
            Layout::Aiven => (names::split(parent).0, None),
            Layout::Kip405 => (parent, None),
            Layout::Pinterest => match Hashing::of(parent, &names::partition(name)?) {
                Some((root, hashing)) => (root, Some(hashing)),
                None => (parent, None),
            },
        };
        Some(Self { layout, root: root.to_owned(), hashing, scope: root.to_owned() })
    }

    /// Whether `folder` is one of this site's partitions or topics, going by its name.
    pub(super) fn owns(&self, folder: &str) -> bool {
        let (parent, name) = names::split(folder);
        match self.layout {
            Layout::Pinterest => {
                names::partition(name).is_some_and(|it| self.pinterest_folder(&it) == folder)
            }
            Layout::Kip405 => parent == self.root && partition_shape(self.layout, "", name),
            Layout::Aiven => {
                let topic = if names::partition_id(name).is_some() { parent } else { folder };
                let (root, name) = names::split(topic);
                root == self.root && names::with_id(name).is_some()
            }
        }
    }

    pub(super) fn is_hash_folder(&self, folder: &str) -> bool {
        let (parent, name) = names::split(folder);
        let is_hash = |hashing: &Hashing| name.len() == hashing.bits && is_binary(name);
        parent == self.root && self.hashing.as_ref().is_some_and(is_hash)
    }

    /// Whether `folder` is this site's `<hash>/<cluster>/`, for any hash.
    pub(super) fn is_cluster_folder(&self, folder: &str) -> bool {
        let (parent, name) = names::split(folder);
        self.is_hash_folder(parent) && self.hashing.as_ref().is_some_and(|it| it.cluster == name)
    }

    pub(super) fn pinterest_folder(&self, partition: &TopicPartition) -> String {
        let root = &self.root;
        match &self.hashing {
            Some(it) => format!("{root}{}/{}/{partition}/", it.hash(partition), it.cluster),
            None => format!("{root}{partition}/"),
        }
    }

    /// The part of Aiven's key prefix that the address spells out after its last `/`.
    pub(super) fn key_prefix(&self) -> &str {
        self.scope.strip_prefix(&self.root).filter(|rest| !rest.ends_with('/')).unwrap_or("")
    }
}

impl Hashing {
    /// The root and the hashing, if `folder` is the `<hash>/<cluster>/` of `partition`.
    fn of<'a>(folder: &'a str, partition: &TopicPartition) -> Option<(&'a str, Self)> {
        let (parent, cluster) = names::split(folder);
        let (root, hash) = names::split(parent);
        let hashing = Self { bits: hash.len(), cluster: cluster.to_owned() };
        (is_binary(hash) && hashing.hash(partition) == hash).then_some((root, hashing))
    }

    fn hash(&self, partition: &TopicPartition) -> String {
        let digest = Md5::digest(format!("{}-{partition}", self.cluster));
        let mut digits = format!("{:0128b}", u128::from_be_bytes(digest.into()));
        digits.truncate(self.bits);
        digits
    }
}

fn partition_shape(layout: Layout, parent_name: &str, name: &str) -> bool {
    match layout {
        Layout::Pinterest => names::partition(name).is_some(),
        Layout::Kip405 => names::with_id(name).and_then(|it| names::partition(it.0)).is_some(),
        Layout::Aiven => names::partition_id(name).and(names::with_id(parent_name)).is_some(),
    }
}

fn is_binary(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|digit| matches!(digit, b'0' | b'1'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_as_the_uploader_does() {
        let hash = |bits| {
            Hashing { bits, cluster: "my-cluster".into() }.hash(&TopicPartition::new("orders", 0))
        };
        assert_eq!((hash(5), hash(12)), ("01010".into(), "010101100011".into()));
    }
}
