//! From offset 0 in a tiering broker's store to its live tail.

use std::fs;
use std::path::{Path, PathBuf};

use xtask::lab::{Minio, TieringBroker};

use crate::java::Java;
use crate::records::{assert_same, offset};
use crate::support::process::{Klamm, Running, klamm};
use crate::writer::{Writer, write_round};
use crate::{LEVELS, SEGMENT_BYTES, TOPIC, store, wait_until};

struct Reader {
    name: String,
    level: &'static str,
    process: Running,
    lines: Vec<String>,
}

#[test]
#[ignore = "needs Java, Maven, micromamba and curl"]
fn store_and_live_tail_give_what_java_gets() {
    let (broker, minio) = (TieringBroker::start().unwrap(), Minio::start().unwrap());
    broker.create_topic(TOPIC, 1, SEGMENT_BYTES).unwrap();
    let mut java = Java::start(broker.address());
    (0..3).for_each(|number| _ = write_round(&mut java, number, 8));
    let decided_end = java.run("settle");
    let last_round = write_round(&mut java, 3, 8);
    let history_end = java.run("settle");
    broker.wait_until_tiered(TOPIC, 0).unwrap();
    let (local, remote) = (broker.log_dir().join(format!("{TOPIC}-0")), partition_in(&broker));
    let local_start = store::bases(&local)[0];
    assert!(last_round.start < local_start, "the last transactions must begin in the store");

    // A reader may go to the broker for a transaction whose marker is not in the store.
    let needed = store::bases(&remote).into_iter().rfind(|base| *base <= decided_end).unwrap();
    let hidden = hide_from_broker(&remote, needed);
    assert!(needed > history_end / 2 && !hidden.is_empty());
    minio.upload(&broker.remote_dir(), "copy").unwrap();
    let writer = Writer::start(java);
    let mut readers = start_readers(&broker, &minio);
    // Each passes records that were written after it started, while more are written and tiered.
    readers.iter_mut().for_each(|reader| reader.read_to(history_end + 600));
    wait_until("more is tiered", || store::bases(&remote).last() > Some(&(history_end + 600)));
    let mut java = writer.stop();
    java.run("settle");
    let last = java.run("send plain 1");
    readers.iter_mut().for_each(|reader| reader.read_to(last));
    let active = store::bases(&local).pop().unwrap();
    assert!(store::bases(&remote).pop().unwrap() < active, "only the broker has the last record");

    hidden.iter().for_each(|(name, alias)| fs::rename(alias, name).unwrap());
    let expected = LEVELS.map(|level| java.read(level));
    assert!(offset(&expected[0][0]) == 0 && expected[1].len() < expected[0].len());
    for Reader { name, level, process, lines } in readers {
        process.interrupt();
        let rest = process.finish();
        let is_clean = rest.stdout.is_empty() && !rest.stderr.contains("warning");
        assert!(rest.code == Some(0) && is_clean, "{name}, {level}: {rest:?}");
        let expected = &expected[LEVELS.iter().position(|it| *it == level).unwrap()];
        assert_same(&lines, expected, &format!("{name}, {level}"));
    }
}

/// Readers of the growing store, and of a copy in MinIO that ends where the history does.
fn start_readers(broker: &TieringBroker, minio: &Minio) -> Vec<Reader> {
    let mut readers = Vec::new();
    for level in LEVELS {
        let flags =
            format!("-b {} -t {TOPIC} --jsonl -X isolation.level={level}", broker.address());
        let member = |group| format!("{flags} -G {group}-{level} -X auto.offset.reset=earliest");
        let live = |flags: &str| klamm(&format!("consume {flags} --from")).arg(broker.remote_dir());
        let mut start = |name: &str, klamm: Klamm| {
            readers.push(Reader {
                name: name.into(),
                level,
                process: klamm.spawn(),
                lines: vec![],
            });
        };
        start("assigned", live(&flags));
        start("in a group", live(&member("folder")));
        start("assigned, from MinIO", store::consume(minio, "copy", &flags));
        start("in a group, from MinIO", store::consume(minio, "copy", &member("minio")));
    }
    readers
}

impl Reader {
    fn read_to(&mut self, wanted: i64) {
        eprintln!("{}, {}: reading to offset {wanted}", self.name, self.level);
        while self.lines.last().is_none_or(|line| offset(line) < wanted) {
            self.lines.push(self.process.line().trim_end().into());
        }
    }
}

fn partition_in(broker: &TieringBroker) -> PathBuf {
    let mut folders = fs::read_dir(broker.remote_dir().join("kafka-tiered-storage")).unwrap();
    folders.next().unwrap().unwrap().path()
}

/// Gives each segment before `end` another id. A listing still finds it but the broker does not, so
/// its records can only come from the store. Returns each file's old and new path.
fn hide_from_broker(partition: &Path, end: i64) -> Vec<(PathBuf, PathBuf)> {
    // Each is `<20 digits>-<id>.<extension>`.
    let names = fs::read_dir(partition).unwrap().map(|it| it.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.retain(|name| name[..20].parse::<i64>().unwrap() < end);
    let hide = |name: String| {
        let alias = partition.join(format!("{}hidden{}", &name[..21], &name[27..]));
        fs::rename(partition.join(&name), &alias).unwrap();
        (partition.join(name), alias)
    };
    names.into_iter().map(hide).collect()
}
