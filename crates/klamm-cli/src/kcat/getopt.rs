//! A command line, split as GNU getopt splits it for kcat.
//!
//! clap cannot do this: it takes the `=` out of `-K=`, which to getopt is the value.

use std::ffi::{OsStr, OsString};

use clap::{Arg, Command, CommandFactory};

use crate::cli::Cli;
use crate::exit::Usage;

const SWITCHES: &[u8] = b"CPLQeEJlOqTuUvVZh";
const VALUED: &[u8] = b"GMbcdDfFHkKmoprstXz";

/// It has no `Debug`, since values may be secrets.
#[derive(Default)]
pub(super) struct Line {
    /// In order. A switch has an empty value.
    flags: Vec<(char, OsString)>,
    /// klamm's own long flags, of which kcat has none.
    pub(super) long_flags: Vec<OsString>,
    pub(super) operands: Vec<OsString>,
}

impl Line {
    pub(super) fn parse(words: &[OsString]) -> Result<Self, Usage> {
        let (mut line, mut words) = (Self::default(), words.iter().cloned());
        while let Some(word) = words.next() {
            match word.as_encoded_bytes() {
                b"--" => line.operands.extend(&mut words),
                b"--help" => line.flags.push(('h', OsString::new())),
                [b'-', b'-', name @ ..] => {
                    let value = takes_value(&Cli::command(), name).then(|| words.next()).flatten();
                    line.long_flags.extend([word].into_iter().chain(value));
                }
                [b'-', cluster @ ..] if !cluster.is_empty() => line.add(cluster, &mut words)?,
                _ => line.operands.push(word),
            }
        }
        Ok(line)
    }

    pub(super) fn flags(&self) -> impl DoubleEndedIterator<Item = char> {
        self.flags.iter().map(|(flag, _)| *flag)
    }

    pub(super) fn has(&self, flag: char) -> bool {
        self.last(flag).is_some()
    }

    /// The value that counts when a flag is given twice.
    pub(super) fn last(&self, flag: char) -> Option<&OsStr> {
        self.all(flag).next_back()
    }

    pub(super) fn all(&self, flag: char) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.flags.iter().filter(move |it| it.0 == flag).map(|(_, value)| &**value)
    }

    fn add(
        &mut self,
        mut cluster: &[u8],
        later: &mut impl Iterator<Item = OsString>,
    ) -> Result<(), Usage> {
        while let Some((flag, rest)) = cluster.split_first() {
            let name = flag.escape_ascii();
            if VALUED.contains(flag) {
                let value = if rest.is_empty() { later.next() } else { Some(os_string(rest)) };
                let value = value.ok_or_else(|| Usage(format!("-{name} needs a value")))?;
                self.flags.push((char::from(*flag), value));
                break;
            }
            if !SWITCHES.contains(flag) {
                return Err(Usage(format!("-{name} is not a flag; `klamm -C -h` lists kcat's")));
            }
            self.flags.push((char::from(*flag), OsString::new()));
            cluster = rest;
        }
        Ok(())
    }
}

fn takes_value(command: &Command, long: &[u8]) -> bool {
    let is_it = |arg: &Arg| arg.get_long().is_some_and(|name| name.as_bytes() == long);
    command.get_arguments().any(|arg| is_it(arg) && arg.get_action().takes_values())
        || command.get_subcommands().any(|command| takes_value(command, long))
}

#[cfg(unix)]
fn os_string(bytes: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec())
}

#[cfg(not(unix))]
fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}
