//! What a check concludes.

use std::collections::BTreeMap;
use std::fmt::Display;

/// The findings about one thing, such as a folder or a broker.
#[derive(Debug)]
pub(super) struct Section {
    pub(super) subject: String,
    pub(super) findings: Vec<Finding>,
}

#[derive(Debug)]
pub(super) struct Finding {
    /// A fixed name, which scripts may match.
    pub(super) check: &'static str,
    pub(super) verdict: Verdict,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Warn { seen: String, why: String, fix: String },
    Skip { reason: String },
    Ok { seen: String },
}

impl Section {
    pub(super) fn new(subject: impl Display) -> Self {
        Self { subject: subject.to_string(), findings: Vec::new() }
    }

    /// Adds a verdict, or the reason why a fact that it needs is missing.
    pub(super) fn with(mut self, check: &'static str, verdict: Result<Verdict, String>) -> Self {
        let verdict = verdict.unwrap_or_else(|reason| Verdict::Skip { reason });
        self.findings.push(Finding { check, verdict });
        self
    }

    /// Adds a verdict on each of many things of one kind. Those with the same verdict share a finding.
    pub(super) fn with_each(
        mut self,
        check: &'static str,
        kind: &str,
        verdicts: impl IntoIterator<Item = (impl Display, Result<Verdict, String>)>,
    ) -> Self {
        let mut alike: BTreeMap<Verdict, Vec<_>> = BTreeMap::new();
        for (name, verdict) in verdicts {
            let verdict = verdict.unwrap_or_else(|reason| Verdict::Skip { reason });
            alike.entry(verdict).or_default().push(name);
        }
        for (mut verdict, names) in alike {
            let (Verdict::Ok { seen: text }
            | Verdict::Warn { seen: text, .. }
            | Verdict::Skip { reason: text }) = &mut verdict;
            let plural = if names.len() == 1 { "" } else { "s" };
            *text = format!("{kind}{plural} {}: {text}", listed(&names));
            self.findings.push(Finding { check, verdict });
        }
        self
    }
}

impl Verdict {
    pub(super) fn ok(seen: impl Display) -> Self {
        Self::Ok { seen: seen.to_string() }
    }

    pub(super) fn warn(seen: impl Display, why: impl Display, fix: impl Display) -> Self {
        Self::Warn { seen: seen.to_string(), why: why.to_string(), fix: fix.to_string() }
    }

    pub(super) fn status(&self) -> &'static str {
        match self {
            Self::Ok { .. } => "ok",
            Self::Warn { .. } => "warn",
            Self::Skip { .. } => "skip",
        }
    }
}

/// `1 group`, `2 groups`.
pub(super) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many follow.
pub(super) fn listed(items: &[impl Display]) -> String {
    const SHOWN: usize = 5;
    let shown = items.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// A word for a shell. Fixes get pasted into one, and names come from other people.
pub(super) fn quoted(word: impl Display) -> String {
    let word = word.to_string();
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
    if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
