//! Turns the literals of a description into each codec's own types.

use klamm_protocol::describe_configs::{ConfigSource, ResourceType};
use klamm_protocol::sasl_authenticate::Token;
use klamm_protocol::{self as ours, Array, IsolationLevel};
use {kafka_protocol as new, kafka_protocol_old as old};

pub(crate) trait Value<Literal> {
    fn of(literal: Literal) -> Self;
}

macro_rules! values {
    ($($literal:ty { $($type:ty = $convert:expr,)* })*) => {$($(
        impl Value<$literal> for $type {
            fn of(literal: $literal) -> Self {
                let convert: fn($literal) -> Self = $convert;
                convert(literal)
            }
        }
    )*)*};
}

values! {
    bool {
        bool = |flag| flag,
    }
    i32 {
        i8 = |n| n as i8,
        i16 = |n| n as i16,
        i32 = |n| n,
        // Both halves are used, so that a 32-bit slip shows.
        i64 = |n| i64::from(n) << 33 | i64::from(n),
        IsolationLevel = |n| [Self::ReadUncommitted, Self::ReadCommitted][n as usize],
        ConfigSource = |n| Self(Value::of(n)),
        ResourceType = |n| Self(Value::of(n)),
        ours::ApiKey = |n| Self(Value::of(n)),
        ours::BrokerId = Self,
        ours::ErrorCode = |n| Self(Value::of(n)),
        ours::LeaderEpoch = Self,
        ours::Offset = |n| Self(Value::of(n)),
        ours::PartitionId = Self,
        ours::ProducerId = |n| Self(Value::of(n)),
        new::messages::BrokerId = Self,
        new::messages::ProducerId = |n| Self(Value::of(n)),
        old::messages::BrokerId = Self,
        old::messages::ProducerId = |n| Self(Value::of(n)),
    }
    &'static str {
        &'static str = |text| text,
        &'static [u8] = str::as_bytes,
        String = str::to_owned,
        Vec<u8> = Self::from,
        Token = |text| Self(text.into()),
        bytes::Bytes = Self::from,
        ours::Uuid = |text| Self(text.as_bytes().try_into().unwrap()),
        uuid::Uuid = |text| Self::from_slice(text.as_bytes()).unwrap(),
        new::protocol::StrBytes = Self::from_static_str,
        new::messages::GroupId = |text| Self(Value::of(text)),
        new::messages::TopicName = |text| Self(Value::of(text)),
        new::messages::TransactionalId = |text| Self(Value::of(text)),
        old::protocol::StrBytes = Self::from_static_str,
        old::messages::GroupId = |text| Self(Value::of(text)),
        old::messages::TopicName = |text| Self(Value::of(text)),
        old::messages::TransactionalId = |text| Self(Value::of(text)),
    }
}

impl<Literal, T: Value<Literal>> Value<Literal> for Option<T> {
    fn of(literal: Literal) -> Self {
        Some(T::of(literal))
    }
}

impl<Literal, T: Value<Literal>, const N: usize> Value<[Literal; N]> for Vec<T> {
    fn of(literals: [Literal; N]) -> Self {
        literals.map(T::of).into()
    }
}

impl<Literal, T: Value<Literal>, const N: usize> Value<[Literal; N]> for Array<'static, T> {
    fn of(literals: [Literal; N]) -> Self {
        Self::from(&*Vec::of(literals).leak())
    }
}

/// A list of structs.
pub(crate) trait List {
    type Element: Default;

    fn new(elements: Vec<Self::Element>) -> Self;

    /// Two, so that the end of the first has to be found.
    fn two_of(&mut self, fill: impl Fn(&mut Self::Element))
    where
        Self: Sized,
    {
        let mut elements = vec![Self::Element::default(), Self::Element::default()];
        elements.iter_mut().for_each(fill);
        *self = Self::new(elements);
    }
}

impl<T: Default> List for Vec<T> {
    type Element = T;

    fn new(elements: Vec<T>) -> Self {
        elements
    }
}

impl<T: Default> List for Array<'static, T> {
    type Element = T;

    fn new(elements: Vec<T>) -> Self {
        Self::from(&*elements.leak())
    }
}

impl<L: List> List for Option<L> {
    type Element = L::Element;

    fn new(elements: Vec<L::Element>) -> Self {
        Some(L::new(elements))
    }
}
