//! The macros that the API modules are written in.

/// Declares structs with their defaults, setters and codec. A field is written as
///
/// ```text
/// name: Type [VERSIONS, tag TAG, nullable VERSIONS] = DEFAULT,
/// ```
///
/// - Fields come in the order of the wire, and tagged ones in the order of their tags.
/// - An `Option` is a nullable field. `nullable` is needed only if that holds for fewer versions.
/// - Without a default, it is the type's.
macro_rules! schema {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(<$lifetime:lifetime>)? {$(
            $(#[$doc:meta])*
            $field:ident: $type:ty [$versions:pat $(, tag $tag:literal)? $(, nullable $nullable:pat)?]
                $(= $default:expr)?,
        )*}
    )*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name $(<$lifetime>)? {$(
            $(#[$doc])*
            #[doc = concat!("\n\nVersions `", stringify!($versions), "`")]
            $(#[doc = concat!("(nullable in `", stringify!($nullable), "`)")])?
            pub $field: $type,
        )*}

        impl $(<$lifetime>)? Default for $name $(<$lifetime>)? {
            #[inline]
            fn default() -> Self {
                Self { $($field: schema!(@or [$($default)?] Default::default()),)* }
            }
        }

        impl $(<$lifetime>)? $name $(<$lifetime>)? {$(
            #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
            #[inline]
            #[must_use]
            pub fn $field(mut self, $field: $type) -> Self {
                self.$field = $field;
                self
            }
        )*}

        // Which variables are used depends on whether the struct has tagged or nullable fields.
        #[allow(unused_variables, unused_mut)]
        impl<'a> $crate::codec::Wire<'a> for $name $(<$lifetime>)? {
            #[inline(always)]
            fn read(reader: &mut $crate::codec::Reader<'a>) -> $crate::codec::ReadResult<Self> {
                let (mut this, version) = (Self::default(), reader.version());
                $(if schema!(@untagged $($tag)?) && matches!(version, $versions) {
                    this.$field = reader.field(schema!(@name $name $field), |value: &$type| {
                        false $(|| value.is_none() && !matches!(version, $nullable))?
                    })?;
                })*
                if let Some(tagged) = reader.tagged_fields(stringify!($name))? {
                    for (tag, mut reader) in tagged {
                        $($(if tag == $tag && matches!(version, $versions) {
                            this.$field = reader.field(schema!(@name $name $field), |_| false)?;
                        })?)*
                    }
                }
                Ok(this)
            }

            #[inline]
            fn write(&self, writer: &mut $crate::codec::Writer<'_>) -> $crate::codec::WriteResult {
                let version = writer.version();
                $(if schema!(@untagged $($tag)?) && matches!(version, $versions) {
                    let is_forbidden =
                        false $(|| self.$field.is_none() && !matches!(version, $nullable))?;
                    writer.field(schema!(@name $name $field), &self.$field, is_forbidden)?;
                })*
                if let Some(mut tags) = writer.begin_tags() {
                    let default = Self::default();
                    $($(if matches!(version, $versions) && self.$field != default.$field {
                        let name = schema!(@name $name $field);
                        writer.tagged_field(&mut tags, $tag, name, &self.$field)?;
                    })?)*
                }
                Ok(())
            }
        }
    )*};

    (@or [] $fallback:expr) => { $fallback };
    (@or [$given:expr] $fallback:expr) => { $given };
    (@untagged) => { true };
    (@untagged $tag:literal) => { false };
    (@name $name:ident $field:ident) => { concat!(stringify!($name), ".", stringify!($field)) };
}

/// Makes a request and its response [`Message`](crate::Message)s.
macro_rules! impl_message {
    (@for $body:ty, $request:ty) => {
        impl<'a> $crate::Message<'a> for $body {
            fn encode(
                &self,
                version: $crate::ApiVersion,
                out: &mut Vec<u8>,
            ) -> Result<(), $crate::EncodeError> {
                $crate::codec::encode::<$request, Self>(self, version, out)
            }

            fn decode(
                bytes: &'a [u8],
                version: $crate::ApiVersion,
            ) -> Result<Self, $crate::DecodeError> {
                $crate::codec::decode::<$request, Self>(bytes, version)
            }
        }
    };

    ($request:ty $(, $response:ty)?) => {
        impl_message!(@for $request, $request);
        $(impl_message!(@for $response, $request);)?
    };
}

pub(crate) use {impl_message, schema};
