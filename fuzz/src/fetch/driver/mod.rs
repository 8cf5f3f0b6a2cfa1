//! The client's tasks, doing what those of the real driver do, one step at a time.

mod link;
mod reader;
mod refresher;

pub(super) use self::link::Link;
pub(super) use self::reader::Reading;
pub(super) use self::refresher::Refresher;
pub(super) use crate::task::Task;
