//! A broker's own files. Nothing here writes to them.

mod checkpoint;
mod file;
mod folder;
pub(crate) mod names;
mod threads;

pub(crate) use file::LogFile;
pub(crate) use folder::{Files, Root, SegmentFile};
pub(crate) use threads::{Slot, Threads};
