//! Target.

/// Runs one input.
pub fn run(_: &[u8]) {}
