//! The segments to read. A real broker writes them once, and they stay under `target/`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xtask::lab::{self, Broker, Version};
use xtask::paths;

use super::{process, segment};

pub(super) const TOPIC: &str = "orders";
/// With its framing, a record then takes about 117 bytes.
pub(super) const VALUE_BYTES: u64 = 107;
pub(super) const PARTITIONS: u64 = 100;
/// Written last, so it also says that a set is complete.
const COUNT_FILE: &str = "records";

pub(super) struct Data {
    /// One segment of the full size.
    pub(super) large: Set,
    /// One segment of a quarter of it.
    pub(super) quarter: Set,
    /// That quarter's size again, over [`PARTITIONS`] partitions.
    pub(super) wide: Set,
}

/// Partitions of [`TOPIC`] with one segment each.
pub(super) struct Set {
    pub(super) name: &'static str,
    /// Has the partitions' folders, which is also Pinterest's layout.
    pub(super) folder: PathBuf,
    pub(super) records: u64,
    /// The size of one segment.
    pub(super) bytes: u64,
}

impl Data {
    pub(super) fn get(size: u64) -> Result<Self> {
        let dir = paths::target().join(format!("bench-archives/{}MiB", size >> 20));
        let shapes = [
            ("large", 1, size),
            ("quarter", 1, size / 4),
            ("wide", PARTITIONS, size / 4 / PARTITIONS),
        ];
        let open = || -> Result<Self> {
            let [large, quarter, wide] = shapes.map(|(name, ..)| Set::open(&dir, name));
            Ok(Self { large: large?, quarter: quarter?, wide: wide? })
        };
        open().or_else(|_| {
            eprintln!("Writing {} MiB to a broker, to keep in {}", size >> 20, dir.display());
            _ = fs::remove_dir_all(&dir);
            let broker = produce(size)?;
            for (name, partitions, bytes) in shapes {
                cut(&partition_of(&broker), &dir.join(name), partitions, bytes)?;
            }
            open()
        })
    }
}

impl Set {
    fn open(dir: &Path, name: &'static str) -> Result<Self> {
        let records = fs::read_to_string(dir.join(name).join(COUNT_FILE))?.parse()?;
        let mut set = Self { name, folder: dir.join(name).join("logs"), records, bytes: 0 };
        set.bytes = set.log().metadata()?.len();
        Ok(set)
    }

    /// The first partition's folder.
    pub(super) fn partition(&self) -> PathBuf {
        self.folder.join(format!("{TOPIC}-0"))
    }

    /// The first partition's segment.
    pub(super) fn log(&self) -> PathBuf {
        segment::file(&self.partition(), "log")
    }

    pub(super) fn mib(&self) -> f64 {
        self.bytes as f64 / f64::from(1 << 20)
    }

    /// A broker that serves the first partition.
    pub(super) fn serve(&self) -> Result<Broker> {
        let mut broker = produce(0)?;
        for extension in segment::EXTENSIONS {
            let to = segment::file(&partition_of(&broker), extension);
            fs::copy(segment::file(&self.partition(), extension), &to)?;
            // Otherwise the kernel would be writing it out during the measurements.
            File::open(to)?.sync_all()?;
        }
        broker.restart()?;
        Ok(broker)
    }
}

/// A stopped broker with one segment of a little over `size` bytes.
fn produce(size: u64) -> Result<Broker> {
    let builder = Broker::builder(Version::V4_3).set("num.partitions", 1);
    let mut broker = builder.set("log.segment.bytes", i32::MAX).start()?;
    // Framing adds at least 9 bytes to a value.
    let records = size / (VALUE_BYTES + 9) + 1000;
    let mut producer = lab::tool(Version::V4_3, "org.apache.kafka.tools.ProducerPerformance")?;
    producer.args(["--topic", TOPIC, "--throughput", "-1"]);
    producer.args(["--num-records", &records.to_string()]);
    producer.args(["--record-size", &VALUE_BYTES.to_string()]);
    producer.args(["--bootstrap-server", &broker.address().to_string(), "--command-property"]);
    // The linger fills every batch. Without idempotence, the log leaves no producer state behind.
    producer.args(["batch.size=16384", "linger.ms=1000", "enable.idempotence=false"]);
    process::read(&mut process::optimising(&producer)).context("cannot fill the broker")?;
    broker.stop()?;
    Ok(broker)
}

fn partition_of(broker: &Broker) -> PathBuf {
    broker.dir().join(format!("data/{TOPIC}-0"))
}

fn cut(source: &Path, set: &Path, partitions: u64, bytes: u64) -> Result<()> {
    let mut records = 0;
    for index in 0..partitions {
        records += segment::copy_start(source, &set.join(format!("logs/{TOPIC}-{index}")), bytes)?;
    }
    Ok(fs::write(set.join(COUNT_FILE), records.to_string())?)
}
