//! The numbers that every layer passes around, each with a type of its own.

use core::fmt;

macro_rules! number {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $int);

        impl From<$int> for $name {
            fn from(value: $int) -> Self {
                Self(value)
            }
        }

        impl From<$name> for $int {
            fn from(value: $name) -> Self {
                value.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

macro_rules! optional_on_the_wire {
    ($($name:ident),*) => {$(
        impl $name {
            /// The wire's way to say "none" or "unknown".
            pub const NONE: Self = Self(-1);

            /// The value, unless it is negative and so stands for none.
            #[inline]
            pub fn known(self) -> Option<Self> {
                (self.0 >= 0).then_some(self)
            }
        }
    )*};
}

number! {
    /// The place of a record in its partition.
    Offset(i64)
}
number! {
    /// The index of a partition in its topic.
    PartitionId(i32)
}
number! {
    /// A broker's node id.
    BrokerId(i32)
}
number! {
    /// Counts the leaders that a partition has had.
    LeaderEpoch(i32)
}
number! {
    /// The id of an idempotent or transactional producer.
    ProducerId(i64)
}
optional_on_the_wire!(Offset, BrokerId, LeaderEpoch, ProducerId);

impl Offset {
    /// The offset after this one. It stays at `i64::MAX`, which no record can have.
    #[inline]
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

/// A 16-byte id, such as a topic's. It prints as Kafka's tools do, in URL-safe base64.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(pub [u8; 16]);

impl Uuid {
    /// The wire's way to say "no id".
    pub const NONE: Self = Self([0; 16]);

    /// The id, unless it is all zeros and so stands for none.
    pub fn known(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DIGITS: &[u8; 64] =
            b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
        let mut bits = u128::from_be_bytes(self.0);
        for _ in 0..22 {
            fmt::Write::write_char(f, char::from(DIGITS[(bits >> 122) as usize]))?;
            bits <<= 6;
        }
        Ok(())
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Uuid({self})")
    }
}
