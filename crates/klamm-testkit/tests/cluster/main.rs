//! Speaks to the brokers over plain sockets, as a client does.

mod client;
mod member;

mod commits;
mod configs;
mod control;
mod faults;
mod fetch;
mod groups;
mod idempotence;
mod logs;
mod metadata;
mod observe;
mod offsets;
mod produce;
mod sessions;
