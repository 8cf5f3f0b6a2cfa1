//! Makes a record of a line by kcat's rules.

use klamm::{Header, PartitionId, ProducerRecord};
use memchr::memmem::Finder;

use super::Args;
use crate::exit::Usage;

pub(super) struct Plain<'a> {
    topic: &'a str,
    partition: Option<PartitionId>,
    key_delimiter: Option<Finder<'static>>,
    key: Option<&'a [u8]>,
    headers: Vec<Header<'a>>,
    empty_is_null: bool,
}

impl<'a> Plain<'a> {
    pub(super) fn new(args: &'a Args) -> Result<Self, Usage> {
        let no_topic = || Usage("there is no topic to send to; name one with -t TOPIC".into());
        Ok(Self {
            topic: args.topic.as_deref().ok_or_else(no_topic)?,
            partition: args.partition.filter(|&number| number >= 0).map(PartitionId),
            key_delimiter: args.key_delimiter()?.map(|it| Finder::new(&it).into_owned()),
            key: args.input.key.as_ref().map(|key| key.as_encoded_bytes()),
            headers: args.headers()?,
            empty_is_null: args.input.empty_is_null,
        })
    }

    /// An empty line is no record, even with `-Z`.
    #[inline]
    pub(super) fn record<'b>(&'b self, line: &'b [u8]) -> Option<ProducerRecord<'b>> {
        if line.is_empty() {
            return None;
        }
        let split = self.key_delimiter.as_ref().and_then(|delimiter| {
            let at = delimiter.find(line)?;
            let field =
                |bytes: &'b [u8]| (!bytes.is_empty() || !self.empty_is_null).then_some(bytes);
            Some((field(&line[..at]), field(&line[at + delimiter.needle().len()..])))
        });
        let (key, value) = split.unwrap_or((None, Some(line)));
        let record = ProducerRecord::to(self.topic).headers(&self.headers);
        let record = record.nullable_key(key.or(self.key)).nullable_value(value);
        Some(self.partition.into_iter().fold(record, ProducerRecord::partition))
    }
}
