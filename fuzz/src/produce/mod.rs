//! Drives the producer's state machine against the testkit's brokers, with no sockets or real time.
//!
//! | Part | Job |
//! |---|---|
//! | `setup` | Picks the cluster and the settings |
//! | `world` | Runs whichever task is due, and checks that no other has work |
//! | `application` | Sends and flushes |
//! | `supervisor`, `link` | Do what the real driver's tasks do |
//! | `network` | Carries requests to the brokers and back, late or never |
//! | `schedule` | What befalls them all, and the end of the faults |
//! | `oracle` | Checks each outcome, and at the end the logs |

mod application;
mod link;
mod network;
mod oracle;
mod schedule;
mod setup;
mod supervisor;
mod world;

use self::schedule::play;
use crate::dice::Dice;
pub use crate::journal::Counts;
use crate::journal::Journal;

/// Runs the schedule that `data` spells out.
pub fn run(data: &[u8]) {
    play(Dice::from_bytes(data), Journal::new(false));
}

/// Runs a random schedule, and returns how often each kind of thing happened in it.
pub fn run_seed(seed: u64) -> Counts {
    play(Dice::from_seed(seed), Journal::new(false))
}

/// As [`run_seed`], printing each thing as it happens.
pub fn trace_seed(seed: u64) -> Counts {
    play(Dice::from_seed(seed), Journal::new(true))
}
