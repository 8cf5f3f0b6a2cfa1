//! What `klamm doctor --json` prints.

use serde_json::Value;

pub(crate) struct Report(pub(crate) Value);

impl Report {
    /// Fine, to change, and not checked.
    pub(crate) fn counts(&self) -> [u64; 3] {
        ["ok", "warn", "skip"].map(|status| self.0[status].as_u64().unwrap())
    }

    /// Checks that something is fine, and that nothing warns under the same name.
    #[track_caller]
    pub(crate) fn passes(&self, check: &str, words: &[&str]) -> &Self {
        assert_eq!(self.findings(check, "warn").next(), None);
        self.has(check, "ok", words)
    }

    #[track_caller]
    pub(crate) fn warns(&self, check: &str, words: &[&str]) -> &Self {
        self.has(check, "warn", words)
    }

    #[track_caller]
    pub(crate) fn skips(&self, check: &str, words: &[&str]) -> &Self {
        self.has(check, "skip", words)
    }

    /// Checks that one finding has all of `words`, and all the parts that its status calls for.
    #[track_caller]
    pub(crate) fn has(&self, check: &str, status: &str, words: &[&str]) -> &Self {
        let parts: &[_] = match status {
            "ok" => &["subject", "seen"],
            "warn" => &["subject", "seen", "why", "fix"],
            _ => &["subject", "reason"],
        };
        let text = |it: &Value| {
            Vec::from_iter(parts.iter().map(|part| it[part].as_str().unwrap())).join("\n")
        };
        let mut texts = self.findings(check, status).map(text);
        let is_there = texts.any(|text| words.iter().all(|word| text.contains(word)));
        assert!(is_there, "no {status} of {check} has {words:?} in {:#}", self.0);
        self
    }

    pub(crate) fn findings(&self, check: &str, status: &str) -> impl Iterator<Item = &Value> {
        let all = self.0["findings"].as_array().unwrap().iter();
        all.filter(move |it| it["check"] == check && it["status"] == status)
    }
}
