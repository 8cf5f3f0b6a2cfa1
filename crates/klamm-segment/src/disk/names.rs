//! What the names and small files in a log folder say.

use klamm_chunk::TopicPartition;
use klamm_wire::{Offset, Uuid};

/// A segment's base is written with this many digits.
const BASE_DIGITS: usize = 20;

/// The partition that a folder is named for. Those ending `-delete`, `-future` or `-stray` are none.
pub(crate) fn partition(folder: &str) -> Option<TopicPartition> {
    let (topic, number) = folder.rsplit_once('-')?;
    let index = number.parse::<i32>().ok().filter(|index| index.to_string() == number)?;
    (!topic.is_empty()).then(|| TopicPartition::new(topic, index))
}

/// The base that a file's name starts with, and the rest of the name.
pub(crate) fn base(file: &str) -> Option<(Offset, &str)> {
    let (digits, rest) = file.split_at_checked(BASE_DIGITS)?;
    let base = digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())??;
    Some((Offset(base), rest))
}

/// The topic id in the text of a `partition.metadata`.
pub(super) fn topic_id(metadata: &str) -> Option<Uuid> {
    use base64::Engine;
    let id = metadata.lines().find_map(|line| line.strip_prefix("topic_id:"))?;
    let bytes = base64::engine::general_purpose::URL_SAFE_NO_PAD.decode(id.trim()).ok()?;
    Uuid(bytes.try_into().ok()?).known()
}
