//! What all members of one group did, in one order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::PATIENCE;
use super::fact::{Fact, Partitions};

pub(crate) type Name = &'static str;
pub(crate) type Parser = fn(&str) -> Option<Fact>;

/// A shared handle to a [`Timeline`].
///
/// A member in another process writes to a file, which is read to its end before anything else is
/// noted. So no cause comes after its effect, as long as there is one such member at a time.
#[derive(Clone)]
pub(crate) struct History(Arc<Mutex<Timeline>>);

pub(crate) struct Timeline {
    pub(crate) entries: Vec<(Name, Fact)>,
    /// The values that have been read.
    pub(crate) numbers: BTreeSet<u64>,
    owned: BTreeMap<Name, Partitions>,
    failure: Option<String>,
    outputs: Vec<Output>,
    group: String,
    start: Instant,
}

struct Output {
    member: Name,
    file: BufReader<File>,
    parse: Parser,
    /// A line that is still being written.
    line: String,
}

impl History {
    pub(crate) fn new(group: &str) -> Self {
        Self(Arc::new(Mutex::new(Timeline {
            entries: Vec::new(),
            numbers: BTreeSet::new(),
            owned: BTreeMap::new(),
            failure: None,
            outputs: Vec::new(),
            group: group.to_owned(),
            start: Instant::now(),
        })))
    }

    pub(crate) fn note(&self, member: Name, fact: Fact) {
        self.now().push(member, fact);
    }

    pub(super) fn follow(&self, member: Name, file: File, parse: Parser) {
        let output = Output { member, file: BufReader::new(file), parse, line: String::new() };
        self.now().outputs.push(output);
    }

    /// The members in this process wait for as long as this is held.
    pub(crate) fn now(&self) -> MutexGuard<'_, Timeline> {
        let mut timeline = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        timeline.catch_up();
        timeline
    }

    /// Waits for a state, and fails as soon as a member does.
    pub(crate) async fn until(&self, what: &str, mut holds: impl FnMut(&Timeline) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !self.check(what, deadline, &mut holds) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// One step of [`until`](Self::until).
    pub(crate) fn check(
        &self,
        what: &str,
        deadline: Instant,
        holds: impl FnOnce(&Timeline) -> bool,
    ) -> bool {
        let now = self.now();
        let (group, count, owned) = (&now.group, now.numbers.len(), &now.owned);
        assert_eq!(now.failure, None, "{group}: while waiting for {what}");
        assert!(Instant::now() < deadline, "{group}: gave up on {what}; read {count}; {owned:?}");
        holds(&now)
    }

    pub(crate) async fn until_read(&self, count: u64) {
        self.until(&format!("{count} records"), |now| now.numbers.len() as u64 >= count).await;
    }
}

impl Timeline {
    pub(crate) fn owned(&self, member: Name) -> Partitions {
        self.owned.get(member).cloned().unwrap_or_default()
    }

    /// Whether each of `members` has some of `all`, and each of `all` belongs to just one of them.
    pub(crate) fn is_shared(&self, all: &Partitions, members: &[Name]) -> bool {
        let shares: Vec<_> = members.iter().map(|member| &self.owned(member) & all).collect();
        let mut dealt: Vec<_> = shares.iter().flatten().collect();
        dealt.sort();
        shares.iter().all(|share| !share.is_empty()) && dealt.into_iter().eq(all)
    }

    pub(crate) fn facts_of(&self, member: Name) -> impl Iterator<Item = &Fact> {
        self.entries.iter().filter(move |(name, _)| *name == member).map(|(_, fact)| fact)
    }

    /// Every partition that was ever revoked from `member`.
    pub(crate) fn revoked(&self, member: Name) -> Partitions {
        let lists = self.facts_of(member).filter_map(|fact| match fact {
            Fact::Revoking(names) => Some(names),
            _ => None,
        });
        lists.flatten().cloned().collect()
    }

    fn push(&mut self, member: Name, fact: Fact) {
        if !matches!(fact, Fact::Read { .. }) {
            println!("{:7.2} {} {member}: {fact}", self.start.elapsed().as_secs_f32(), self.group);
        }
        let owned = self.owned.entry(member).or_default();
        match &fact {
            Fact::Assigned(names) => owned.extend(names.iter().cloned()),
            Fact::Revoking(names) | Fact::Lost(names) => owned.retain(|it| !names.contains(it)),
            Fact::Read { number, .. } => _ = self.numbers.insert(*number),
            Fact::Ended => owned.clear(),
            Fact::Failed(why) => _ = self.failure.get_or_insert(format!("{member}: {why}")),
        }
        self.entries.push((member, fact));
    }

    fn catch_up(&mut self) {
        let mut news = Vec::new();
        for Output { member, file, parse, line } in &mut self.outputs {
            while file.read_line(line).unwrap() > 0 && line.ends_with('\n') {
                match parse(line.trim_end()) {
                    Some(fact) => news.push((*member, fact)),
                    None => print!("        {} {member} says: {line}", self.group),
                }
                line.clear();
            }
        }
        news.into_iter().for_each(|(member, fact)| self.push(member, fact));
    }
}
