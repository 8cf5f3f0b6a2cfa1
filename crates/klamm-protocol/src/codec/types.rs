//! The types that fields are made of.

use klamm_wire::{ErrorKind, parse, write};

use super::{Nullable, ReadResult, Reader, Wire, WriteResult, Writer};
use crate::describe_configs::{ConfigSource, ResourceType};
use crate::{
    ApiKey, BrokerId, DecodeErrorKind, ErrorCode, IsolationLevel, LeaderEpoch, Offset, PartitionId,
    ProducerId, Uuid,
};

/// Types of a fixed size: a primitive, or a newtype round one.
macro_rules! fixed {
    ($($type:ident $(.$inner:tt)? as $primitive:ident,)*) => {$(
        impl Wire<'_> for $type {
            #[inline(always)]
            fn read(reader: &mut Reader<'_>) -> ReadResult<Self> {
                reader.parse(parse::$primitive)$(.map(|value| Self { $inner: value }))?
            }

            #[inline(always)]
            fn write(&self, writer: &mut Writer<'_>) -> WriteResult {
                write::$primitive(writer.out(), (*self)$(.$inner)?);
                Ok(())
            }
        }
    )*};
}

fixed! {
    bool as boolean,
    i8 as int8,
    i16 as int16,
    i32 as int32,
    i64 as int64,
    Uuid as uuid,
    ConfigSource.0 as int8,
    ResourceType.0 as int8,
    ApiKey.0 as int16,
    ErrorCode.0 as int16,
    BrokerId.0 as int32,
    LeaderEpoch.0 as int32,
    PartitionId.0 as int32,
    Offset.0 as int64,
    ProducerId.0 as int64,
}

impl Wire<'_> for IsolationLevel {
    fn read(reader: &mut Reader<'_>) -> ReadResult<Self> {
        let start = *reader;
        match i8::read(reader)? {
            0 => Ok(Self::ReadUncommitted),
            1 => Ok(Self::ReadCommitted),
            _ => Err(start.fail(DecodeErrorKind::UnexpectedValue)),
        }
    }

    fn write(&self, writer: &mut Writer<'_>) -> WriteResult {
        (*self as i8).write(writer)
    }
}

impl<'a, T: Nullable<'a>> Wire<'a> for T {
    #[inline(always)]
    fn read(reader: &mut Reader<'a>) -> ReadResult<Self> {
        let start = *reader;
        T::read_nullable(reader)?.ok_or_else(|| start.malformed(ErrorKind::UnexpectedNull))
    }

    #[inline]
    fn write(&self, writer: &mut Writer<'_>) -> WriteResult {
        T::write_nullable(Some(self), writer)
    }
}

impl<'a, T: Nullable<'a>> Wire<'a> for Option<T> {
    #[inline(always)]
    fn read(reader: &mut Reader<'a>) -> ReadResult<Self> {
        T::read_nullable(reader)
    }

    #[inline]
    fn write(&self, writer: &mut Writer<'_>) -> WriteResult {
        T::write_nullable(self.as_ref(), writer)
    }
}

impl<'a> Nullable<'a> for &'a str {
    #[inline]
    fn read_nullable(reader: &mut Reader<'a>) -> ReadResult<Option<Self>> {
        reader.string()
    }

    fn write_nullable(text: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.string(text.copied())
    }
}

impl Nullable<'_> for String {
    fn read_nullable(reader: &mut Reader<'_>) -> ReadResult<Option<Self>> {
        Ok(reader.string()?.map(str::to_owned))
    }

    fn write_nullable(text: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.string(text.map(String::as_str))
    }
}

impl<'a> Nullable<'a> for &'a [u8] {
    #[inline(always)]
    fn read_nullable(reader: &mut Reader<'a>) -> ReadResult<Option<Self>> {
        reader.bytes()
    }

    fn write_nullable(bytes: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.bytes(bytes.copied())
    }
}

impl Nullable<'_> for Vec<u8> {
    fn read_nullable(reader: &mut Reader<'_>) -> ReadResult<Option<Self>> {
        Ok(reader.bytes()?.map(<[u8]>::to_vec))
    }

    fn write_nullable(bytes: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.bytes(bytes.map(Vec::as_slice))
    }
}

impl<'a, T: Wire<'a>> Nullable<'a> for Vec<T> {
    fn read_nullable(reader: &mut Reader<'a>) -> ReadResult<Option<Self>> {
        let Some(len) = reader.array_len()? else { return Ok(None) };
        // An element can be far larger in memory than on the wire. Beyond the size of the input,
        // only elements that turn out to be there make the vector grow.
        let mut elements = Vec::with_capacity(len.min(reader.rest().len() / size_of::<T>().max(1)));
        for _ in 0..len {
            elements.push(T::read(reader)?);
        }
        Ok(Some(elements))
    }

    fn write_nullable(elements: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.array_len(elements.map(Vec::len))?;
        elements.into_iter().flatten().try_for_each(|element| element.write(writer))
    }
}
