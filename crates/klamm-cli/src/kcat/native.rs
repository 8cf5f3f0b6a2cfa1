//! The native command line that does what one of kcat's does.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use super::getopt::Line;
use super::mode::Mode;
use crate::exit::Usage;

/// In `-X sasl.password= hunter2`, the stray word is the secret.
const STRAY_WORD: &str = "an argument has no flag; it is not shown, as it may be a secret. \
    Only -P takes files and only -G takes topics that way; -X takes one argument, 'name=value'";

/// The words after the program's name. As in kcat, the flags of other modes do nothing.
pub(super) fn command(line: &Line, mode: Mode, files: &[PathBuf]) -> Result<Vec<OsString>, Usage> {
    let mut native = Native { line, words: vec![mode.command().into()] };
    native.words.extend(line.long_flags.iter().cloned());
    native.words.extend(client(line, mode, files)?);
    native.verbosity();
    match mode {
        Mode::Consume => {
            native.copy_last("tp");
            native.consume();
        }
        Mode::Group => {
            // kcat ignores -t here, and fails if it has no other topic.
            native.copy_last(if line.operands.is_empty() { "Gt" } else { "G" });
            native.consume();
        }
        Mode::Produce => native.produce(),
        Mode::List => {
            native.copy_last("t");
            native.report();
        }
        Mode::Query => {
            native.copy_all('t');
            native.report();
        }
    }
    if !line.operands.is_empty() && !matches!(mode, Mode::Group | Mode::Produce) {
        return Err(Usage(STRAY_WORD.into()));
    }
    native.words.push("--".into());
    native.words.extend(line.operands.iter().cloned());
    Ok(native.words)
}

/// The flags that say which cluster, and with what settings.
fn client(line: &Line, mode: Mode, files: &[PathBuf]) -> Result<Vec<OsString>, Usage> {
    let mut native = Native { line, words: Vec::new() };
    mode.defaults().iter().for_each(|pair| native.push("--kcat-default", pair));
    files.iter().for_each(|file| native.push("--kcat-config", file));
    native.copy_all('X');
    if let Some(seconds) = line.last('m') {
        let time =
            seconds.to_str().and_then(|it| Duration::try_from_secs_f64(it.parse().ok()?).ok());
        let time = time.ok_or_else(|| Usage("-m takes a number of seconds".into()))?;
        native.push("-X", format!("bootstrap.timeout.ms={}", time.as_millis()));
    }
    native.copy_last("b");
    Ok(native.words)
}

struct Native<'a> {
    line: &'a Line,
    words: Vec<OsString>,
}

impl Native<'_> {
    fn consume(&mut self) {
        self.copy_last("DKf");
        self.copy_switches("eEJuZ");
        self.count();
        // kcat keeps the last offset and the last of each time, where 0 is none. A start time wins.
        let kind = |it: &OsStr| ["s@", "e@"].into_iter().find(|kind| starts_with(it, kind));
        for wanted in [None, Some("s@"), Some("e@")] {
            let last = self.line.all('o').rfind(|it| kind(it) == wanted);
            if let Some(bound) = last.filter(|it| *it != "s@0" && *it != "e@0") {
                self.push("-o", bound);
            }
        }
    }

    fn produce(&mut self) {
        self.copy_last("tpDKkz");
        self.copy_all('H');
        // kcat goes on after a failed delivery, and exits with 1 at the end.
        self.words.push("-E".into());
        self.copy_switches("lTZ");
        self.count();
    }

    fn report(&mut self) {
        self.words.push("--kcat".into());
        self.words.extend(self.line.has('J').then(|| "--json".into()));
    }

    /// To kcat, a count below 1 is no limit.
    fn count(&mut self) {
        let is_none = |count: &OsStr| count.to_string_lossy().parse().is_ok_and(|it: i64| it < 1);
        if !self.line.last('c').is_some_and(is_none) {
            self.copy_last("c");
        }
    }

    /// kcat starts at level 1, which `-q` sets to 0 and `-v` raises.
    fn verbosity(&mut self) {
        let level = self.line.flags().fold(1, |level, flag| match flag {
            'q' => 0,
            'v' => level + 1,
            _ => level,
        });
        self.words.push(OsString::from(match level {
            _ if self.line.has('d') => "-vv",
            0 => "-q",
            1 => return,
            2 => "-v",
            _ => "-vv",
        }));
    }

    fn copy_switches(&mut self, flags: &str) {
        let given = flags.chars().filter(|&flag| self.line.has(flag));
        self.words.extend(given.map(|flag| format!("-{flag}").into()));
    }

    fn copy_last(&mut self, flags: &str) {
        for flag in flags.chars() {
            if let Some(value) = self.line.last(flag) {
                self.push(&format!("-{flag}"), value);
            }
        }
    }

    fn copy_all(&mut self, flag: char) {
        self.line.all(flag).for_each(|value| self.push(&format!("-{flag}"), value));
    }

    /// Joined by `=`, a value may be empty, or start with `-` or `=`.
    fn push(&mut self, flag: &str, value: impl AsRef<OsStr>) {
        self.words.push([flag.as_ref(), "=".as_ref(), value.as_ref()].into_iter().collect());
    }
}

