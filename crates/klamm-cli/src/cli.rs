//! The top of the command line.

use std::process;

use clap::builder::Styles;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser};
use tracing::level_filters::LevelFilter;

use crate::commands::Command;
use crate::exit;
use crate::output::{Tone, WriteError};

const EXAMPLES: &str = "Examples:
  klamm demo                                     # needs no broker
  klamm metadata -b localhost:9092
  klamm produce -b localhost:9092 -t orders < orders.txt
  klamm consume -b localhost:9092 -t orders -o 15m

kcat's forms work too (-C, -P, -G, -L, -Q): see `klamm -C -h`";

const STYLES: Styles = Styles::styled()
    .header(Tone::Heading.style())
    .usage(Tone::Heading.style())
    .literal(Tone::Good.style())
    .error(Tone::Bad.style())
    .invalid(Tone::Warning.style())
    .valid(Tone::Good.style());

/// Reads, writes and looks into Kafka topics, from a terminal or a script
#[derive(Debug, Parser)]
#[command(name = "klamm", version, styles = STYLES, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print errors, but no warnings
    #[arg(short, long, global = true, overrides_with = "verbose", help_heading = "Messages")]
    quiet: bool,
    /// Print notes too; twice, print debugging details
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "Messages")]
    verbose: u8,
}

impl Cli {
    /// Parses the process's arguments, or exits with the help or a usage error.
    pub(crate) fn read() -> Self {
        let matches = style_examples(Self::command()).try_get_matches();
        matches.and_then(|matches| Self::from_arg_matches(&matches)).unwrap_or_else(|mut error| {
            let sets_property = |arg: &str| arg.starts_with("-X") || arg.starts_with("--property");
            if std::env::args_os().any(|arg| sets_property(&arg.to_string_lossy())) {
                hide_stray_word(&mut error);
            }
            // clap would take a failure to print the help for success.
            if !error.use_stderr() {
                let printed = error.print().map_err(|fault| WriteError::from(fault).into());
                process::exit(exit::code(printed).into());
            }
            error.exit()
        })
    }

    pub(crate) fn log_level(&self) -> LevelFilter {
        match self.verbose {
            _ if self.quiet => LevelFilter::ERROR,
            0 => LevelFilter::WARN,
            1 => LevelFilter::INFO,
            _ => LevelFilter::DEBUG,
        }
    }
}

/// Gives the heading that each command writes by itself the look of clap's.
fn style_examples(command: clap::Command) -> clap::Command {
    let style = Tone::Heading.style();
    let text = command.get_after_help().map(ToString::to_string);
    let command = command.mut_subcommands(style_examples);
    match text {
        Some(text) => {
            command.after_help(text.replace("Examples:", &format!("{style}Examples:{style:#}")))
        }
        None => command,
    }
}

/// In `-X sasl.password hunter2`, the word that clap would quote is the secret.
fn hide_stray_word(error: &mut clap::Error) {
    let is_flag =
        error.get(ContextKind::InvalidArg).is_some_and(|it| it.to_string().starts_with('-'));
    if error.kind() == ErrorKind::UnknownArgument && !is_flag {
        let tip = "it is not shown, as it may be a secret; -X takes one argument, 'name=value'";
        error.insert(ContextKind::InvalidArg, ContextValue::String("...".into()));
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    #[test]
    fn the_flags_do_not_clash() {
        super::Cli::command().debug_assert();
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let mut commands = vec![super::Cli::command()];
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands().filter(|it| !it.is_hide_set()).cloned());
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let lines: Vec<_> = help.lines().filter(|line| line.starts_with("  klamm ")).collect();
            assert!(command.has_subcommands() || !lines.is_empty(), "{command} has no example");
            for line in lines {
                let words = shlex::split(line).expect(line).into_iter();
                let words = words.take_while(|word| !["|", "<", ">"].contains(&&**word));
                super::Cli::try_parse_from(words).unwrap_or_else(|error| panic!("{line}\n{error}"));
            }
        }
    }

    #[test]
    fn debug_shows_no_address_of_an_archive() {
        let words = "klamm consume --from x://me:hunter2@a --endpoint x://me:hunter2@b";
        let shown = format!("{:?}", super::Cli::parse_from(words.split(' ')));
        assert!(shown.contains("ArchiveArgs") && !shown.contains("hunter2"), "{shown}");
    }
}
