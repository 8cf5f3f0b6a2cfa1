//! A single broker for a test.

use std::fmt::Display;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::Result;

use super::distribution::Distribution;
use super::node::Node;
use super::ports::Claims;
use super::scratch::Scratch;
use super::{Version, vectors};

const FULL_SPEED: [&str; 4] =
    ["-Xms1g", "-XX:+AlwaysPreTouch", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20"];

/// A cluster of one broker, with id 1 and a plain-text listener.
#[derive(Debug)]
pub struct Broker {
    // The node comes first, so that it has stopped before its ports and folder go.
    pub(super) node: Node,
    pub(super) ports: Claims,
    scratch: Scratch,
}

impl Broker {
    /// Starts an empty broker.
    pub fn start(version: Version) -> Result<Self> {
        Self::builder(version).start()
    }

    /// For a broker with the vectors or other settings.
    pub fn builder(version: Version) -> BrokerBuilder {
        BrokerBuilder { version, vectors: false, full_speed: false, settings: Vec::new() }
    }

    /// Where it listens, also after a restart.
    pub fn address(&self) -> SocketAddr {
        self.node.address
    }

    /// The folder with `kafka.log`, `kafka.properties` and `data/`.
    pub fn dir(&self) -> &Path {
        self.scratch.path()
    }

    /// Shuts it down cleanly.
    pub fn stop(&mut self) -> Result<()> {
        self.node.stop()
    }

    /// Ends it with `kill -9`.
    pub fn kill(&mut self) {
        self.node.kill();
    }

    /// Starts it again after [`stop`](Self::stop) or [`kill`](Self::kill), with its data.
    pub fn restart(&mut self) -> Result<()> {
        self.node.start()
    }

    /// Ends it, and leaves its folder for a look at the logs.
    pub fn keep_logs(mut self) {
        self.scratch.keep();
    }

    /// A broker that is not running yet.
    pub(super) fn prepare(version: Version) -> Result<Self> {
        let kafka = Distribution::fetch(version)?;
        let (scratch, mut ports) = (Scratch::new()?, Claims::default());
        let node = Node::new(kafka, scratch.path(), ports.claim()?, ports.claim()?);
        Ok(Self { node, ports, scratch })
    }
}

/// The choices for a [`Broker`].
#[derive(Debug, Clone)]
#[must_use]
pub struct BrokerBuilder {
    version: Version,
    vectors: bool,
    full_speed: bool,
    settings: Vec<(String, String)>,
}

impl BrokerBuilder {
    /// Serves each of the [`cases`](super::cases) as a topic.
    pub fn vectors(mut self) -> Self {
        self.vectors = true;
        self
    }

    /// Runs the JVM with the compiler and collector of Kafka's own start script. It starts more slowly.
    pub fn full_speed(mut self) -> Self {
        self.full_speed = true;
        self
    }

    /// Sets a broker property, over the lab's own.
    pub fn set(mut self, name: &str, value: impl Display) -> Self {
        self.settings.push((name.to_owned(), value.to_string()));
        self
    }

    /// Starts the broker, and waits until it leads all its partitions.
    pub fn start(self) -> Result<Broker> {
        let mut broker = Broker::prepare(self.version)?;
        broker.node.properties.set_all(&self.settings);
        if self.full_speed {
            broker.node.jvm_options = FULL_SPEED.map(String::from).into();
        }
        if self.vectors {
            vectors::install(&mut broker.node)?;
        }
        broker.node.start()?;
        Ok(broker)
    }
}
