//! Drives several group members against a model cluster, with no sockets, threads or real time.
//!
//! | Part | Job |
//! |---|---|
//! | `cluster` | The logs, and the coordinator of either protocol |
//! | `network` | Carries requests and replies, or fails to |
//! | `process` | One member's machine, with its task, its source and its application |
//! | `schedule` | What befalls them all |
//! | `oracle` | Checks each commit, delivery and event |
//! | `finale` | Ends the faults, and checks that the group then settles and closes in time |

mod cluster;
mod finale;
mod network;
mod oracle;
mod process;
mod schedule;
mod setup;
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
