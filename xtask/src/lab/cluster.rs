//! Three brokers, for tests of fail-over and follower fetching.

use std::net::SocketAddr;

use anyhow::{Context, Result};

use super::distribution::Distribution;
use super::node::Node;
use super::ports::Claims;
use super::probe::{self, Partition};
use super::scratch::Scratch;
use super::sockets::Acceptor;
use super::{Network, Version, wait};

/// Kafka 4.3 on the brokers 1, 2 and 3, in the racks `r1`, `r2` and `r3`.
///
/// Topics have three replicas, of which two must be in sync, and a consumer that names its rack is
/// sent to the replica there. Each broker is a controller too, so only one may be down at a time.
///
/// Methods that take a broker's id panic unless it is one of [`IDS`](Self::IDS).
#[derive(Debug)]
pub struct Cluster {
    // The nodes come first, so that they have stopped before their ports and folder go.
    nodes: Vec<Node>,
    /// What the brokers advertise.
    addresses: Vec<SocketAddr>,
    _proxies: Vec<Acceptor>,
    _ports: Claims,
    _scratch: Scratch,
}

impl Cluster {
    /// The brokers' ids.
    pub const IDS: [i32; 3] = [1, 2, 3];

    /// Starts all three brokers.
    pub fn start() -> Result<Self> {
        Self::start_with(&[])
    }

    /// Starts all three brokers with these properties over the lab's own.
    pub fn start_with(settings: &[(&str, &str)]) -> Result<Self> {
        Self::launch(None, settings)
    }

    /// As [`start_with`](Self::start_with), but the brokers advertise proxies of `network`, to
    /// their clients and to each other.
    pub fn start_on(network: &Network, settings: &[(&str, &str)]) -> Result<Self> {
        Self::launch(Some(network), settings)
    }

    fn launch(network: Option<&Network>, settings: &[(&str, &str)]) -> Result<Self> {
        let kafka = Distribution::fetch(Version::V4_3)?;
        let (scratch, mut ports) = (Scratch::new()?, Claims::default());
        let (mut nodes, mut voters) = (Vec::new(), Vec::new());
        let (mut addresses, mut proxies) = (Vec::new(), Vec::new());
        for id in Self::IDS {
            let dir = scratch.path().join(format!("broker-{id}"));
            let mut node = Node::new(kafka.clone(), &dir, ports.claim()?, ports.claim()?);
            let (mut address, mut controller) = (node.address, node.coordinator);
            if let Some(network) = network {
                for listener in [&mut address, &mut controller] {
                    let proxy = network.proxy(ports.claim()?, id, *listener)?;
                    *listener = proxy.address;
                    proxies.push(proxy);
                }
                let listeners = format!("PLAINTEXT://{address},CONTROLLER://{controller}");
                node.properties.set("advertised.listeners", listeners);
            }
            voters.push(format!("{id}@{controller}"));
            addresses.push(address);
            nodes.push(node);
        }
        for (id, node) in Self::IDS.into_iter().zip(&mut nodes) {
            join(node, id, &voters.join(","));
            for (name, value) in settings {
                node.properties.set(name, value);
            }
            node.launch()?;
        }
        nodes.iter_mut().try_for_each(Node::wait_until_ready)?;
        Ok(Self { nodes, addresses, _proxies: proxies, _ports: ports, _scratch: scratch })
    }

    /// All three addresses, joined by commas.
    pub fn bootstrap(&self) -> String {
        Self::IDS.map(|id| self.address(id).to_string()).join(",")
    }

    /// Where clients reach broker `id`, also after a restart.
    pub fn address(&self, id: i32) -> SocketAddr {
        self.addresses[index(id)]
    }

    /// The id of a partition's leader. Waits until the partition exists and a running broker leads
    /// it.
    pub fn leader(&self, topic: &str, partition: i32) -> Result<i32> {
        let mut leader = None;
        wait::until(&format!("a leader of {topic}-{partition}"), wait::STARTUP, || {
            let mut all = self.partitions()?.into_iter();
            let found = all.find(|it| it.topic == topic && it.index == partition);
            leader =
                found.and_then(|it| it.leader).filter(|&id| self.nodes[index(id)].is_running());
            Ok(leader.is_some())
        })?;
        leader.context("the partition has no leader")
    }

    /// Ends broker `id` with `kill -9`. The others take over about six seconds later.
    pub fn kill(&mut self, id: i32) {
        self.nodes[index(id)].kill();
    }

    /// Freezes broker `id` with SIGSTOP. Ask the cluster nothing until it is resumed.
    pub fn pause(&mut self, id: i32) -> Result<()> {
        self.nodes[index(id)].process()?.pause()
    }

    /// Lets broker `id` run on.
    pub fn resume(&mut self, id: i32) -> Result<()> {
        self.nodes[index(id)].process()?.resume()
    }

    /// Shuts broker `id` down cleanly, which hands its partitions over first.
    pub fn stop(&mut self, id: i32) -> Result<()> {
        self.nodes[index(id)].stop()
    }

    /// Starts broker `id` again, and waits until its replicas are in sync, so that the next broker
    /// may be killed. It does not take its leaderships back.
    pub fn restart(&mut self, id: i32) -> Result<()> {
        let node = &mut self.nodes[index(id)];
        node.launch()?;
        node.wait_until_ready()?;
        self.wait_until_in_sync(id)
    }

    /// Waits until the replicas of broker `id` are in sync. It asks every running broker, since one
    /// that was paused or cut off may not know that it fell behind.
    pub fn wait_until_in_sync(&self, id: i32) -> Result<()> {
        wait::until(&format!("broker {id} to catch up"), wait::STARTUP, || {
            let lags = |it: &Partition| it.replicas.contains(&id) && !it.in_sync.contains(&id);
            for node in self.nodes.iter().filter(|node| node.is_running()) {
                if probe::partitions(node.address)?.iter().any(lags) {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    fn partitions(&self) -> Result<Vec<Partition>> {
        let node = self.nodes.iter().find(|node| node.is_running());
        probe::partitions(node.context("no broker is running")?.address)
    }
}

fn join(node: &mut Node, id: i32, voters: &str) {
    node.properties
        .set("node.id", id)
        .set("controller.quorum.voters", voters)
        .set("broker.rack", format!("r{id}"))
        .set("replica.selector.class", "org.apache.kafka.common.replica.RackAwareReplicaSelector")
        // Leaders move only when a test moves them.
        .set("auto.leader.rebalance.enable", false)
        .set("default.replication.factor", 3)
        .set("offsets.topic.replication.factor", 3)
        .set("min.insync.replicas", 2);
    for topic in ["transaction.state.log", "share.coordinator.state.topic"] {
        node.properties.set(&format!("{topic}.replication.factor"), 3);
        node.properties.set(&format!("{topic}.min.isr"), 2);
    }
}

fn index(id: i32) -> usize {
    Cluster::IDS.iter().position(|&known| known == id).expect("the brokers are 1, 2 and 3")
}
