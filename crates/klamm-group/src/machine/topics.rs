//! The subscription, and the metadata that turns it into topics and partitions.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use klamm_cluster::{Backoff, Error as LinkError, Metadata};
use klamm_protocol::ErrorCode;
use regex_lite::Regex;

use super::clock::Gate;
use super::{Core, Life, Machine};
use crate::error::Explained;
use crate::subscription::Selector;
use crate::{Error, ErrorKind, GroupProtocol, Subscription};

/// How often to look for a topic that is wanted and not there.
const MISSING: Backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(10));

#[derive(Debug, Default)]
pub(super) struct Topics {
    pub(super) names: BTreeSet<String>,
    /// All the patterns, as one.
    pub(super) pattern: Option<String>,
    /// The pattern, if it is for this member to match.
    regex: Option<Regex>,
    /// The names and what the regex matches, once that is known.
    resolved: Option<BTreeSet<String>>,
    /// Whether the group has not yet answered this subscription with an assignment.
    pub(super) is_new: bool,
    /// What a classic leader watches for the other members.
    pub(super) watched: BTreeSet<String>,
    /// Whether a KIP-848 assignment has an id that is not in the metadata.
    pub(super) has_unknown_id: bool,
    metadata: Option<(Stamp, Metadata)>,
    asked: Stamp,
    asking: bool,
    demanded: Stamp,
    gate: Gate,
    max_age: Duration,
    /// The named topics that have been reported as missing.
    missing: BTreeSet<String>,
}

/// Counts requests for metadata.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp(u64);

/// What to ask for.
#[derive(Debug, PartialEq, Eq)]
pub enum MetadataQuery {
    /// Every topic.
    All,
    /// These topics.
    Topics(Vec<String>),
}

impl Topics {
    pub(super) fn new(max_age: Duration) -> Self {
        Self { max_age: max_age.max(Duration::from_millis(100)), ..Self::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.pattern.is_none()
    }

    /// What a classic member subscribes to, once that is known.
    pub(super) fn resolved(&self) -> Option<&BTreeSet<String>> {
        self.resolved.as_ref()
    }

    /// Calls for metadata, which [`since`](Self::since) gives when it has come.
    pub(super) fn demand(&mut self) -> Stamp {
        self.demanded = Stamp(self.asked.0 + 1);
        self.gate.open();
        self.demanded
    }

    pub(super) fn since(&self, stamp: Stamp) -> Option<&Metadata> {
        self.metadata.as_ref().filter(|(asked, _)| *asked >= stamp).map(|(_, metadata)| metadata)
    }
}

impl Machine {
    /// Replaces the subscription.
    pub fn subscribe(&mut self, wanted: Vec<Subscription>, now: Instant) -> Result<(), Error> {
        let invalid = |why: String| Err(Error::new(ErrorKind::Settings, why));
        if self.core.life != Life::Open {
            return Err(Error::closed());
        }
        if !wanted.is_empty() && self.is_standalone() && !self.core.source.partitions().is_empty() {
            return invalid("a consumer with assigned partitions cannot subscribe too".into());
        }
        let matches_here = self.core.settings.protocol == GroupProtocol::Classic;
        let (mut names, mut patterns) = (BTreeSet::new(), Vec::new());
        for Subscription(selector) in wanted {
            match selector {
                Selector::Topic(name) if is_topic_name(&name) => _ = names.insert(name),
                Selector::Topic(name) => return invalid(format!("{name:?} is not a topic name")),
                Selector::Pattern(pattern) => match Regex::new(&pattern) {
                    Err(why) if matches_here => {
                        return invalid(format!("pattern {pattern:?}: {why}"));
                    }
                    _ => patterns.push(format!("(?:{pattern})")),
                },
            }
        }
        let pattern = (!patterns.is_empty()).then(|| patterns.join("|"));
        let anchored = pattern.as_ref().filter(|_| matches_here).map(|it| format!("^(?:{it})$"));
        let regex = match anchored.as_deref().map(Regex::new).transpose() {
            Ok(regex) => regex,
            Err(why) => return invalid(format!("the patterns cannot be combined: {why}")),
        };
        // Whatever it held alone has been unassigned.
        self.step(now);
        self.input(now);
        let Core { topics, application, .. } = &mut self.core;
        if topics.is_empty() {
            application.polled_at = now;
        }
        application.roused = true;
        topics.is_new = true;
        topics.resolved = regex.is_none().then(|| names.clone());
        (topics.names, topics.pattern, topics.regex) = (names, pattern, regex);
        topics.demand();
        Ok(())
    }

