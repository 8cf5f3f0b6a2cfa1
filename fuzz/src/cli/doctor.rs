//! What the kernel, a JVM and a broker write. Any user of a host can make up a command line.

use std::fs;
use std::path::{Component, Path};

use klamm_cli::internals::doctor;

use crate::input::{fields, secret, sections, texts};
use crate::properties::escape;

/// A password on a line of its own is not among the log folders.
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
    // Kafka trims control characters too.
    let list = list.trim_end_matches(|c| c <= ' ');
    let expected = list.split(',').map(str::trim).filter(|folder| !folder.is_empty());
    match folders {
        Some(folders) => assert!(folders.iter().eq(expected)),
        // A piece of the list can read as a security setting that a stray backslash has joined.
        None => assert!(["${", "=", "password", "."].iter().any(|sign| list.contains(sign))),
    }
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
    let Some(count) = doctor::full_gcs(&pattern, &name, log) else { return };
    let longer = [log, b"\nGC(1) Pause Full (System.gc()) 9M->1M 1.5ms\n"].concat();
    assert!(count <= lines && doctor::full_gcs(&pattern, &name, &longer) > Some(count));
}

pub(super) fn mounts(data: &[u8]) {
    let [path, table] = texts(data);
    let (path, table) = (Path::new("/").join(path), format!("1 0 8:1 / / rw - ext4 x\n{table}"));
    assert!(path.starts_with(doctor::mount_point(&path, &table).unwrap()));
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

/// A whole host, whose files lie in a folder that no path in them leads out of.
pub(super) fn host(data: &[u8]) {
    const FILES: &str = "proc/1/cmdline proc/1/environ proc/1/status proc/1/stat proc/1/limits \
        proc/1/cgroup proc/1/mountinfo proc/meminfo proc/uptime sys/fs/cgroup/cpu.max \
        sys/fs/cgroup/memory.max jdk/release server.properties gc.log";
    let (root, secret) = (tempfile::tempdir().unwrap(), secret(data));
    for (name, bytes) in FILES.split(' ').zip(sections(data)) {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let start =
            if name.ends_with("environ") { format!("KEY={secret}\0") } else { String::new() };
        fs::write(path, [start.as_bytes(), bytes].concat()).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("/jdk/bin/java", root.path().join("proc/1/exe")).unwrap();
    assert!(!doctor::host(root.path()).contains(&secret));
}
