//! The fields of one line, decoded into buffers that serve every line.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use klamm::Header;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// A part of `bytes`.
type Span = Range<usize>;

#[derive(Default)]
pub(super) struct Fields {
    /// The key, the value and the headers.
    bytes: Vec<u8>,
    topic: String,
    headers: Vec<(Span, Option<Span>)>,
    rest: Rest,
}

#[derive(Default)]
struct Rest {
    partition: Option<i32>,
    timestamp: Option<i64>,
    key: Option<Span>,
    value: Option<Span>,
}

/// Any other name is an error: a line of other JSON would make a record of nulls.
#[derive(Clone, Copy, Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Name {
    Topic,
    Partition,
    Offset,
    Timestamp,
    TimestampType,
    Key,
    Value,
    Headers,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum TimestampType {
    Create,
    Append,
    None,
}

/// It borrows from the line unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Fields {
    pub(super) fn topic(&self) -> Option<&str> {
        Some(&*self.topic).filter(|topic| !topic.is_empty())
    }

    pub(super) fn partition(&self) -> Option<i32> {
        self.rest.partition
    }

    pub(super) fn timestamp(&self) -> Option<i64> {
        self.rest.timestamp
    }

    pub(super) fn key(&self) -> Option<&[u8]> {
        self.slice(&self.rest.key)
    }

    pub(super) fn value(&self) -> Option<&[u8]> {
        self.slice(&self.rest.value)
    }

    pub(super) fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        let headers = self.headers.iter();
        headers.map(|(name, value)| Header::new(&self.bytes[name.clone()], self.slice(value)))
    }

    fn slice(&self, span: &Option<Span>) -> Option<&[u8]> {
        span.clone().map(|span| &self.bytes[span])
    }

    fn decode<E: Error>(&mut self, what: &str, text: Option<Text<'_>>) -> Result<Option<Span>, E> {
        let (Some(Text(text)), start) = (text, self.bytes.len()) else { return Ok(None) };
        match base64_simd::STANDARD.decode_append(text.as_bytes(), &mut self.bytes) {
            Ok(()) => Ok(Some(start..self.bytes.len())),
            Err(_) => Err(E::custom(format_args!("{what} is not standard base64 with padding"))),
        }
    }
}

impl<'de> Visitor<'de> for &mut Fields {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a record such as {"key":null,"value":"aGk="}"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.bytes.clear();
        self.topic.clear();
        self.headers.clear();
        self.rest = Rest::default();
        let mut seen = [false; Name::Headers as usize + 1];
        while let Some(name) = map.next_key::<Name>()? {
            if std::mem::replace(&mut seen[name as usize], true) {
                return Err(Error::custom("this field is given twice"));
            }
            match name {
                Name::Topic => self.topic.extend(map.next_value::<Option<Text>>()?.map(|it| it.0)),
                Name::Partition => self.rest.partition = from_minus_one(map.next_value()?)?,
                Name::Offset => _ = map.next_value::<Option<i64>>()?,
                // A log can hold any number here, and so can a dump.
                Name::Timestamp => self.rest.timestamp = map.next_value()?,
                // The topic's own setting decides the type.
                Name::TimestampType => _ = map.next_value::<Option<TimestampType>>()?,
                Name::Key => self.rest.key = self.decode("the key", map.next_value()?)?,
                Name::Value => self.rest.value = self.decode("the value", map.next_value()?)?,
                Name::Headers => map.next_value_seed(Any(HeaderList(self)))?,
            }
        }
        Ok(())
    }
}

/// -1 is Kafka's number for none.
fn from_minus_one<E: Error>(number: Option<i32>) -> Result<Option<i32>, E> {
    match number {
        Some(..-1) => Err(E::custom("expected a number from -1 up")),
        _ => Ok(number),
    }
}

/// Lets a visitor that has state take the next value.
struct Any<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Any<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<V::Value, D::Error> {
        json.deserialize_any(self.0)
    }
}

struct HeaderList<'a>(&'a mut Fields);

impl<'de> Visitor<'de> for HeaderList<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"headers such as [["trace","AQ=="]]"#)
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some((name, value)) = list.next_element()? {
            let (start, fields) = (self.0.bytes.len(), &mut *self.0);
            match name {
                HeaderName::Text(name) => fields.bytes.extend_from_slice(name.as_bytes()),
                HeaderName::Encoded(name) => _ = fields.decode("a header's name", Some(name))?,
            }
            let name = start..fields.bytes.len();
            let value = fields.decode("a header's value", value)?;
            fields.headers.push((name, value));
        }
        Ok(())
    }
}

/// Not `#[serde(untagged)]`, which would allocate and blur the errors.
enum HeaderName<'a> {
    Text(Cow<'a, str>),
    Encoded(Text<'a>),
}

impl<'de> Deserialize<'de> for HeaderName<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(HeaderNameVisitor)
    }
}

struct HeaderNameVisitor;

impl<'de> Visitor<'de> for HeaderNameVisitor {
    type Value = HeaderName<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a header's name, as a string or as {"base64":"..."}"#)
    }

    fn visit_borrowed_str<E: Error>(self, name: &'de str) -> Result<Self::Value, E> {
        Ok(HeaderName::Text(name.into()))
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(HeaderName::Text(name.to_owned().into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Encoded<'a> {
            #[serde(borrow)]
            base64: Text<'a>,
        }
        Ok(HeaderName::Encoded(Encoded::deserialize(MapAccessDeserializer::new(map))?.base64))
    }
}
