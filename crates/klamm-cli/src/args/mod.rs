//! Groups of flags that commands share, each with the step that turns it into what the command uses.

mod client;
mod format;
mod offset;
mod plan;
mod source;

pub(crate) use client::ClientArgs;
pub(crate) use format::FormatArgs;
pub(crate) use plan::{Mode, Plan};
pub(crate) use source::SourceArgs;
