//! kcat's `-f` formats, and the delimited output that is a short way to write one.

use std::iter::once;

use klamm::{Headers, Record, Timestamp, TopicPartition};

use super::escape::{SyntaxError, unescape};
use super::{Output, WriteError};

const TOKENS: &str = "the tokens are %s %S %R %k %K %t %p %o %T %h and %%";

/// A parsed format.
#[derive(Debug)]
pub(crate) struct Template {
    parts: Vec<Part>,
    show_null: bool,
}

#[derive(Debug)]
enum Part {
    Text(Vec<u8>),
    /// Text of one byte, which is printed without a call to copy it.
    Byte(u8),
    Value,
    ValueLen,
    BinaryValueLen,
    Key,
    KeyLen,
    Topic,
    Partition,
    Offset,
    Timestamp,
    Headers,
}

impl Template {
    /// Tokens are found before escapes are, as in kcat, so a backslash does not protect a `%`.
    pub(crate) fn parse(format: &[u8]) -> Result<Self, SyntaxError> {
        let (mut parts, mut rest) = (Vec::new(), format);
        while !rest.is_empty() {
            let (part, len) = Part::first(rest).map_err(|error| SyntaxError {
                at: format.len() - rest.len() + error.at,
                ..error
            })?;
            parts.push(part);
            rest = &rest[len..];
        }
        Ok(Self { parts, show_null: false })
    }

    /// The value and a delimiter, after the key and its delimiter if there is one. As in kcat, a
    /// delimiter is a format itself.
    pub(crate) fn delimited(after_key: Option<Self>, after_value: Self) -> Self {
        let key = after_key.into_iter().flat_map(|after| once(Part::Key).chain(after.parts));
        let value = once(Part::Value).chain(after_value.parts);
        Self { parts: key.chain(value).collect(), show_null: false }
    }

    /// The text before the first token, which is all of a format that kcat uses with `-J`.
    pub(crate) fn leading_text(mut self) -> Self {
        self.parts.truncate(1);
        self.parts.retain(|part| matches!(part, Part::Text(_) | Part::Byte(_)));
        self
    }

    /// Whether a key or value with no bytes is printed as `NULL`.
    pub(crate) fn show_null(self, show_null: bool) -> Self {
        Self { show_null, ..self }
    }

    #[inline]
    pub(super) fn write(
        &self,
        out: &mut Output,
        partition: &TopicPartition,
        record: Record<'_>,
    ) -> Result<(), WriteError> {
        self.parts.iter().try_for_each(|part| match part {
            Part::Text(text) => out.bytes(text),
            Part::Byte(byte) => out.bytes(&[*byte]),
            Part::Value => out.untrusted(self.shown(record.value())),
            Part::ValueLen => out.decimal(len(record.value())),
            Part::BinaryValueLen => out.untrusted(&len(record.value()).to_be_bytes()),
            Part::Key => out.untrusted(self.shown(record.key())),
            Part::KeyLen => out.decimal(len(record.key())),
            Part::Topic => out.untrusted(partition.topic().as_bytes()),
            Part::Partition => out.decimal(partition.partition().0),
            Part::Offset => out.decimal(record.offset().0),
            Part::Timestamp => out.decimal(millis(record.timestamp())),
            Part::Headers => write_headers(out, record.headers()),
        })
    }

    #[inline]
    fn shown<'a>(&self, field: Option<&'a [u8]>) -> &'a [u8] {
        match field.unwrap_or_default() {
            [] if self.show_null => b"NULL",
            bytes => bytes,
        }
    }
}

impl Part {
    /// The part that `format` starts with, and its length.
    fn first(format: &[u8]) -> Result<(Self, usize), SyntaxError> {
        let wrong = |problem: &str| SyntaxError { at: 0, problem: format!("{problem}; {TOKENS}") };
        let Some(token) = format.strip_prefix(b"%") else {
            let len = format.iter().position(|&byte| byte == b'%').unwrap_or(format.len());
            let text = unescape(&format[..len])?;
            return Ok((
                if let [byte] = text[..] { Self::Byte(byte) } else { Self::Text(text) },
                len,
            ));
        };
        let part = match String::from_utf8_lossy(token).chars().next() {
            Some('s') => Self::Value,
            Some('S') => Self::ValueLen,
            Some('R') => Self::BinaryValueLen,
            Some('k') => Self::Key,
            Some('K') => Self::KeyLen,
            Some('t') => Self::Topic,
            Some('p') => Self::Partition,
            Some('o') => Self::Offset,
            Some('T') => Self::Timestamp,
            Some('h') => Self::Headers,
            Some('%') => Self::Byte(b'%'),
            Some(other) => return Err(wrong(&format!("`%{other}` is not a token"))),
            None => return Err(wrong("the format ends in a lone `%`")),
        };
        Ok((part, 2))
    }
}

/// The length as the record's format stores it, where it is an `INT32` too.
fn len(field: Option<&[u8]>) -> i32 {
    field.map_or(-1, |bytes| bytes.len() as i32)
}

/// kcat prints 0 for a format without timestamps, and -1 for a timestamp that was not set.
fn millis(timestamp: Timestamp) -> i64 {
    match timestamp {
        Timestamp::None => 0,
        Timestamp::Create(millis) | Timestamp::Append(millis) => millis,
    }
}

/// A null value is `NULL` here with or without `-Z`, as in kcat.
fn write_headers(out: &mut Output, headers: Headers<'_>) -> Result<(), WriteError> {
    for (index, header) in headers.enumerate() {
        if index > 0 {
            out.bytes(b",")?;
        }
        out.untrusted(up_to_nul(header.name()))?;
        out.bytes(b"=")?;
        out.untrusted(header.value().map_or(b"NULL", up_to_nul))?;
    }
    Ok(())
}

/// kcat prints headers as C strings.
pub(super) fn up_to_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}
