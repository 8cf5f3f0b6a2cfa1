//! Drives the fetch state machine against a model cluster, with no sockets, threads or real time.
//!
//! | Part | Job |
//! |---|---|
//! | `cluster` | Brokers and logs, and what befalls them |
//! | `driver` | The client's tasks, each polled only when its waker or its deadline says so |
//! | `steer` | What the application does |
//! | `oracle` | Checks each thing that a reader gets against the logs |
//! | `finale` | Ends the faults, and checks that everything then arrives in time |

mod cluster;
mod driver;
mod finale;
mod mangle;
mod oracle;
mod setup;
mod steer;
mod world;

use self::world::play;
use crate::dice::Dice;
pub use crate::journal::Counts;
use crate::journal::Journal;

/// Runs the schedule that `data` spells out. If its first byte is odd, replies get mangled too.
pub fn run(data: &[u8]) {
    let Some((mode, data)) = data.split_first() else { return };
    play(Dice::from_bytes(data), Journal::new(false), mode % 2 == 1);
}

/// Runs a random schedule, and returns how often each kind of thing happened in it.
pub fn run_seed(seed: u64) -> Counts {
    play(Dice::from_seed(seed), Journal::new(false), false)
}

/// As [`run_seed`], printing each thing as it happens.
pub fn trace_seed(seed: u64) -> Counts {
    play(Dice::from_seed(seed), Journal::new(true), false)
}
