//! `--jsonl`: each record whole, on a line of its own.

use klamm::{Header, Record, Timestamp, TopicPartition};

use super::{Output, WriteError};

pub(super) fn write(
    out: &mut Output,
    partition: &TopicPartition,
    record: Record<'_>,
) -> Result<(), WriteError> {
    let (millis, kind) = match record.timestamp() {
        Timestamp::None => (-1, "none"),
        Timestamp::Create(millis) => (millis, "create"),
        Timestamp::Append(millis) => (millis, "append"),
    };
    out.bytes(br#"{"topic":"#)?;
    string(out, partition.topic())?;
    out.bytes(br#","partition":"#)?;
    out.decimal(partition.partition().0)?;
    out.bytes(br#","offset":"#)?;
    out.decimal(record.offset().0)?;
    out.bytes(br#","timestamp":"#)?;
    out.decimal(millis)?;
    out.bytes(br#","timestamp_type":""#)?;
    out.bytes(kind.as_bytes())?;
    out.bytes(br#"","key":"#)?;
    base64(out, record.key())?;
    out.bytes(br#","value":"#)?;
    base64(out, record.value())?;
    out.bytes(br#","headers":["#)?;
    for (index, it) in record.headers().enumerate() {
        if index > 0 {
            out.bytes(b",")?;
        }
        header(out, it)?;
    }
    out.bytes(b"]}\n")
}

fn header(out: &mut Output, header: Header<'_>) -> Result<(), WriteError> {
    out.bytes(b"[")?;
    if let Ok(name) = str::from_utf8(header.name()) {
        string(out, name)?;
    } else {
        out.bytes(br#"{"base64":"#)?;
        base64(out, Some(header.name()))?;
        out.bytes(b"}")?;
    }
    out.bytes(b",")?;
    base64(out, header.value())?;
    out.bytes(b"]")
}

fn base64(out: &mut Output, bytes: Option<&[u8]>) -> Result<(), WriteError> {
    let Some(bytes) = bytes else { return out.bytes(b"null") };
    out.bytes(b"\"")?;
    out.base64(bytes)?;
    out.bytes(b"\"")
}

/// Escapes what RFC 8259, section 7, requires and no more.
fn string(out: &mut Output, text: &str) -> Result<(), WriteError> {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    let mut rest = text.as_bytes();
    out.bytes(b"\"")?;
    while let Some(at) = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.untrusted_json(&rest[..at])?;
        match rest[at] {
            b'\n' => out.bytes(br"\n")?,
            b'\r' => out.bytes(br"\r")?,
            b'\t' => out.bytes(br"\t")?,
            byte @ (b'"' | b'\\') => out.bytes(&[b'\\', byte])?,
            byte => {
                out.bytes(br"\u00")?;
                out.bytes(&[HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 0xf)]])?;
            }
        }
        rest = &rest[at + 1..];
    }
    out.untrusted_json(rest)?;
    out.bytes(b"\"")
}
