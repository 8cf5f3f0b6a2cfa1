//! A broker that moves its closed segments to a folder.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Broker, Version, cache, command, wait};

const VERSION: Version = Version::V4_3;
const PLUGIN: &str = "org.apache.kafka.server.log.remote.storage.LocalTieredStorage";

/// Kafka 4.3 with tiered storage (KIP-405), through its own test plugin `LocalTieredStorage`.
#[derive(Debug)]
pub struct TieringBroker(Broker);

impl TieringBroker {
    /// Starts an empty broker.
    pub fn start() -> Result<Self> {
        let plugin = cache::entry(&format!("tiering-{}", VERSION.release()), download)?;
        let mut tiering = Self(Broker::prepare(VERSION)?);
        let remote = tiering.remote_dir();
        fs::create_dir(&remote)?;
        let properties = &mut tiering.0.node.properties;
        properties
            .set("remote.log.storage.system.enable", true)
            .set("remote.log.storage.manager.class.name", PLUGIN)
            .set("remote.log.storage.manager.class.path", plugin.join("*").display())
            .set("remote.log.metadata.manager.listener.name", "PLAINTEXT")
            .set("rsm.config.dir", remote.display())
            .set("rlmm.config.remote.log.metadata.topic.replication.factor", 1)
            .set("rlmm.config.remote.log.metadata.topic.num.partitions", 1)
            // By default each of these would make a test wait for 30 s or more.
            .set("remote.log.manager.task.interval.ms", 500)
            .set("log.retention.check.interval.ms", 500)
            .set("log.initial.task.delay.ms", 0);
        tiering.0.node.start()?;
        Ok(tiering)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.0.address()
    }

    /// The plugin's folder, which is a store in the `kip405` layout.
    pub fn remote_dir(&self) -> PathBuf {
        self.0.dir().join("remote")
    }

    /// The broker's own log folder.
    pub fn log_dir(&self) -> PathBuf {
        self.0.node.data_dir()
    }

    /// The broker, to stop or restart.
    pub fn broker(&mut self) -> &mut Broker {
        &mut self.0
    }

    /// Creates a topic whose segments leave the broker's disk soon after they close. No batch may
    /// be larger than `segment_bytes`.
    pub fn create_topic(&self, topic: &str, partitions: u32, segment_bytes: u32) -> Result<()> {
        let mut tool = self.0.node.kafka.tool("org.apache.kafka.tools.TopicCommand");
        tool.args(["--create", "--topic", topic, "--partitions", &partitions.to_string()]);
        tool.args(["--bootstrap-server", &self.address().to_string()]);
        // `segment.bytes` may not be under 1 MiB.
        let size = format!("internal.segment.bytes={segment_bytes}");
        for setting in [
            "remote.storage.enable=true",
            "local.retention.bytes=1",
            "file.delete.delay.ms=0",
            &size,
        ] {
            tool.args(["--config", setting]);
        }
        command::run(&mut tool).with_context(|| format!("cannot create the topic {topic}"))
    }

    /// Waits until the broker's disk has only the active segment of a partition. An open
    /// transaction holds that up.
    pub fn wait_until_tiered(&self, topic: &str, partition: u32) -> Result<()> {
        let dir = self.log_dir().join(format!("{topic}-{partition}"));
        wait::until(&format!("{topic}-{partition} to be tiered"), wait::STARTUP, || {
            let files = fs::read_dir(&dir).into_iter().flatten().flatten();
            let is_log = |path: &PathBuf| path.extension().is_some_and(|it| it == "log");
            Ok(files.map(|file| file.path()).filter(is_log).count() == 1)
        })
    }
}

fn download(dir: &Path) -> Result<()> {
    eprintln!("Fetching Kafka's tiering plugin with Maven");
    fs::create_dir(dir)?;
    let artifact =
        format!("-Dartifact=org.apache.kafka:kafka-storage:{}:jar:test", VERSION.release());
    let mut maven = Command::new("mvn");
    maven.current_dir(dir).args(["--batch-mode", "--quiet", "dependency:copy", &artifact]);
    maven.arg(format!("-DoutputDirectory={}", dir.display()));
    command::run_or(&mut maven, "install Maven (`apt-get install maven`, `brew install maven`)")
}
