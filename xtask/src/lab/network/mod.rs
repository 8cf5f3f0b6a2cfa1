//! Proxies that carry all of a cluster's traffic, and can cut any party off.

mod link;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use self::link::Link;
use super::sockets::{Acceptor, lock};

/// What lies between the clients and brokers of [`Cluster::start_on`](super::Cluster::start_on).
#[derive(Debug, Default)]
pub struct Network(Arc<Mutex<State>>);

/// Whose connections are cut.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Party {
    /// The client with this `client.id`.
    Client(String),
    /// A broker, from its clients and from the other brokers.
    Broker(i32),
    /// A broker's clients. The other brokers still reach it, so it stays a leader.
    ClientsOf(i32),
}

/// What happens to them. Bytes are never delivered late.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// They stay open, and nothing passes.
    BlackHole,
    /// They stay open, and only requests pass.
    LostReplies,
    /// They end with a TCP reset.
    Reset,
}

#[derive(Debug, Default)]
struct State {
    links: Vec<Arc<Link>>,
    outages: Vec<Outage>,
}

#[derive(Debug)]
struct Outage {
    party: Party,
    cut: Cut,
    connections: usize,
}

impl Network {
    /// Cuts the connections of `party`, and those that it opens, until [`heal`](Self::heal).
    pub fn cut(&self, party: &Party, cut: Cut) {
        let (mut state, mut outage) =
            (lock(&self.0), Outage { party: party.clone(), cut, connections: 0 });
        state.links.iter().for_each(|link| outage.strike(link));
        state.outages.push(outage);
    }

    /// Lets new connections pass, and returns how many were cut. Those of a [`Party::Client`] stay
    /// silent, so that only its own timeouts get it going again. The others are reset.
    pub fn heal(&self, party: &Party) -> usize {
        let mut state = lock(&self.0);
        if !matches!(party, Party::Client(_)) {
            state.links.iter().filter(|link| party.has(link)).for_each(|link| link.reset());
        }
        state.outages.extract_if(.., |it| it.party == *party).map(|it| it.connections).sum()
    }

    /// Listens on `port` for the listener of broker `id` at `address`.
    pub(super) fn proxy(&self, port: u16, id: i32, address: SocketAddr) -> Result<Acceptor> {
        let state = self.0.clone();
        Acceptor::start_on(port, move |client, _| {
            let link = Arc::new(Link::open(client, id, address)?);
            lock(&state).admit(&link);
            link.relay();
            lock(&state).links.retain(|other| !Arc::ptr_eq(other, &link));
            Ok(())
        })
    }
}

impl State {
    fn admit(&mut self, link: &Arc<Link>) {
        self.outages.iter_mut().for_each(|outage| outage.strike(link));
        self.links.push(link.clone());
    }
}

impl Outage {
    fn strike(&mut self, link: &Link) {
        if self.party.has(link) {
            link.cut(self.cut);
            self.connections += 1;
        }
    }
}

impl Party {
    fn has(&self, link: &Link) -> bool {
        let caller = calling_broker(&link.client_id);
        match *self {
            Self::Client(ref id) => link.client_id == *id,
            Self::Broker(id) => link.broker_id == id || caller == Some(id),
            Self::ClientsOf(id) => link.broker_id == id && caller.is_none(),
        }
    }
}

/// Goes by the client ids that Kafka 4.3 gives its own connections.
fn calling_broker(client_id: &str) -> Option<i32> {
    let prefixes = ["broker-", "raft-client-", "AddPartitionsManager-client-", ""];
    let rest = prefixes.iter().find_map(|prefix| client_id.strip_prefix(prefix))?;
    rest.split('-').next()?.parse().ok()
}
