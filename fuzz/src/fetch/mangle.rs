//! Damage to replies on their way to the client.

use crate::dice::Dice;

/// What happens to one reply.
#[derive(Debug)]
pub(super) enum Mangle {
    /// Puts bytes at places, which count from the end so that they reach the records too.
    Overwrite(Vec<(usize, u8)>),
    Cut(usize),
    Replace(Vec<u8>),
    /// Sends the reply before it once more.
    Repeat,
}

impl Mangle {
    pub(super) fn new(dice: &mut Dice) -> Self {
        let byte = |dice: &mut Dice| dice.below(256) as u8;
        match dice.below(8) {
            0 => Self::Cut(dice.below(256)),
            1 => Self::Replace((0..dice.below(128)).map(|_| byte(dice)).collect()),
            2 => Self::Repeat,
            _ => {
                let edit = |dice: &mut Dice| (dice.below(256), byte(dice));
                Self::Overwrite((0..=dice.below(4)).map(|_| edit(dice)).collect())
            }
        }
    }

    pub(super) fn apply(self, reply: &mut Vec<u8>, previous: &[u8]) {
        match self {
            Self::Overwrite(edits) => {
                for (place, byte) in edits {
                    let at = reply.len() - 1 - place % reply.len();
                    reply[at] = byte;
                }
            }
            Self::Cut(len) => reply.truncate(len % reply.len()),
            Self::Replace(bytes) => *reply = bytes,
            Self::Repeat => previous.clone_into(reply),
        }
    }
}
