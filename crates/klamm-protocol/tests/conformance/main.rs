//! Every version of every message, byte for byte against the `kafka-protocol` crate.

#[macro_use]
mod harness;
mod values;

mod api_versions;
mod fetch;
mod headers;
mod list_offsets;
mod metadata;
mod offset_for_leader_epoch;
mod produce;
mod sasl;
