//! What the test binaries share.

#![allow(dead_code, reason = "each test binary uses only a part")]

pub(crate) mod process;
#[cfg(unix)]
pub(crate) mod terminal;
pub(crate) mod vectors;
