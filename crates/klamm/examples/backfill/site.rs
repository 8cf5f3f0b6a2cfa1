//! What the backfill runs against without arguments: a test broker, and a folder as its archive.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use klamm::{Archive, Consumer, ConsumerBuilder, LeaderEpoch, Offset};
use klamm_records::{BatchBuilder, BatchOptions, Compressor, NewRecord};
use klamm_testkit::Cluster;
use tempfile::TempDir;

use crate::TOPIC;

pub(crate) struct Site {
    pub(crate) cluster: Cluster,
    pub(crate) archive: Archive,
    pub(crate) folder: TempDir,
}

impl Site {
    /// One partition whose values are its offsets, partly archived and partly on the broker.
    pub(crate) fn new(archived: Range<i64>, live: Range<i64>) -> Self {
        let (cluster, folder) = (Cluster::start().unwrap(), TempDir::new().unwrap());
        cluster.create_topic(TOPIC, 1);
        cluster.append_raw(TOPIC, 0, &segment(0..live.end));
        cluster.delete_records(TOPIC, 0, live.start);

        let partition = folder.path().join("archive/orders-0");
        fs::create_dir_all(&partition).unwrap();
        let log = partition.join(format!("{:020}.log", archived.start));
        fs::write(&log, segment(archived)).unwrap();
        // In a bucket, a segment counts only once its indexes are there.
        ["index", "timeindex"].iter().for_each(|it| fs::write(log.with_extension(it), []).unwrap());
        Self { cluster, archive: Archive::path(folder.path().join("archive")), folder }
    }

    pub(crate) fn builder(&self) -> ConsumerBuilder {
        Consumer::builder(self.cluster.bootstrap()).archive(self.archive.clone())
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }
}

fn segment(offsets: Range<i64>) -> Vec<u8> {
    let options = BatchOptions::default().base_offset(Offset(offsets.start));
    let mut builder = BatchBuilder::new(options.leader_epoch(LeaderEpoch(0)));
    let mut bytes = Vec::new();
    for offset in offsets {
        builder.push(NewRecord::new().value(&offset.to_string())).unwrap();
        builder.finish(&mut Compressor::new(), &mut bytes).unwrap();
    }
    bytes
}
