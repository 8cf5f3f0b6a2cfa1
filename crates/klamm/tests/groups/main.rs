//! Groups and commits through the public `Consumer`, over sockets, against the testkit.

mod commits;
mod errors;
mod marks;
mod membership;
mod pitfalls;
mod rebalances;
mod starts;
mod support;
