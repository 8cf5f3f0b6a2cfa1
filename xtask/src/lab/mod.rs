//! Real Apache Kafka on 127.0.0.1, with no Docker.
//!
//! ```no_run
//! use xtask::lab::{Broker, Version};
//!
//! let broker = Broker::builder(Version::V3_9).vectors().start()?;
//! println!("read the topic v2-zstd from {}", broker.address());
//! # anyhow::Ok(())
//! ```
//!
//! Every broker has its own ports and folder, so tests may run side by side. It is killed when its
//! handle is dropped or the process ends, however that happens, so a handle may live in a `static`.
//! All calls block.
//!
//! A Metadata request creates a topic of three partitions. Nothing expires, and timestamps of any
//! age are accepted.

pub mod background;
mod broker;
mod cache;
mod certificates;
mod cluster;
mod command;
mod conda;
mod delay_proxy;
mod distribution;
mod java;
mod long_link;
mod minio;
mod network;
mod node;
mod pid_file;
mod ports;
mod probe;
mod process;
mod properties;
mod rival;
mod s3_mock;
mod scratch;
mod secure;
mod server;
mod settings;
mod sockets;
mod standing;
mod tiering;
mod topic;
mod vectors;
mod version;
mod wait;

pub use broker::{Broker, BrokerBuilder};
pub use certificates::{Certificates, Identity};
pub use cluster::Cluster;
pub use delay_proxy::DelayProxy;
pub use distribution::tool;
pub use long_link::LongLink;
pub use minio::{Minio, MinioCounters};
pub use network::{Cut, Network, Party};
pub use process::Process;
pub use rival::{Rival, filler};
pub use s3_mock::{S3_BUCKET, S3_KEY_ID, S3_SECRET, S3Download, S3Fault, S3Mock};
pub use secure::{LegacySaslBroker, Listener, PASSWORD, SecureBroker, USER};
pub use sockets::Traffic;
pub use standing::StandingBroker;
pub use tiering::TieringBroker;
pub use topic::Topic;
pub use vectors::cases;
pub use version::Version;
