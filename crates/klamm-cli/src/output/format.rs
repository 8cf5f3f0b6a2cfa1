//! How records are printed.

use klamm::{Chunk, Record};

use super::{Envelope, Output, Template, WriteError, jsonl};

#[derive(Debug)]
pub(crate) struct Format {
    pub(crate) layout: Layout,
    /// Whether each record is written by itself.
    pub(crate) is_unbuffered: bool,
}

#[derive(Debug)]
pub(crate) enum Layout {
    Template(Template),
    Envelope(Envelope),
    Jsonl,
}

impl Format {
    /// Prints the first `count` records of a chunk.
    pub(crate) fn write(
        &mut self,
        out: &mut Output,
        chunk: &Chunk,
        count: usize,
    ) -> Result<(), WriteError> {
        self.write_then(out, chunk, count, |_, _| Ok(()))
    }

    /// As [`write`](Self::write), and has `out` mark each record once it is written.
    pub(crate) fn write_marking(
        &mut self,
        out: &mut Output,
        chunk: &Chunk,
        count: usize,
    ) -> Result<(), WriteError> {
        let mark = |out: &mut Output, record: &Record<'_>| {
            out.end_record(chunk.position_through(record.offset()))
        };
        self.write_then(out, chunk, count, mark)
    }

    fn write_then(
        &mut self,
        out: &mut Output,
        chunk: &Chunk,
        count: usize,
        then: impl Fn(&mut Output, &Record<'_>) -> Result<(), WriteError>,
    ) -> Result<(), WriteError> {
        if let Layout::Envelope(envelope) = &mut self.layout {
            envelope.start(chunk);
        }
        let partition = chunk.topic_partition();
        for record in chunk.iter().take(count) {
            match &mut self.layout {
                Layout::Template(template) => template.write(out, partition, record)?,
                Layout::Envelope(envelope) => envelope.write(out, partition, record)?,
                Layout::Jsonl => jsonl::write(out, partition, record)?,
            }
            then(out, &record)?;
            if self.is_unbuffered {
                out.flush()?;
            }
        }
        Ok(())
    }
}
