//! API versions, and how two peers agree on one.

use std::fmt;

/// The version of one API. Each API counts its own, from 0.
pub type ApiVersion = i16;

/// The versions of one API that a peer speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct VersionRange {
    /// The oldest.
    pub min: ApiVersion,
    /// The newest.
    pub max: ApiVersion,
}

impl VersionRange {
    /// The versions from `min` to `max`, both included.
    pub const fn new(min: ApiVersion, max: ApiVersion) -> Self {
        Self { min, max }
    }

    /// Whether `version` is in the range.
    #[inline]
    pub const fn contains(self, version: ApiVersion) -> bool {
        self.min <= version && version <= self.max
    }

    /// The newest version in both ranges, which is the one to use.
    pub fn highest_common(self, other: Self) -> Option<ApiVersion> {
        let highest = self.max.min(other.max);
        (highest >= self.min.max(other.min)).then_some(highest)
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{} to v{}", self.min, self.max)
    }
}
