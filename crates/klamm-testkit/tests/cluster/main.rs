//! Speaks to the brokers over plain sockets, as a client does.

mod client;
mod member;

mod commits;
mod control;
mod faults;
mod fetch;
mod groups;
mod logs;
mod metadata;
mod observe;
mod offsets;
mod sessions;
