//! Which records to read.

use clap::builder::NonEmptyStringValueParser;
use klamm::{ConsumerBuilder, Start, Stop};

use super::offset::Bound;
use super::wanted::{Wanted, is_pattern};
use super::{Mode, Origin, Plan};
use crate::exit::Usage;

/// kcat's `-p` for "no particular one".
const EVERY_PARTITION: i32 = -1;

const NO_GROUP: &str = "`stored` needs a consumer group; join one with -G GROUP, \
    or only use its offsets with -X group.id=GROUP";
/// In `-X sasl.password= hunter2`, the stray word is the secret.
const STRAY_WORD: &str = "an argument has no flag; it is not shown, as it may be a secret. \
    Without -G, name each topic with -t TOPIC; -X takes one argument, 'name=value'";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Records")]
pub(crate) struct SourceArgs {
    /// A topic to read; may repeat [default when only an archive is read: all]
    // Not `required`, because `-X list` needs no topic.
    #[arg(short, long = "topic", value_name = "TOPIC")]
    topics: Vec<String>,
    /// Read as a member of this group, and commit under it
    ///
    /// A topic that starts with ^ is then a regular expression for the start of a name.
    /// Partitions start at their committed offsets, or else where auto.offset.reset says.
    /// -o moves only those that the group gives this process first.
    #[arg(short = 'G', long, value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with = "partitions", verbatim_doc_comment)]
    group: Option<String>,
    /// With -G, more topics, as in kcat
    #[arg(value_name = "TOPIC")]
    trailing_topics: Vec<String>,
    /// A partition to read in each topic; may repeat [default: all]
    #[arg(short, long = "partition", value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(i64::from(EVERY_PARTITION)..))]
    partitions: Vec<i32>,
    /// Where to start, or with e@ where to stop [default: beginning; with -G, stored]
    ///
    /// beginning, end    the first record, or after the last
    /// stored            the committed offset; without -G, that of -X group.id=...
    /// N, -N             offset N, or N before the end
    /// TIME, s@TIME      the first record at or after this time
    /// e@TIME            stop before that record; give -o twice for a range
    ///
    /// TIME is 2024-05-01T12:00:00Z, or an age such as 15m, 2h30m or 7d.
    /// After s@ or e@ it may also be milliseconds since 1970.
    #[arg(short, long = "offset", value_name = "START", verbatim_doc_comment)]
    #[arg(allow_hyphen_values = true)]
    offsets: Vec<Bound>,
    /// Exit on reaching the end of every partition
    #[arg(short, long)]
    exit_at_end: bool,
    /// Exit after this many records; 0 is no limit
    #[arg(short, long, value_name = "N")]
    count: Option<u64>,
}

impl SourceArgs {
    /// Points a consumer at the records. `stop` applies unless a flag names another.
    pub(crate) fn plan(
        &self,
        builder: ConsumerBuilder,
        origin: Origin,
        stop: Stop,
    ) -> Result<Plan, Usage> {
        self.check_topics(origin)?;
        let (start, stop) = self.range(stop);
        let (builder, mode) = match (&self.group, start) {
            (Some(group), _) => (builder.group(group).stop_subscribed_at(stop), Mode::Member),
            // A group.id that a shared file happens to have must not move that group's offsets.
            (None, Some(_)) => (builder.without_group(), Mode::Plain),
            (None, None) if builder.group_id().is_some() => (builder, Mode::Stored),
            (None, None) => return Err(Usage(NO_GROUP.into())),
        };
        let topics = self.topics.iter().chain(&self.trailing_topics).cloned().collect();
        let is_every = self.partitions.contains(&EVERY_PARTITION);
        let partitions = if is_every { Vec::new() } else { self.partitions.clone() };
        Ok(Plan { builder, mode, start, stop, origin, wanted: Wanted { topics, partitions } })
    }

    /// Whether `-o stored` is given, and no later `-o` overrides it.
    pub(crate) fn asks_for_stored(&self) -> bool {
        self.offsets.iter().rfind(|it| !matches!(it, Bound::Stop(_))) == Some(&Bound::Stored)
    }

    /// Whether it wants whatever is left of the log when it has no position there.
    pub(crate) fn starts_in_history(&self) -> bool {
        match self.range(Stop::Never).0 {
            // A partition that a group gives it later would be printed from before that time.
            Some(Start::Timestamp(_)) => self.group.is_none(),
            start => start == Some(Start::Beginning),
        }
    }

    pub(crate) fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The most records to read.
    pub(crate) fn limit(&self) -> u64 {
        self.count.filter(|&count| count > 0).unwrap_or(u64::MAX)
    }

    fn check_topics(&self, origin: Origin) -> Result<(), Usage> {
        let fault = match (&self.group, &self.topics[..], &self.trailing_topics[..]) {
            (None, _, [_, ..]) => STRAY_WORD,
            (_, [], []) if origin != Origin::Archive => {
                "there is no topic to read; name one with -t TOPIC"
            }
            (None, topics, _) if topics.iter().any(|topic| is_pattern(topic)) => {
                "a topic that starts with ^ is a pattern, which needs -G GROUP"
            }
            _ => return Ok(()),
        };
        Err(Usage(fault.into()))
    }

    /// As in kcat, the last `-o` of each kind wins. No start means the committed offsets.
    fn range(&self, stop: Stop) -> (Option<Start>, Stop) {
        let start = self.group.is_none().then_some(Start::Beginning);
        let stop = if self.exit_at_end { Stop::CaughtUp } else { stop };
        self.offsets.iter().fold((start, stop), |(start, stop), bound| match *bound {
            Bound::Start(start) => (Some(start), stop),
            Bound::Stored => (None, stop),
            Bound::Stop(stop) => (start, stop),
        })
    }
}
