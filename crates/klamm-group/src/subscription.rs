//! Which topics a member wants.

/// A topic, or every topic whose name matches a pattern. A string converts to a topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subscription(pub(crate) Selector);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Selector {
    Topic(String),
    Pattern(String),
}

impl Subscription {
    /// One topic. If it does not exist, the member logs a warning and waits for it.
    pub fn topic(name: impl Into<String>) -> Self {
        Self(Selector::Topic(name.into()))
    }

    /// The topics whose whole name matches a regular expression in RE2's syntax, now and later.
    ///
    /// A classic member looks for new ones every `metadata.max.age.ms`, and leaves out Kafka's
    /// internal topics. Under KIP-848 the broker does the matching.
    pub fn pattern(regex: impl Into<String>) -> Self {
        Self(Selector::Pattern(regex.into()))
    }
}

impl From<&str> for Subscription {
    fn from(name: &str) -> Self {
        Self::topic(name)
    }
}

impl From<String> for Subscription {
    fn from(name: String) -> Self {
        Self::topic(name)
    }
}

impl From<&String> for Subscription {
    fn from(name: &String) -> Self {
        Self::topic(name)
    }
}
