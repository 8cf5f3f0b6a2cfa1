//! The cheapest of the largest flows through a network. Knows nothing of Kafka.
//!
//! Flow always takes a cheapest path that has room, which keeps the whole the cheapest of its size.
//! As in Dinic's algorithm, one survey of the distances serves many paths.

use std::collections::VecDeque;

pub(super) const SOURCE: usize = 0;
pub(super) const SINK: usize = 1;
pub(super) const UNLIMITED: usize = usize::MAX;

pub(super) struct Network {
    /// The edges that leave each node.
    edges: Vec<Vec<Edge>>,
    /// From the source, as of the last survey.
    distances: Vec<Distance>,
}

#[derive(Clone, Copy)]
struct EdgeId {
    from: usize,
    slot: usize,
}

/// Each edge has a twin that runs the other way, and has room to undo what the edge carries.
struct Edge {
    to: u32,
    twin_slot: u32,
    is_twin: bool,
    cost: i32,
    room: usize,
}

/// Counting hops keeps a path from circling along edges that cost nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    cost: i32,
    hops: u32,
}

impl Distance {
    const UNREACHED: Self = Self { cost: i32::MAX, hops: 0 };

    fn along(self, edge: &Edge) -> Self {
        // Hops do not count at the sink, so that one survey serves paths of all lengths.
        let hops = if edge.to as usize == SINK { 0 } else { self.hops + 1 };
        Self { cost: self.cost + edge.cost, hops }
    }
}

impl Network {
    /// `nodes` includes the source and the sink.
    pub(super) fn new(nodes: usize) -> Self {
        let edges = (0..nodes).map(|_| Vec::new()).collect();
        Self { edges, distances: vec![Distance::UNREACHED; nodes] }
    }

    pub(super) fn connect(&mut self, from: usize, to: usize, room: usize, cost: i32) {
        let (slot, twin_slot) = (self.edges[from].len() as u32, self.edges[to].len() as u32);
        self.edges[from].push(Edge { to: to as u32, twin_slot, is_twin: false, cost, room });
        let twin = Edge { to: from as u32, twin_slot: slot, is_twin: true, cost: -cost, room: 0 };
        self.edges[to].push(twin);
    }

    /// Sends all that fits on top of what flows already, and returns how much that is.
    ///
    /// What has reached the sink is never taken back. If all its edges are full, more can be
    /// connected, and the next call finds the cheapest flow that keeps the earlier ones full.
    pub(super) fn fill(&mut self) -> usize {
        let mut sent = 0;
        loop {
            self.survey();
            if !self.is_reached(SINK) {
                return sent;
            }
            sent += self.send_along_shortest_paths();
        }
    }

    /// The nodes that `node` sends to, and how much.
    pub(super) fn outflows(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        self.edges[node].iter().filter(|edge| !edge.is_twin).filter_map(|edge| {
            let flow = self.edges[edge.to as usize][edge.twin_slot as usize].room;
            (flow > 0).then_some((edge.to as usize, flow))
        })
    }

    /// Whether the source could get more to `node`, after a [`fill`](Self::fill).
    pub(super) fn is_reached(&self, node: usize) -> bool {
        self.distances[node] != Distance::UNREACHED
    }

    /// Bellman-Ford with a queue, since twins have negative costs.
    fn survey(&mut self) {
        self.distances.fill(Distance::UNREACHED);
        self.distances[SOURCE] = Distance { cost: 0, hops: 0 };
        let mut queue = VecDeque::from([SOURCE]);
        let mut is_queued = vec![false; self.edges.len()];
        while let Some(node) = queue.pop_front() {
            is_queued[node] = false;
            let here = self.distances[node];
            for edge in self.edges[node].iter().filter(|edge| edge.room > 0) {
                let (to, distance) = (edge.to as usize, here.along(edge));
                if distance < self.distances[to] {
                    self.distances[to] = distance;
                    if to != SINK && !is_queued[to] {
                        is_queued[to] = true;
                        queue.push_back(to);
                    }
                }
            }
        }
    }

    /// Searches depth first, without recursion because a path can pass through every member.
    fn send_along_shortest_paths(&mut self) -> usize {
        // The edges before a node's cursor are full, or lead nowhere.
        let mut cursors = vec![0; self.edges.len()];
        let mut path = Vec::new();
        let mut node = SOURCE;
        let mut sent = 0;
        loop {
            if node == SINK {
                sent += self.send(&path);
                path.clear();
                node = SOURCE;
            }
            let here = self.distances[node];
            let is_onward =
                |edge: &Edge| edge.room > 0 && here.along(edge) == self.distances[edge.to as usize];
            if let Some(skipped) = self.edges[node][cursors[node]..].iter().position(is_onward) {
                cursors[node] += skipped;
                path.push(EdgeId { from: node, slot: cursors[node] });
                node = self.edges[node][cursors[node]].to as usize;
            } else {
                cursors[node] = self.edges[node].len();
                let Some(last) = path.pop() else { return sent };
                node = last.from;
                cursors[node] += 1;
            }
        }
    }

    fn send(&mut self, path: &[EdgeId]) -> usize {
        let amount = path.iter().map(|id| self.edges[id.from][id.slot].room).min().unwrap_or(0);
        for id in path {
            let edge = &mut self.edges[id.from][id.slot];
            edge.room -= amount;
            let (to, twin_slot) = (edge.to as usize, edge.twin_slot as usize);
            self.edges[to][twin_slot].room += amount;
        }
        amount
    }
}
