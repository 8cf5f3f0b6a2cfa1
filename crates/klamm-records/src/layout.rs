//! Where each field sits in an entry, counted from the entry's first byte.

use klamm_compress::Framing;

/// The format of an entry. One record set can mix all three.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Magic {
    /// A message without a timestamp, as written before Kafka 0.10.
    V0 = 0,
    /// A message with a timestamp, as written by Kafka 0.10.
    V1 = 1,
    /// A record batch, as written since Kafka 0.11.
    #[default]
    V2 = 2,
}

impl Magic {
    #[inline]
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        match byte {
            0 => Some(Self::V0),
            1 => Some(Self::V1),
            2 => Some(Self::V2),
            _ => None,
        }
    }

    /// The length of an entry with nothing in it.
    #[inline]
    pub(crate) fn min_entry_len(self) -> usize {
        match self {
            Self::V0 => 26,
            Self::V1 => 34,
            Self::V2 => batch::RECORDS,
        }
    }

    pub(crate) fn framing(self) -> Framing {
        if self == Self::V0 { Framing::Magic0 } else { Framing::Standard }
    }
}

pub(crate) const OFFSET: usize = 0;
pub(crate) const SIZE: usize = 8;
/// The size field counts the bytes from here on.
pub(crate) const BODY: usize = 12;
pub(crate) const MAGIC: usize = 16;

/// Magic 0 and 1.
pub(crate) mod message {
    pub(crate) const CRC: usize = 12;
    pub(crate) const ATTRIBUTES: usize = 17;
    pub(crate) const TIMESTAMP: usize = 18;
}

/// Magic 2.
pub(crate) mod batch {
    pub(crate) const LEADER_EPOCH: usize = 12;
    pub(crate) const CRC: usize = 17;
    pub(crate) const ATTRIBUTES: usize = 21;
    pub(crate) const LAST_OFFSET_DELTA: usize = 23;
    pub(crate) const BASE_TIMESTAMP: usize = 27;
    pub(crate) const MAX_TIMESTAMP: usize = 35;
    pub(crate) const PRODUCER_ID: usize = 43;
    pub(crate) const PRODUCER_EPOCH: usize = 51;
    pub(crate) const BASE_SEQUENCE: usize = 53;
    pub(crate) const COUNT: usize = 57;
    pub(crate) const RECORDS: usize = 61;

    /// A record's length, attributes, two deltas, key, value and header count take a byte each.
    pub(crate) const MIN_RECORD_LEN: usize = 7;
}

/// The low byte of the attributes. Messages use only the first two.
pub(crate) mod attribute {
    pub(crate) const CODEC: u8 = 0b111;
    pub(crate) const APPEND_TIME: u8 = 1 << 3;
    pub(crate) const TRANSACTIONAL: u8 = 1 << 4;
    pub(crate) const CONTROL: u8 = 1 << 5;
}
