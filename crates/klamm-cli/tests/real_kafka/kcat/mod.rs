//! The same command lines through kcat and klamm. What they print must be the same, byte for byte.

mod consume;
mod produce;
mod reports;

use crate::support::process::real_kcat;
use crate::{Klamm, broker, klamm};

/// kcat finds a partition's end only when a fetch comes back empty.
const QUICK: &str = "-X fetch.wait.max.ms=5";

#[derive(Debug, Clone, Copy)]
enum Program {
    Kcat,
    Klamm,
}

impl Program {
    /// The line is split as a shell would split it.
    fn command(self, line: &str) -> Klamm {
        let start = if matches!(self, Self::Kcat) { real_kcat } else { klamm };
        shlex::split(line).unwrap().into_iter().fold(start(&format!("-b {}", broker())), Klamm::arg)
    }

    #[track_caller]
    fn stdout(self, line: &str) -> Vec<u8> {
        succeed(self.command(line), line)
    }
}

#[track_caller]
fn succeed(command: Klamm, line: &str) -> Vec<u8> {
    let finished = command.run();
    assert_eq!(finished.code, Some(0), "{line}: {}", finished.stderr);
    finished.stdout
}

/// Both programs print the same, and it is not nothing.
#[track_caller]
fn check(line: &str) {
    assert_same(line, &Program::Kcat.stdout(line), &Program::Klamm.stdout(line));
}

#[track_caller]
fn assert_same(line: &str, of_kcat: &[u8], of_klamm: &[u8]) {
    assert!(!of_kcat.is_empty(), "{line}: kcat prints nothing");
    let alike = of_kcat.iter().zip(of_klamm).take_while(|(a, b)| a == b).count();
    let near = |bytes: &[u8]| {
        bytes[alike.saturating_sub(80)..bytes.len().min(alike + 80)].escape_ascii().to_string()
    };
    let (kcat, klamm) = (near(of_kcat), near(of_klamm));
    assert!(of_kcat == of_klamm, "{line}: at byte {alike}\n kcat: {kcat}\nklamm: {klamm}");
}
