//! What there is to see. Nothing here says whether it is good.

mod cgroup;
mod client;
mod cluster;
mod config;
mod gc_log;
mod host;
#[cfg(feature = "_internals")]
pub mod internals;
mod jvm;
mod lag;
mod launch;
mod local;
mod mounts;
mod process;
mod root;

pub(super) use self::client::Client;
pub(super) use self::cluster::{Broker, Cluster};
pub(super) use self::config::{Config, Release};
pub(super) use self::gc_log::GcLog;
pub(super) use self::host::{FileLimit, Host};
pub(super) use self::jvm::{Collector, Jvm};
pub(super) use self::lag::Group;
pub(super) use self::local::Local;
pub(super) use self::mounts::{Folder, Mount};
pub(super) use self::process::Process;
pub(super) use self::root::Root;

/// A value, or the reason why it could not be had.
pub(super) type Fact<T> = Result<T, String>;
