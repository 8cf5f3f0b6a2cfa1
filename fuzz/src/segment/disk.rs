//! A broker's log folder with any content, read by a cursor and by an inspection.

use std::fs;

use klamm_segment::Archive;
use klamm_segment::inspect::{Event, Inspection};
use tokio::runtime::Builder;

use super::files::files;
use super::reading::{Found, Plan};
use crate::round_trip::read;

const CHECKPOINTS: [&str; 3] =
    ["replication-offset-checkpoint", "log-start-offset-checkpoint", "cleaner-offset-checkpoint"];
const EXTENSIONS: [&str; 6] = ["log", "index", "timeindex", "txnindex", "snapshot", "log.swap"];
const BASES: [u8; 2] = [0, 6];

pub(super) fn check(mut data: &[u8]) {
    let Some(plan) = Plan::take(&mut data) else { return };
    let (files, root) = (files(data), tempfile::tempdir().unwrap());
    fs::create_dir(root.path().join("t-0")).unwrap();
    // An input picks among these paths, and makes up none.
    for (name, path) in paths() {
        if let Some(bytes) = files.get(&name) {
            fs::write(root.path().join(path), bytes).unwrap();
        }
    }

    let Ok(inspection) = Inspection::open(&root) else { return };
    let (mut findings, mut records) = (0, 0);
    for event in inspection.limits(1 << 20, 1 << 20) {
        match event {
            Event::Finding(_) => findings += 1,
            Event::Summary(summary) => records += summary.records,
            _ => {}
        }
    }
    let found = Builder::new_current_thread().build().unwrap().block_on(async {
        plan.check(&Archive::open(&root, plan.settings(), plan.decoder()).await.ok()?).await
    });

    let hides = |name: &String| name.ends_with("checkpoint") || name.ends_with("swap");
    if plan.is_committed() || files.keys().any(hides) {
        return;
    }
    // Whatever the indexes say, a seek finds what a scan does.
    if let Some(Found { all, from, rest: Some(rest) }) = &found {
        assert_eq!(*rest, all[all.partition_point(|it| it.offset < *from)..]);
    }
    // Where an inspection finds nothing wrong, a cursor gives every record.
    if findings == 0 && records > 0 {
        let logs = BASES.iter().filter_map(|base| files.get(&format!("{base}.log")));
        let expected: Vec<_> = logs.flat_map(|log| read(log)).collect();
        assert_eq!(expected.len() as u64, records);
        assert_eq!(found.map(|it| it.all), Some(expected));
    }
}

/// Each name that a section can have, and its place in the folder.
fn paths() -> impl Iterator<Item = (String, String)> {
    let of_segment =
        |base| EXTENSIONS.map(|it| (format!("{base}.{it}"), format!("t-0/{base:020}.{it}")));
    let metadata = ("partition.metadata".to_owned(), "t-0/partition.metadata".to_owned());
    let checkpoints = CHECKPOINTS.map(|name| (name.to_owned(), name.to_owned()));
    BASES.into_iter().flat_map(of_segment).chain([metadata]).chain(checkpoints)
}
