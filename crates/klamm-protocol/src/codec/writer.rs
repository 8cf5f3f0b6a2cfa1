//! Writes the fields of one message in one version.

use klamm_wire::{TooLong, write};

use super::Wire;
use crate::{ApiKey, ApiVersion, EncodeError, EncodeErrorKind};

/// The output, and the form to write in.
pub(crate) struct Writer<'w> {
    out: &'w mut Vec<u8>,
    version: ApiVersion,
    flexible: bool,
}

/// The tagged fields of the struct that is being written.
pub(crate) struct Tags {
    count_at: usize,
    last: Option<u32>,
}

impl<'w> Writer<'w> {
    pub(crate) fn new(out: &'w mut Vec<u8>, version: ApiVersion, flexible: bool) -> Self {
        Self { out, version, flexible }
    }

    #[inline]
    pub(crate) fn version(&self) -> ApiVersion {
        self.version
    }

    #[inline]
    pub(crate) fn out(&mut self) -> &mut Vec<u8> {
        self.out
    }

    /// Writes a field, unless it is null where the version forbids that.
    #[inline(always)]
    pub(crate) fn field<'a>(
        &mut self,
        name: &'static str,
        value: &impl Wire<'a>,
        is_forbidden: bool,
    ) -> WriteResult {
        if is_forbidden {
            return Err(self.fail(EncodeErrorKind::UnexpectedNull).within(name));
        }
        value.write(self).map_err(|error| error.within(name))
    }

    /// Ends a struct with a count of no tagged fields, which [`Self::tagged_field`] then raises.
    #[inline]
    pub(crate) fn begin_tags(&mut self) -> Option<Tags> {
        self.flexible.then(|| {
            self.out.push(0);
            Tags { count_at: self.out.len() - 1, last: None }
        })
    }

    pub(crate) fn tagged_field<'a>(
        &mut self,
        tags: &mut Tags,
        tag: u32,
        name: &'static str,
        value: &impl Wire<'a>,
    ) -> WriteResult {
        debug_assert!(tags.last < Some(tag), "{name} must be listed in the order of its tag");
        tags.last = Some(tag);
        // No struct has anywhere near 128 tags, so the count stays a varint of one byte.
        self.out[tags.count_at] += 1;
        write::unsigned_varint(self.out, tag);

        // The size goes first but is known last. Rotating it into place needs no scratch buffer.
        let start = self.out.len();
        self.field(name, value, false)?;
        let end = self.out.len();
        write::unsigned_varint(self.out, (end - start) as u32);
        let size_len = self.out.len() - end;
        self.out[start..].rotate_right(size_len);
        Ok(())
    }

    #[inline]
    pub(crate) fn array_len(&mut self, len: Option<usize>) -> WriteResult {
        let write = if self.flexible { write::compact_array_len } else { write::array_len };
        write(self.out, len).map_err(|error| self.too_long(error))
    }

    pub(crate) fn bytes(&mut self, bytes: Option<&[u8]>) -> WriteResult {
        let write =
            if self.flexible { write::compact_nullable_bytes } else { write::nullable_bytes };
        write(self.out, bytes).map_err(|error| self.too_long(error))
    }

    pub(crate) fn string(&mut self, text: Option<&str>) -> WriteResult {
        let write =
            if self.flexible { write::compact_nullable_string } else { write::nullable_string };
        write(self.out, text).map_err(|error| self.too_long(error))
    }

    #[cold]
    fn too_long(&self, error: TooLong) -> WriteError {
        self.fail(EncodeErrorKind::TooLong(error))
    }

    /// An error in the value that comes next.
    pub(crate) fn fail(&self, kind: EncodeErrorKind) -> WriteError {
        WriteError { kind, field: None, out_len: self.out.len() }
    }
}

pub(crate) type WriteResult = Result<(), WriteError>;

/// The part of an [`EncodeError`] that is known deep inside a message.
pub(crate) struct WriteError {
    kind: EncodeErrorKind,
    field: Option<&'static str>,
    out_len: usize,
}

impl WriteError {
    /// Names the field, unless one further in has been named.
    #[inline]
    pub(crate) fn within(self, field: &'static str) -> Self {
        Self { field: self.field.or(Some(field)), ..self }
    }

    /// `start` is the length that the output had before the call.
    pub(crate) fn locate(self, api: ApiKey, version: ApiVersion, start: usize) -> EncodeError {
        let field = self.field.unwrap_or_default();
        EncodeError { api, version, field, position: self.out_len - start, kind: self.kind }
    }
}
