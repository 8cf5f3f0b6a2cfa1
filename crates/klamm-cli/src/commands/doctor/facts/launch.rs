//! What a `java` process was started with. Any word of it may be a secret, so nothing here has `Debug`.

use super::Fact;
use crate::commands::doctor::size::Size;

const BROKERS: [&str; 2] = ["kafka.Kafka", "io.confluent.support.metrics.SupportedKafka"];
/// The launcher's options whose value is the next word.
const WITH_VALUE: [&str; 14] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

/// What all files of options may hold together. Any user can start a `java` whose files name each other.
const FILE_BYTES: usize = 1 << 20;
/// A file counts as this much at least, which limits their number.
const SMALLEST_FILE: usize = FILE_BYTES / 64;

pub(super) struct Launch {
    /// In the order in which the JVM applies them, so the last one wins.
    pub(super) options: Vec<String>,
    /// What follows the main class.
    pub(super) arguments: Vec<String>,
    /// Why options may be missing.
    pub(super) gaps: Vec<String>,
    /// What is left of [`FILE_BYTES`], or `None` once a file has not fitted.
    room: Option<usize>,
}

impl Launch {
    /// Gives `None` unless `command` is a broker's. `read` gives a file that the command names.
    pub(super) fn of_broker(command: &str, read: impl Fn(&str) -> Fact<String>) -> Option<Self> {
        let mut todo: Vec<_> = command.split_terminator('\0').rev().map(str::to_owned).collect();
        todo.pop().filter(|program| program.rsplit('/').next() == Some("java"))?;
        let (options, arguments, gaps) = Default::default();
        let mut launch = Self { options, arguments, gaps, room: Some(FILE_BYTES) };
        // The words below this place are the command's own. Only they can name a file of more words.
        let mut own = todo.len();
        while let Some(word) = todo.pop() {
            let is_own = todo.len() < own;
            own = own.min(todo.len());
            if let Some(file) = word.strip_prefix('@').filter(|_| is_own) {
                todo.extend(launch.words_in(|| read(file)).into_iter().rev());
            } else if WITH_VALUE.contains(&&*word) {
                todo.pop();
            } else if word.starts_with('-') {
                launch.options.push(word);
            } else {
                launch.arguments = todo.into_iter().rev().collect();
                return BROKERS.contains(&&*word).then_some(launch);
            }
        }
        None
    }

    /// Adds the options in the environment, and in the files that options name.
    pub(super) fn complete(
        &mut self,
        environment: Fact<String>,
        java: Option<u32>,
        read: impl Fn(&str) -> Fact<String>,
    ) {
        let environment = environment.map_err(|why| self.gaps.push(why)).unwrap_or_default();
        let variable = |name: &str| {
            let value = environment.split('\0').find_map(|it| it.strip_prefix(name));
            words(value.unwrap_or_default())
        };
        let for_launcher = if java > Some(8) { variable("JDK_JAVA_OPTIONS=") } else { Vec::new() };
        let own = std::mem::take(&mut self.options);
        for option in
            [variable("JAVA_TOOL_OPTIONS="), for_launcher, own, variable("_JAVA_OPTIONS=")].concat()
        {
            let more = match option.strip_prefix("-XX:VMOptionsFile=").or(option.strip_prefix('@'))
            {
                Some(file) => self.words_in(|| read(file)),
                None => vec![option],
            };
            self.options.extend(more);
        }
    }

    /// The rest of the last option that starts with one of `prefixes`.
    pub(super) fn value(&self, prefixes: &[&str]) -> Option<&str> {
        self.options.iter().rev().find_map(|it| prefixes.iter().find_map(|p| it.strip_prefix(p)))
    }

    /// The JVM takes a size of 0 to mean that it should choose.
    pub(super) fn size(&self, prefixes: &[&str]) -> Option<Size> {
        Size::parse(self.value(prefixes)?).filter(|size| size.0 > 0)
    }

    /// How `-XX:+name` and `-XX:-name` leave it.
    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        self.options.iter().rev().find_map(|it| match it.strip_suffix(name)? {
            "-XX:+" => Some(true),
            "-XX:-" => Some(false),
            _ => None,
        })
    }

    fn words_in(&mut self, read: impl FnOnce() -> Fact<String>) -> Vec<String> {
        let Some(room) = self.room else { return Vec::new() };
        let text = read().map_err(|why| self.gaps.push(why)).unwrap_or_default();
        self.room = room.checked_sub(text.len().max(SMALLEST_FILE));
        if self.room.is_none() {
            self.gaps.push("its files of options are more than 64, or hold over 1 MiB".to_owned());
            return Vec::new();
        }
        text.lines().flat_map(words).collect()
    }
}

/// Splits at white space outside quotes, up to a `#` that starts a word.
fn words(line: &str) -> Vec<String> {
    let words = split_unquoted(line, char::is_whitespace).filter(|it| !it.is_empty());
    words.take_while(|it| !it.starts_with('#')).map(|it| it.replace(['"', '\''], "")).collect()
}

pub(super) fn split_unquoted(text: &str, splits: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quote = None;
    text.split(move |c| {
        match quote {
            None if c == '"' || c == '\'' => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && splits(c)
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn files_that_name_themselves_are_read_only_so_far() {
        for (lines, most_reads) in [(100, 65), (30_000, 2)] {
            let reads = Cell::new(0);
            let read = |_: &str| {
                reads.set(reads.get() + 1);
                assert!(reads.get() <= most_reads);
                Ok("-XX:VMOptionsFile=f\n".repeat(lines))
            };
            let mut launch = Launch::of_broker("java\0@f\0kafka.Kafka", read).unwrap();
            launch.complete(Ok(String::new()), Some(21), read);
            assert_eq!((reads.get(), launch.gaps.len()), (most_reads, 1));
        }
    }
}
