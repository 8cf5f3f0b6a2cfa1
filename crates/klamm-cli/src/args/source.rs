//! Which records to read.

use klamm::{Assignment, Start, Stop};

use super::offset::Bound;
use crate::exit::Usage;

/// kcat's `-p` for "no particular one".
const EVERY_PARTITION: i32 = -1;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Records")]
pub(crate) struct SourceArgs {
    /// A topic to read; may repeat
    // Not `required`, because `-X list` needs no topic.
    #[arg(short, long = "topic", value_name = "TOPIC")]
    topics: Vec<String>,
    /// A partition to read in each topic; may repeat [default: all]
    #[arg(short, long = "partition", value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(i64::from(EVERY_PARTITION)..))]
    partitions: Vec<i32>,
    /// Where to start, or with e@ where to stop [default: beginning]
    ///
    /// beginning, end    the first record, or after the last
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
    /// What to assign. `stop` applies unless a flag names another.
    pub(crate) fn assignments(&self, stop: Stop) -> Result<Vec<Assignment>, Usage> {
        if self.topics.is_empty() {
            return Err(Usage("there is no topic to read; name one with -t TOPIC".into()));
        }
        let (start, stop) = self.range(stop);
        let assignments = self.topics.iter().flat_map(|topic| self.partitions_of(topic));
        Ok(assignments.map(|assignment| assignment.start(start).stop(stop)).collect())
    }

    /// The most records to read.
    pub(crate) fn limit(&self) -> u64 {
        self.count.filter(|&count| count > 0).unwrap_or(u64::MAX)
    }

    /// As in kcat, the last `-o` of each kind wins.
    fn range(&self, stop: Stop) -> (Start, Stop) {
        let stop = if self.exit_at_end { Stop::CaughtUp } else { stop };
        self.offsets.iter().fold((Start::Beginning, stop), |(start, stop), bound| match *bound {
            Bound::Start(start) => (start, stop),
            Bound::Stop(stop) => (start, stop),
        })
    }

    fn partitions_of(&self, topic: &str) -> Vec<Assignment> {
        if self.partitions.is_empty() || self.partitions.contains(&EVERY_PARTITION) {
            return vec![Assignment::topic(topic)];
        }
        self.partitions.iter().map(|&partition| Assignment::partition(topic, partition)).collect()
    }
}
