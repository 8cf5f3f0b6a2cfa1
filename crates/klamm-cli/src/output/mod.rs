//! Turning records into bytes on stdout, with no allocation per record.

mod buffer;
mod escape;
mod jsonl;
mod stdout;
mod template;

use klamm::{Record, TopicPartition};

pub(crate) use buffer::{Output, WriteError};
pub(crate) use stdout::reader_gone;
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
}

/// Prints a report or other text at once. Unlike `print!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<(), WriteError> {
    stdout::print(&text.to_string()).map_err(WriteError::from)
}
