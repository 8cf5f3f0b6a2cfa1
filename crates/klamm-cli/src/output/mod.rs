//! Turning records into bytes on stdout, with no allocation per record.

mod buffer;
mod escape;
mod jsonl;
mod ledger;
mod printable;
mod stdout;
mod table;
mod template;

use klamm::{Chunk, Record, TopicPartition};

pub(crate) use buffer::{Output, WriteError};
pub(crate) use printable::{printable, printable_json};
pub(crate) use stdout::reader_gone;
pub(crate) use table::*;
pub(crate) use template::Template;

/// How records are printed.
#[derive(Debug)]
pub(crate) enum Format {
    Template(Template),
    Jsonl,
}

impl Format {
    pub(crate) fn write<'a>(
        &self,
        out: &mut Output,
        partition: &TopicPartition,
        mut records: impl Iterator<Item = Record<'a>>,
    ) -> Result<(), WriteError> {
        match self {
            Self::Template(template) => {
                records.try_for_each(|it| template.write(out, partition, it))
            }
            Self::Jsonl => records.try_for_each(|it| jsonl::write(out, partition, it)),
        }
    }

    /// Prints the first `count` records of a chunk, and has `out` mark each once it is written.
    pub(crate) fn write_marking(
        &self,
        out: &mut Output,
        chunk: &Chunk,
        count: usize,
    ) -> Result<(), WriteError> {
        chunk.iter().take(count).try_for_each(|record| {
            let position = chunk.position_through(record.offset());
            self.write(out, chunk.topic_partition(), std::iter::once(record))?;
            out.end_record(position)
        })
    }
}

/// Prints a report or other text at once. Unlike `print!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<(), WriteError> {
    stdout::print(&text.to_string()).map_err(WriteError::from)
}
