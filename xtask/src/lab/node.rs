//! One broker with its folder and settings, and ZooKeeper where it needs that.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use super::distribution::{Distribution, QUICK_START};
use super::ports::loopback;
use super::process::Process;
use super::properties::Properties;
use super::server::{Program, Server};
use super::{command, probe, settings, wait};

pub(super) const KAFKA: Program =
    Program { name: "kafka", class: "kafka.Kafka", ready: "Kafka Server started" };
const LEGACY_KAFKA: Program = Program { ready: "[Kafka Server 1], started", ..KAFKA };
pub(super) const ZOOKEEPER: Program = Program {
    name: "zookeeper",
    class: "org.apache.zookeeper.server.ZooKeeperServerMain",
    ready: "binding to port",
};

/// Any 16 bytes in URL-safe base64.
const CLUSTER_ID: &str = "a2xhbW0teHRhc2stbGFiIQ";

#[derive(Debug)]
pub(super) struct Node {
    pub(super) kafka: Distribution,
    pub(super) dir: PathBuf,
    /// The PLAINTEXT listener.
    pub(super) address: SocketAddr,
    /// The KRaft controller, or ZooKeeper.
    pub(super) coordinator: SocketAddr,
    pub(super) properties: Properties,
    pub(super) jvm_options: Vec<String>,
    /// More arguments for the tool that formats a new KRaft log folder.
    pub(super) format_arguments: Vec<String>,
    broker: Option<Server>,
    zookeeper: Option<Server>,
}

impl Node {
    /// A one-node cluster that is not running yet.
    pub(super) fn new(kafka: Distribution, dir: &Path, port: u16, coordinator_port: u16) -> Self {
        let mut node = Self {
            kafka,
            dir: dir.to_owned(),
            address: loopback(port),
            coordinator: loopback(coordinator_port),
            properties: Properties::default(),
            jvm_options: QUICK_START.map(String::from).into(),
            format_arguments: Vec::new(),
            broker: None,
            zookeeper: None,
        };
        node.properties = settings::standalone(&node);
        node
    }

    pub(super) fn data_dir(&self) -> PathBuf {
        self.dir.join("data")
    }

    pub(super) fn is_running(&self) -> bool {
        self.broker.is_some()
    }

    /// Starts a one-node cluster, and waits until it serves every partition that it has.
    pub(super) fn start(&mut self) -> Result<()> {
        self.launch()?;
        self.wait_until_ready()?;
        wait::until("partitions to have leaders", wait::STARTUP, || self.is_serving())
    }

    /// Whether a one-node cluster leads every partition in its metadata and on its disk.
    pub(super) fn is_serving(&self) -> Result<bool> {
        let mut stored = Vec::new();
        for entry in fs::read_dir(self.data_dir()).into_iter().flatten() {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let index = name.rsplit_once('-').and_then(|(_, index)| index.parse::<u32>().ok());
            if index.is_some() && name != "__cluster_metadata-0" {
                stored.push(name);
            }
        }
        Ok(probe::knows_brokers(self.address)? && probe::leads_all(self.address, &stored)?)
    }

    /// Starts the broker without waiting, since the nodes of a quorum need each other.
    pub(super) fn launch(&mut self) -> Result<()> {
        ensure!(!self.is_running(), "the broker at {} is running already", self.address);
        self.write(KAFKA, &self.properties)?;
        let program = if self.kafka.version.is_legacy() {
            self.start_zookeeper()?;
            if KAFKA.pid_file(&self.dir).is_stale() {
                // 0.10.2 gives up if ZooKeeper still holds the session of its killed predecessor.
                thread::sleep(settings::SESSION + Duration::from_secs(2));
            }
            LEGACY_KAFKA
        } else {
            self.format()?;
            KAFKA
        };
        self.broker = Some(self.spawn(program)?);
        Ok(())
    }

    pub(super) fn wait_until_ready(&mut self) -> Result<()> {
        self.broker.as_mut().context("the broker is not running")?.wait_until_ready()
    }

    pub(super) fn start_zookeeper(&mut self) -> Result<()> {
        if self.zookeeper.is_none() {
            self.write(ZOOKEEPER, &settings::zookeeper(self))?;
            let mut zookeeper = self.spawn(ZOOKEEPER)?;
            zookeeper.wait_until_ready()?;
            self.zookeeper = Some(zookeeper);
        }
        Ok(())
    }

    /// Stops the broker cleanly. ZooKeeper runs on.
    pub(super) fn stop(&mut self) -> Result<()> {
        self.broker.take().map_or(Ok(()), Server::stop)
    }

    /// Stops the broker with `kill -9`. ZooKeeper runs on.
    pub(super) fn kill(&mut self) {
        self.broker = None;
    }

    pub(super) fn process(&mut self) -> Result<&mut Process> {
        Ok(&mut self.broker.as_mut().context("the broker is not running")?.jvm)
    }

    pub(super) fn detach(self) {
        self.broker.into_iter().chain(self.zookeeper).for_each(Server::detach);
    }

    fn format(&self) -> Result<()> {
        if self.data_dir().join("meta.properties").exists() {
            return Ok(());
        }
        let mut tool = self.kafka.tool("kafka.tools.StorageTool");
        tool.args(["format", "--cluster-id", CLUSTER_ID, "--config"]);
        tool.arg(KAFKA.properties_file(&self.dir)).args(&self.format_arguments);
        command::run(&mut tool).context("cannot format the broker's storage")
    }

    fn write(&self, program: Program, properties: &Properties) -> Result<()> {
        fs::create_dir_all(&self.dir)?;
        Ok(fs::write(program.properties_file(&self.dir), properties.to_string())?)
    }

    fn spawn(&self, program: Program) -> Result<Server> {
        let mut java = self.kafka.java("INFO");
        java.arg("-Xmx1g").args(&self.jvm_options);
        Server::spawn(program, java, &self.dir)
    }
}
