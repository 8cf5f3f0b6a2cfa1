//! Brokers that stay up between commands, for `cargo xtask kafka up` and `down`.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::distribution::Distribution;
use super::node::{KAFKA, Node, ZOOKEEPER};
use super::{Version, ports, vectors};
use crate::paths;

/// A broker's folder, which outlasts the broker until it is wiped.
#[derive(Debug)]
pub struct Instance {
    version: Version,
    port: u16,
    dir: PathBuf,
}

impl Instance {
    /// The broker of `version` on `port`. Its controller or ZooKeeper takes the next port.
    pub fn new(version: Version, port: u16) -> Result<Self> {
        ensure!((1..u16::MAX).contains(&port), "the port must be from 1 to 65534");
        Ok(Self { version, port, dir: parent()?.join(format!("{version}-{port}")) })
    }

    /// Every instance that has a folder.
    pub fn all() -> Result<Vec<Self>> {
        let parse = |name: &str| {
            let (version, port) = name.split_once('-')?;
            Self::new(version.parse().ok()?, port.parse().ok()?).ok()
        };
        let mut all = Vec::new();
        for entry in fs::read_dir(parent()?)? {
            all.extend(parse(&entry?.file_name().to_string_lossy()));
        }
        Ok(all)
    }

    /// The Kafka that it runs.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        ports::loopback(self.port)
    }

    /// The folder with `kafka.log`, `kafka.properties` and `data/`.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Starts the broker on the data that it had, unless it runs with these settings already.
    pub fn up(&self, settings: &[(String, String)], with_vectors: bool) -> Result<()> {
        let version = self.version;
        let mut node =
            Node::new(Distribution::fetch(version)?, &self.dir, self.port, self.port + 1);
        node.properties.set_all(settings);
        // People measure against this broker, so it gets the optimising compiler.
        node.jvm_options.clear();

        let vectors_marker = self.dir.join("has-vectors");
        let needs_vectors = with_vectors && !vectors_marker.exists();
        ensure!(
            !(needs_vectors && node.data_dir().exists()),
            "the vectors need an empty broker: run `cargo xtask kafka down {version} --wipe` first"
        );
        if KAFKA.pid_file(&self.dir).is_running() {
            ensure!(
                fs::read_to_string(KAFKA.properties_file(&self.dir))?
                    == node.properties.to_string(),
                "it is up with other settings: run `cargo xtask kafka down {version}` first"
            );
            return Ok(());
        }

        // ZooKeeper is still there if the broker alone has crashed.
        self.down()?;
        ports::check_free(node.address.port())?;
        ports::check_free(node.coordinator.port())?;
        if needs_vectors {
            vectors::install(&mut node)?;
            fs::write(vectors_marker, "")?;
        }
        node.start()?;
        node.detach();
        Ok(())
    }

    /// Stops the broker cleanly. Returns whether anything was running.
    pub fn down(&self) -> Result<bool> {
        // In this order, since a broker cannot finish without its ZooKeeper.
        Ok(KAFKA.pid_file(&self.dir).stop()? | ZOOKEEPER.pid_file(&self.dir).stop()?)
    }

    /// Stops the broker and deletes its folder.
    pub fn wipe(self) -> Result<()> {
        self.down()?;
        fs::remove_dir_all(&self.dir)
            .with_context(|| format!("cannot delete {}", self.dir.display()))
    }
}

/// Canonical, because a process is recognised by a path among its arguments.
fn parent() -> Result<PathBuf> {
    let dir = paths::lab_data().join("up");
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    Ok(dir.canonicalize()?)
}
