//! A folder, seen as objects.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// An object's metadata, or none for a folder.
pub(in crate::lab) type Entries = BTreeMap<String, Option<Metadata>>;

/// The path of `key`, unless it would lead out of `folder`.
pub(super) fn path(folder: &Path, key: &str) -> Option<PathBuf> {
    let is_inside = Path::new(key).components().all(|it| matches!(it, Component::Normal(_)));
    is_inside.then(|| folder.join(key))
}

pub(super) fn etag(file: &Metadata) -> String {
    format!("\"{:x}-{:x}-{:x}-{:x}\"", file.ino(), file.mtime(), file.mtime_nsec(), file.len())
}

/// The keys that start with `prefix`. As in S3, a folder without objects does not exist.
pub(in crate::lab) fn list(folder: &Path, prefix: &str, recursive: bool) -> Entries {
    let (parent, start) = prefix.split_at(prefix.rfind('/').map_or(0, |slash| slash + 1));
    let mut entries = Entries::new();
    for entry in path(folder, parent).into_iter().flat_map(fs::read_dir).flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        match fs::metadata(entry.path()) {
            _ if !name.starts_with(start) => {}
            Ok(found) if found.is_dir() => {
                let child = format!("{parent}{name}/");
                let below = list(folder, &child, recursive);
                if recursive {
                    entries.extend(below);
                } else if !below.is_empty() {
                    entries.insert(child, None);
                }
            }
            Ok(found) => _ = entries.insert(format!("{parent}{name}"), Some(found)),
            Err(_) => {}
        }
    }
    entries
}

pub(super) fn page_xml(entries: &[(String, Option<Metadata>)], next: Option<&str>) -> String {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;");
    let entry = |(key, file): &(String, Option<Metadata>)| match (escape(key), file) {
        (key, Some(file)) => format!(
            "<Contents><Key>{key}</Key><Size>{}</Size><ETag>{}</ETag>\
             <LastModified>2024-01-01T00:00:00.000Z</LastModified></Contents>",
            file.len(),
            etag(file)
        ),
        (key, None) => format!("<CommonPrefixes><Prefix>{key}</Prefix></CommonPrefixes>"),
    };
    let entries: String = entries.iter().map(entry).collect();
    let token = |next| format!("<NextContinuationToken>{}</NextContinuationToken>", escape(next));
    let (is_truncated, next) = (next.is_some(), next.map(token).unwrap_or_default());
    format!(
        "<ListBucketResult><IsTruncated>{is_truncated}</IsTruncated>{next}{entries}</ListBucketResult>"
    )
}
