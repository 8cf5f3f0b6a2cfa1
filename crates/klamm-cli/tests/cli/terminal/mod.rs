//! `klamm consume` on a pseudo-terminal.

#![cfg(unix)]

mod escapes;
mod progress;
