//! Speaks to the brokers over plain sockets, as a client does.

mod client;

mod control;
mod faults;
mod fetch;
mod logs;
mod metadata;
mod observe;
mod offsets;
mod sessions;