fn starts_with(text: &OsStr, start: &str) -> bool {
    text.as_encoded_bytes().starts_with(start.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The native line, without the defaults that every one has.
    fn translate(words: &str) -> String {
        let line = Line::parse(&words.split(' ').map(OsString::from).collect::<Vec<_>>()).unwrap();
        let native = command(&line, Mode::given(&line).unwrap(), &[]).unwrap();
        let native = native.iter().map(|word| word.to_str().unwrap());
        native.filter(|word| !word.starts_with("--kcat-default")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_mode_takes_its_own_flags_and_the_last_value_of_each() {
        let all = "-b x -b y -t a:0:1 -t b:0:2 -p1 -c2 -o3 -D4 -K5 -f6 -k7 -H8 -H9 -zlz4 -eEJlOTuZ";
        for (mode, native) in [
            ("-C", "consume -b=y -t=b:0:2 -p=1 -D=4 -K=5 -f=6 -e -E -J -u -Z -c=2 -o=3 --"),
            ("-Gg", "consume -b=y -G=g -t=b:0:2 -D=4 -K=5 -f=6 -e -E -J -u -Z -c=2 -o=3 --"),
            (
                "-P",
                "produce -b=y -t=b:0:2 -p=1 -D=4 -K=5 -k=7 -z=lz4 -H=8 -H=9 -E -l -T -Z -c=2 --",
            ),
            ("-L", "metadata -b=y -t=b:0:2 --kcat --json --"),
            ("-Q", "offsets -b=y -t=a:0:1 -t=b:0:2 --kcat --json --"),
        ] {
            assert_eq!(translate(&format!("{all} {mode}")), native);
        }
    }

    #[test]
    fn getopts_and_kcats_habits_are_kept() {
        for (words, native) in [
            ("-Ceto -o -5 -K= -D --", "consume -t=o -D=-- -K== -e -o=-5 --"),
            ("a -Gg b -t ignored - -- -c", "consume -G=g -- a b - -c"),
            ("-CC -o s@1 -o e@2 -o 3 -o s@4", "consume -o=3 -o=s@4 -o=e@2 --"),
            ("-C -o e@2 -o e@0 -c 5 -c -1", "consume --"),
            ("-P -C -G g a", "consume -G=g -- a"),
            ("-P --profile latency --jsonl a", "produce --profile latency --jsonl -E -- a"),
            ("-C -vvq", "consume -q --"),
            ("-C -qv", "consume --"),
            ("-C -v", "consume -v --"),
            ("-C -q -d all", "consume -vv --"),
            ("-C -m 1.5 --jsonl", "consume --jsonl -X=bootstrap.timeout.ms=1500 --"),
        ] {
            assert_eq!(translate(words), native);
        }
    }
}
