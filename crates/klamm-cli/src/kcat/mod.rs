//! kcat's spellings of the commands. Each is turned into a native command line.

mod config;
mod getopt;
mod mode;
mod native;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::iter::once;
use std::path::Path;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};
use klamm::Properties;

use self::getopt::Line;
use self::mode::Mode;
use crate::cli::Cli;
use crate::commands::Command;
use crate::exit::{self, Usage};
use crate::{log, output};

const HELP: &str = include_str!("help.txt");

const NO_DECODERS: &str = "klamm has no decoders; pipe -f '%R%s' or --jsonl into one";
const REFUSED: [(char, &str); 3] = [
    ('s', NO_DECODERS),
    ('r', NO_DECODERS),
    ('M', "for a cluster to test against, run `klamm mock`"),
];

/// A command line of kcat's.
pub(crate) struct Form(Line);

impl Form {
    /// Returns `None` if the words after the program's name are a native command line.
    pub(crate) fn recognize(words: &[OsString]) -> Result<Option<Self>, Usage> {
        let words = match words.split_first() {
            // kcat drops this, which some container images need.
            Some((name, rest)) if name == "kcat" || name == "kafkacat" => rest,
            _ => words,
        };
        let mut texts = words.iter().map(|word| word.to_string_lossy());
        Ok(match texts.find(|word| !may_precede_command(word)) {
            Some(first) if first.starts_with('-') => Some(Self(Line::parse(words)?)),
            // A file or a topic may come first, but a mistyped command must not be taken for one.
            Some(first) if !resembles_command(&first) => {
                let is_file = Path::new(&*first).is_file();
                let is_form =
                    |line: &Line| line.has('P') || line.has('G') || is_file && line.has('t');
                Line::parse(words).ok().filter(is_form).map(Self)
            }
            _ => None,
        })
    }

    /// Starts the log and returns the native command, or prints an answer that needs none.
    pub(crate) fn translate(self) -> Result<Option<Command>> {
        let Self(line) = self;
        if let Some(answer) = answer(&line)? {
            output::print(answer)?;
            return Ok(None);
        }
        if let Some((flag, advice)) = REFUSED.iter().find(|(flag, _)| line.has(*flag)) {
            bail!(Usage(format!("kcat's -{flag} is not supported: {advice}")));
        }
        let (mode, reason) = match Mode::given(&line) {
            // These have a consumer's settings.
            Some(Mode::List | Mode::Query) if asks_for(&line, "dump") => (Mode::Consume, None),
            Some(mode) => (mode, None),
            None => choose_mode(&line).map(|(mode, reason)| (mode, Some(reason)))?,
        };
        let files = config::files(&line);
        let cli =
            Cli::parse_from(once("klamm".into()).chain(native::command(&line, mode, &files)?));
        log::to_stderr(cli.log_level());
        reason.into_iter().for_each(|reason| log::news("mode", reason));
        files.iter().for_each(|file| tracing::info!("reading properties from {}", file.display()));
        Ok(Some(cli.command))
    }
}

/// The native words for a line of kcat's, without a look at any file or at the environment.
#[cfg(feature = "_internals")]
pub fn native_words(words: &[OsString]) -> Result<Vec<OsString>> {
    let line = Line::parse(words)?;
    Ok(native::command(&line, Mode::given(&line).unwrap_or(Mode::Consume), &[])?)
}

/// What the flags ask to have printed in place of a run.
fn answer(line: &Line) -> Result<Option<String>> {
    Ok(if line.has('h') {
        Some(HELP.into())
    } else if line.has('V') {
        Some(Cli::command().render_version())
    } else if line.has('U') {
        log::line("warning", "-U runs kcat's own unit tests, and klamm has none built in");
        Some(String::new())
    } else if asks_for(line, "list") || asks_for(line, "help") {
        Some(Properties::reference().to_string())
    } else {
        None
    })
}

fn asks_for(line: &Line, word: &str) -> bool {
    line.all('X').any(|it| it == word)
}

fn choose_mode(line: &Line) -> Result<(Mode, &'static str), Usage> {
    match line.operands.first().and_then(|it| commands().into_iter().find(|name| it == &**name)) {
        Some(name) => Err(Usage(format!("flags go after the command: `klamm {name} ...`"))),
        None if io::stdin().is_terminal() => {
            Ok((Mode::Consume, "consuming, as stdin is a terminal; -P produces"))
        }
        None => Ok((Mode::Produce, "producing, as stdin is not a terminal; -C consumes")),
    }
}

fn may_precede_command(word: &str) -> bool {
    let is_shared = |flags: &str| flags.chars().all(|flag| "qvhV".contains(flag));
    word.starts_with("--") || word.strip_prefix('-').is_some_and(is_shared)
}

fn resembles_command(word: &str) -> bool {
    let names = commands();
    let names = || names.iter().map(String::as_str);
    names().any(|name| name == word) || exit::nearest(word, names()).is_some()
}

fn commands() -> Vec<String> {
    let cli = Cli::command();
    cli.get_subcommands().map(|it| it.get_name()).chain(["help"]).map(String::from).collect()
}
