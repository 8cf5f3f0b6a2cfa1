//! What the kernel, a JVM and a broker write. Any user of a host can make up a command line.

use std::path::{Component, Path};

use klamm_cli::internals::doctor;

use crate::input::{fields, secret, texts};
use crate::properties::escape;

/// A password on a line of its own is not among what is kept.
pub(super) fn config(data: &[u8]) {
    let ([before, after], secret) = (texts(data), secret(data));
    let (folders, _) = doctor::config(&format!("{before}\nssl.key.password={secret}\n{after}"));
    assert!(!format!("{folders:?}").contains(&secret));
}

/// The log folders are the ones that the broker reads from its file.
pub(super) fn spelling(data: &[u8]) {
    let ([list, _], [_, styles]) = (texts(data), fields(data));
    let list = format!("/{list}");
    let (folders, _) = doctor::config(&format!("log.dirs={}", escape(&list, styles)));
    let expected = list.split(',').map(str::trim).filter(|folder| !folder.is_empty());
    assert!(folders.is_none_or(|folders| folders.iter().eq(expected)));
}

/// The value of a system property is not shown.
pub(super) fn jvm(data: &[u8]) {
    let Some((java, data)) = data.split_first() else { return };
    let ([words, environment, file], secret) = (texts(data), secret(data));
    let command = format!("java\0-Dpassword={secret}\0{words}");
    let facts = doctor::jvm(&command, &environment, &file, (*java).into());
    assert!(facts.is_none_or(|facts| !facts.contains(&secret)));
}

pub(super) fn gc_log(data: &[u8]) {
    let ([pattern, name, _], [.., log]) = (texts(data), fields::<3>(data));
    let lines = log.split(|&byte| byte == b'\n').count() as u64;
    assert!(doctor::full_gcs(&pattern, &name, log).is_none_or(|count| count <= lines));
}

pub(super) fn mounts(data: &[u8]) {
    let [path, table] = texts(data);
    let path = Path::new(&path);
    assert!(doctor::mount_point(path, &table).is_none_or(|point| path.starts_with(point)));
}

/// No group leads out of the tree of groups.
pub(super) fn cgroups(data: &[u8]) {
    let [table] = texts(data);
    for folder in ["", "memory"].into_iter().flat_map(|it| doctor::cgroups(&table, it)) {
        assert!(folder.starts_with("/sys/fs/cgroup"), "{folder:?}");
        assert!(folder.components().all(|it| it != Component::ParentDir));
    }
}

/// A list of processors names one at least, and a size that is shown exactly reads back.
pub(super) fn numbers(data: &[u8]) {
    let [text] = texts(data);
    assert_ne!(doctor::processors(&text), Some(0));
    if let Some((bytes, shown)) = doctor::size(&text).filter(|it| !it.1.contains(['.', 'y'])) {
        assert_eq!(doctor::size(&shown).unwrap().0, bytes);
    }
}
