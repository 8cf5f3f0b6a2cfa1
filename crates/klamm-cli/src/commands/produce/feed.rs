//! From the sources to the producer.

use std::time::Duration;

use klamm::{ErrorKind, Header, Producer};
use tokio::sync::Notify;

use super::jsonl::Jsonl;
use super::lines::{Lines, TooLong};
use super::plain::Plain;
use super::source::{Reader, Source};
use super::tally::{Place, Stop, Tally};
use crate::interrupt;
use crate::output::Output;

/// The signal that ends a pipe's writer may reach this process a little later.
const SIGNAL_LAG: Duration = Duration::from_millis(20);

pub(super) enum Format<'a> {
    Plain(Box<Plain<'a>>),
    Jsonl(Jsonl<'a>),
}

pub(super) struct Feed<'a> {
    pub(super) producer: &'a Producer,
    pub(super) format: Format<'a>,
    pub(super) tally: Tally<'a>,
    pub(super) tee: Option<Output>,
    /// How many more records `-c` allows.
    pub(super) wanted: u64,
    pub(super) has_lines: bool,
    pub(super) max_record_bytes: usize,
    /// Empty between records. Only its capacity is kept.
    pub(super) headers: Vec<Header<'static>>,
}

impl Feed<'_> {
    /// Sends the lines of each source in turn. On an interrupt, it stops before its next read.
    pub(super) async fn run(
        &mut self,
        sources: &[Source],
        mut lines: Lines,
        interrupt: &Notify,
    ) -> Result<(), Stop> {
        let mut reader = Reader::start(sources.to_vec())
            .map_err(|error| self.tally.abort(format_args!("cannot start reading: {error}")))?;
        for (index, source) in sources.iter().enumerate() {
            let mut place = Place { source: index, line: 0 };
            lines.restart();
            while !lines.is_ended() && self.wanted > 0 {
                let read;
                (lines, read) = tokio::select! {
                    biased;
                    () = interrupt.notified() => return self.interrupted(&sources[index..]),
                    stop = self.tally.watch() => return Err(stop),
                    filled = reader.fill(index, lines) => filled,
                };
                if let Err(error) = read {
                    self.tally.fail(Place { line: 0, ..place }, error)?;
                    break;
                }
                if lines.has_loose_end() && !source.is_stored() {
                    tokio::time::sleep(SIGNAL_LAG).await;
                    if interrupt::has_come() {
                        return self.interrupted(&sources[index..]);
                    }
                }
                let sent = self.send_lines(&mut lines, &mut place).await;
                self.echo(Output::flush).and(sent)?;
            }
            if !self.has_lines && lines.is_ended() && place.line == 0 {
                tracing::warn!("{source} is empty, so it makes no record");
            }
        }
        Ok(())
    }

    async fn send_lines(&mut self, lines: &mut Lines, place: &mut Place) -> Result<(), Stop> {
        while self.wanted > 0
            && let Some(line) = lines.next()
        {
            place.line += 1;
            let place = if self.has_lines { *place } else { Place { line: 0, ..*place } };
            match line {
                Ok(line) => self.send(line, place).await?,
                Err(TooLong) => {
                    let most = self.max_record_bytes;
                    let why = format_args!(
                        "it is too long for a record of {most} bytes; raise -X max.request.size"
                    );
                    self.tally.fail(place, why)?;
                }
            }
        }
        Ok(())
    }

    async fn send(&mut self, line: &[u8], place: Place) -> Result<(), Stop> {
        let sent = match &mut self.format {
            Format::Plain(plain) => match plain.record(line) {
                Some(record) => self.producer.send(record).await,
                None => return Ok(()),
            },
            Format::Jsonl(jsonl) => {
                let mut headers = recycle(std::mem::take(&mut self.headers));
                let sent = match jsonl.record(line, &mut headers) {
                    Ok(Some(record)) => self.producer.send(record).await,
                    Ok(None) => return Ok(()),
                    Err(why) => return self.tally.fail(place, why),
                };
                self.headers = recycle(headers);
                sent
            }
        };
        match sent {
            Ok(delivery) => self.tally.push(delivery, place).await?,
            Err(error) if error.kind() == ErrorKind::UnknownPartition => {
                let advice = "give the topic as many partitions, or let -p -1 pick one";
                return self.tally.fail(place, format_args!("{error}; {advice}"));
            }
            Err(error) => return self.tally.fail(place, error),
        }
        self.wanted -= 1;
        self.echo(|tee| tee.untrusted(line))
    }

    /// A closed pipe is a failure here: the rest of the input would go unsent.
    fn echo<E: std::fmt::Display>(
        &mut self,
        write: impl FnOnce(&mut Output) -> Result<(), E>,
    ) -> Result<(), Stop> {
        self.tee.as_mut().map_or(Ok(()), write).map_err(|error| self.tally.abort(error))
    }

    /// Ctrl-C is how the last stream of lines ends. Any other input that is left is a failure.
    fn interrupted(&mut self, left: &[Source]) -> Result<(), Stop> {
        let is_stream = self.has_lines && !left[0].is_stored();
        match left.get(usize::from(is_stream)) {
            Some(source) => {
                Err(self.tally.abort(format_args!("interrupted before the end of {source}")))
            }
            None => Ok(()),
        }
    }
}

/// Empties a list and gives it another lifetime. Collecting in place keeps its allocation.
fn recycle<'a>(headers: Vec<Header<'_>>) -> Vec<Header<'a>> {
    headers.into_iter().map_while(|_| None).collect()
}
