//! The two kinds of client that properties can be for.

use super::field::Field;
use super::table::Action;
use crate::builder::Connects;
use crate::{ConsumerBuilder, ProducerBuilder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Consumer,
    Producer,
}

impl Role {
    /// The only kind of client that a name is for, if its prefix says so.
    pub(super) fn of_name(name: &str) -> Option<Self> {
        let is_named = |role: &Self| role.prefixes().iter().any(|prefix| name.starts_with(prefix));
        [Self::Consumer, Self::Producer].into_iter().find(is_named)
    }

    /// Those of Kafka Connect and Kafka Streams, the strongest first.
    pub(super) fn prefixes(self) -> [&'static str; 2] {
        match self {
            Self::Consumer => ["consumer.override.", "consumer."],
            Self::Producer => ["producer.override.", "producer."],
        }
    }

    /// Why this kind of client ignores the other's settings.
    pub(super) fn foreign(self) -> &'static str {
        match self {
            Self::Consumer => "for producers",
            Self::Producer => "for consumers",
        }
    }
}

/// A builder, as the table sees it.
pub(super) trait Client: Connects + Sized {
    const ROLE: Role;

    /// The field of its own, apart from the connection's, that a row stands for.
    fn field(action: Action) -> Option<Field<Self>>;

    fn needs_brokers(&self) -> bool;
}

impl Client for ConsumerBuilder {
    const ROLE: Role = Role::Consumer;

    fn field(action: Action) -> Option<Field<Self>> {
        let (Action::Consumer(field) | Action::Both(field, _)) = action else { return None };
        Some(field)
    }

    fn needs_brokers(&self) -> bool {
        !self.archive.has_archive()
    }
}

impl Client for ProducerBuilder {
    const ROLE: Role = Role::Producer;

    fn field(action: Action) -> Option<Field<Self>> {
        let (Action::Producer(field) | Action::Both(_, field)) = action else { return None };
        Some(field)
    }

    fn needs_brokers(&self) -> bool {
        true
    }
}
