//! Every version of every message, byte for byte against the `kafka-protocol` crate.

#[macro_use]
mod harness;
mod values;

mod api_versions;
mod consumer_group_describe;
mod consumer_group_heartbeat;
mod consumer_protocol;
mod describe_configs;
mod describe_groups;
mod fetch;
mod find_coordinator;
mod headers;
mod heartbeat;
mod init_producer_id;
mod join_group;
mod leave_group;
mod list_groups;
mod list_offsets;
mod metadata;
mod offset_commit;
mod offset_fetch;
mod offset_for_leader_epoch;
mod produce;
mod sasl;
mod sync_group;
