//! One group: its living members and its history.

use std::collections::BTreeMap;
use std::time::Duration;

use klamm::{ConsumerBuilder, PartitionId, TopicPartition};
use tokio::task::JoinSet;

use super::flow::Flow;
use super::offsets_topic::Commits;
use super::{PARTITIONS, TOPIC, child};
use crate::kit::fact::Fact;
use crate::kit::history::{History, Name, Timeline};
use crate::kit::member::Member;
use crate::kit::process::Process;
use crate::kit::protocol::Protocol;
use crate::kit::rules;

pub(super) struct Team {
    bootstrap: String,
    protocol: Protocol,
    history: History,
    members: BTreeMap<Name, Member>,
    child: Option<(Name, Process)>,
    closing: JoinSet<()>,
}

/// The group is named after its protocol.
pub(super) fn consumer(bootstrap: &str, protocol: Protocol) -> ConsumerBuilder {
    let builder = protocol.consumer(bootstrap, protocol.name());
    builder.subscribe([TOPIC]).commit_interval(Duration::from_millis(500))
}

impl Team {
    pub(super) fn new(bootstrap: String, protocol: Protocol) -> Self {
        let (history, members) = (History::new(protocol.name()), BTreeMap::new());
        Self { bootstrap, protocol, history, members, child: None, closing: JoinSet::new() }
    }

    pub(super) fn join(&mut self, name: Name) {
        let builder = consumer(&self.bootstrap, self.protocol);
        self.members.insert(name, Member::start(&self.history, name, builder));
    }

    pub(super) fn join_as_child(&mut self, name: Name) {
        let mut command = child::command(&self.bootstrap, self.protocol);
        self.child = Some((name, Process::start(&self.history, name, &mut command, Fact::parse)));
    }

    pub(super) fn close(&mut self, name: Name) {
        self.closing.spawn(self.members.remove(name).unwrap().close());
    }

    pub(super) async fn kill(&mut self, name: Name) {
        self.members.remove(name).unwrap().kill().await;
    }

    pub(super) fn kill_child(&mut self) {
        self.child.take().unwrap().1.kill();
    }

    pub(super) async fn until_all_are_revoked(&self) {
        let is_idle = |now: &Timeline| self.members.keys().all(|it| now.owned(it).is_empty());
        self.history.until("a rebalance", is_idle).await;
    }

    /// Waits until the living members share all partitions evenly, and have caught up.
    pub(super) async fn settle(&mut self, flow: &Flow) {
        self.finish_closing().await;
        let all = (0..PARTITIONS).map(|it| TopicPartition::new(TOPIC, PartitionId(it))).collect();
        let child = self.child.iter().map(|(name, _)| name);
        let names: Vec<_> = self.members.keys().chain(child).copied().collect();
        let most = (PARTITIONS as usize).div_ceil(names.len());
        self.history
            .until(&format!("even shares for {names:?}"), |now| {
                now.is_shared(&all, &names) && names.iter().all(|it| now.owned(it).len() <= most)
            })
            .await;
        // Some more, so that each new owner has read a little.
        self.history.until_read(flow.sent() + 100).await;
    }

    pub(super) async fn finish(&mut self, count: u64) {
        self.history.until_read(count).await;
        for name in Vec::from_iter(self.members.keys().copied()) {
            self.close(name);
        }
        self.finish_closing().await;
    }

    /// What must hold whatever was killed.
    pub(super) fn judge(&self, count: u64, commits: &Commits) {
        let group = self.protocol.name();
        let (entries, commits) = (&self.history.now().entries, &commits[group]);
        let reads = entries.iter().filter(|(_, fact)| matches!(fact, Fact::Read { .. })).count();
        println!("{group}: {count} records, {reads} deliveries, {} commits", commits.len());
        rules::one_owner_at_a_time(entries).expect(group);
        rules::nothing_is_lost(entries, count).expect(group);
        rules::commits_never_go_back(commits).expect(group);
        assert_eq!(BTreeMap::from_iter(commits.iter().cloned()), rules::ends(entries), "{group}");
    }

    /// What must hold besides if no member was killed.
    pub(super) fn judge_as_clean(&self) {
        let (group, entries) = (self.protocol.name(), &self.history.now().entries);
        rules::nothing_is_repeated(entries).expect(group);
        assert_eq!(entries.iter().find(|(_, fact)| matches!(fact, Fact::Lost(_))), None, "{group}");
    }

    async fn finish_closing(&mut self) {
        std::mem::take(&mut self.closing).join_all().await;
    }
}