    /// Whether to ask for metadata now. The answer goes to [`handle_metadata`](Self::handle_metadata).
    pub fn poll_metadata(&mut self, now: Instant) -> Option<MetadataQuery> {
        let Core { topics, clock, .. } = &mut self.core;
        clock.set(now);
        if topics.asking || (topics.is_empty() && topics.watched.is_empty()) {
            return None;
        }
        if !topics.gate.is_open(clock) {
            return None;
        }
        (topics.asking, topics.asked) = (true, Stamp(topics.asked.0 + 1));
        Some(if topics.regex.is_some() || (topics.pattern.is_some() && topics.has_unknown_id) {
            MetadataQuery::All
        } else {
            MetadataQuery::Topics(topics.names.union(&topics.watched).cloned().collect())
        })
    }

    /// Takes in the outcome of a request for metadata.
    pub fn handle_metadata(&mut self, answer: Result<Metadata, LinkError>, now: Instant) {
        self.input(now);
        let core = &mut self.core;
        core.topics.asking = false;
        match answer {
            // It answers an older question.
            Ok(_) if core.topics.asked < core.topics.demanded => {}
            Ok(metadata) => core.apply_metadata(metadata),
            Err(error) if error.is_retriable() => {
                core.warn_retry(format_args!("cannot get metadata: {error}"));
                core.topics.gate.back_off(&mut core.clock);
            }
            Err(error) => {
                core.topics.gate.back_off_by(MISSING, &mut core.clock);
                core.report(error.into());
            }
        }
    }
}

impl Core {
    /// The holdings now answer the subscription.
    pub(super) fn note_subscription_served(&mut self) {
        self.application.roused |= std::mem::take(&mut self.topics.is_new);
    }

    fn apply_metadata(&mut self, metadata: Metadata) {
        self.report_missing(&metadata);
        let topics = &mut self.topics;
        if let Some(regex) = &topics.regex {
            let matched =
                metadata.topics.iter().filter(|it| !it.is_internal && regex.is_match(&it.name));
            let matched = matched.map(|topic| &topic.name);
            topics.resolved = Some(topics.names.iter().chain(matched).cloned().collect());
        }
        let mut wanted = topics.names.union(&topics.watched);
        if topics.has_unknown_id || wanted.any(|name| fault(&metadata, name).is_some()) {
            topics.gate.back_off_by(MISSING, &mut self.clock);
        } else {
            topics.gate.shut_until(self.clock.after(topics.max_age));
        }
        topics.metadata = Some((topics.asked, metadata));
    }

    fn report_missing(&mut self, metadata: &Metadata) {
        let mut missing = BTreeSet::new();
        for name in self.topics.names.clone() {
            match fault(metadata, &name) {
                Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) => {
                    if !self.topics.missing.contains(&name) {
                        tracing::warn!("topic {name} does not exist; waiting for it");
                    }
                    missing.insert(name);
                }
                Some(code) if !code.is_retriable() => {
                    let message = format_args!("cannot read topic {name}: {}", Explained(code));
                    self.report(Error::new(ErrorKind::Refused(code), message));
                }
                _ => {}
            }
        }
        self.topics.missing = missing;
    }
}

/// Why the metadata has no partitions for a topic.
pub(super) fn fault(metadata: &Metadata, name: &str) -> Option<ErrorCode> {
    metadata.topic(name).map_or(Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION), |topic| topic.error)
}

fn is_topic_name(name: &str) -> bool {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..250).contains(&name.len()) && name.bytes().all(is_legal)
}
