//! Groups of flags that commands share, each with the step that turns it into what the command uses.

mod archive;
mod client;
mod format;
mod location;
mod offset;
mod plan;
mod source;
mod wanted;

pub(crate) use archive::ArchiveArgs;
pub(crate) use client::{ClientArgs, NO_BROKERS, dump};
pub(crate) use format::FormatArgs;
pub(crate) use location::Location;
pub(crate) use offset::parse_time;
pub(crate) use plan::{Mode, Origin, Plan};
pub(crate) use source::SourceArgs;
