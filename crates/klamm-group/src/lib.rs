#![doc = include_str!("../README.md")]

mod assignor;
mod commit;
pub mod describe;
mod driver;
mod error;
mod event;
mod group;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod machine;
#[cfg(not(feature = "_internals"))]
#[allow(unreachable_pub, unused_imports)]
mod machine;
mod member;
mod settings;
mod source;
mod subscription;
mod wire;

pub use assignor::{Assignor, Subscriber};
pub use commit::{Commit, Committed};
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use group::Group;
pub use klamm_chunk::{Checkpoint, Generation, Offset, Position, TopicPartition};
pub use klamm_protocol::ErrorCode;
pub use member::Member;
pub use settings::{GroupProtocol, Settings};
pub use source::{Source, Standing};
pub use subscription::Subscription;
pub use {klamm_chunk as chunk, klamm_cluster as cluster};
