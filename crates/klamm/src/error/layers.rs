//! Each layer's error, as this crate's.

use std::sync::Arc;

use super::{Details, Error, ErrorKind};
use crate::ErrorCode;

impl From<klamm_cluster::Error> for Error {
    fn from(error: klamm_cluster::Error) -> Self {
        Self::new(connection_kind(error.kind()), error)
    }
}

impl From<klamm_fetch::Error> for Error {
    fn from(error: klamm_fetch::Error) -> Self {
        use klamm_fetch::ErrorKind as Cause;
        let kind = match error.kind() {
            Cause::Settings => ErrorKind::Settings,
            Cause::Unreachable => ErrorKind::Unreachable,
            Cause::Tls => ErrorKind::Tls,
            Cause::Authentication => ErrorKind::Authentication,
            Cause::UnsupportedVersion => ErrorKind::UnsupportedVersion,
            Cause::Refused(code) => ErrorKind::Refused(code),
            Cause::UnknownTopic => ErrorKind::UnknownTopic,
            Cause::UnknownPartition => ErrorKind::UnknownPartition,
            Cause::NotAssigned => ErrorKind::NotAssigned,
            Cause::BadData => ErrorKind::BadData,
            Cause::TooLarge => ErrorKind::TooLarge,
            Cause::PositionLost(cause) => ErrorKind::PositionLost(cause),
            Cause::Gap => ErrorKind::Gap,
            Cause::Stalled => ErrorKind::Stalled,
            Cause::Feed => ErrorKind::Archive,
            Cause::NoStart => ErrorKind::NoStart,
            Cause::MemoryHeld => ErrorKind::MemoryHeld,
            Cause::TooManyGaps => ErrorKind::TooManyGaps,
            Cause::Closed => ErrorKind::Closed,
            _ => ErrorKind::Protocol,
        };
        let (partition, offset, skip_to) =
            (error.partition().cloned(), error.offset(), error.skip_to());
        Self(Arc::new(Details { partition, offset, skip_to, ..Details::new(kind, error) }))
    }
}

impl From<klamm_group::Error> for Error {
    fn from(error: klamm_group::Error) -> Self {
        use klamm_group::ErrorKind as Cause;
        let kind = match error.kind() {
            Cause::Settings => ErrorKind::Settings,
            Cause::Connection(cause) => connection_kind(cause),
            Cause::JoinRefused(code) => ErrorKind::JoinRefused(code),
            Cause::Fenced => ErrorKind::Fenced,
            Cause::CommitRefused(code) => ErrorKind::CommitRefused(code),
            Cause::Refused(code) => ErrorKind::Refused(code),
            Cause::NotAssigned => ErrorKind::NotAssigned,
            Cause::TimedOut => ErrorKind::TimedOut,
            Cause::Closed => ErrorKind::Closed,
            _ => ErrorKind::Protocol,
        };
        let (partition, is_retriable) = (error.partition().cloned(), error.is_retriable());
        Self(Arc::new(Details { partition, is_retriable, ..Details::new(kind, error) }))
    }
}

impl From<klamm_produce::Error> for Error {
    #[cold]
    fn from(error: klamm_produce::Error) -> Self {
        use klamm_produce::ErrorKind as Cause;
        let kind = match error.kind() {
            Cause::Settings => ErrorKind::Settings,
            Cause::Unreachable => ErrorKind::Unreachable,
            Cause::TimedOut => ErrorKind::TimedOut,
            Cause::UnsupportedVersion => ErrorKind::UnsupportedVersion,
            Cause::Tls => ErrorKind::Tls,
            Cause::Authentication => ErrorKind::Authentication,
            Cause::Refused(code) => ErrorKind::Refused(code),
            Cause::UnknownTopic => ErrorKind::UnknownTopic,
            Cause::UnknownPartition => ErrorKind::UnknownPartition,
            Cause::BufferFull => ErrorKind::BufferFull,
            Cause::TooLarge => ErrorKind::TooLarge,
            Cause::DataLoss => ErrorKind::DataLoss,
            Cause::InDoubt => ErrorKind::InDoubt,
            Cause::Undelivered => ErrorKind::Undelivered,
            Cause::Closed => ErrorKind::Closed,
            _ => ErrorKind::Protocol,
        };
        let (code, may_be_written, undelivered) =
            (error.code(), error.may_be_written(), error.undelivered());
        let is_fatal = error.is_fatal();
        let mut details = Details::new(kind, error);
        // The producer has retried that one, and brokers before 2.4 say it of any invalid record.
        details.is_retriable &= !is_fatal && code != Some(ErrorCode::CORRUPT_MESSAGE);
        Self(Arc::new(Details { code, may_be_written, is_fatal, undelivered, ..details }))
    }
}

#[cfg(feature = "archive")]
impl From<klamm_segment::Error> for Error {
    fn from(error: klamm_segment::Error) -> Self {
        use klamm_segment::ErrorKind as Cause;
        let kind = match error.kind() {
            Cause::Settings => ErrorKind::Settings,
            Cause::Unavailable => ErrorKind::Unreachable,
            Cause::BadData => ErrorKind::BadData,
            Cause::TooLarge => ErrorKind::TooLarge,
            Cause::Gap => ErrorKind::Gap,
            _ => ErrorKind::Archive,
        };
        let (partition, offset, skip_to) =
            (error.partition().cloned(), error.offset(), error.skip_to());
        let is_retriable = error.is_retriable();
        Self(Arc::new(Details {
            partition,
            offset,
            skip_to,
            is_retriable,
            ..Details::new(kind, error)
        }))
    }
}

fn connection_kind(cause: klamm_cluster::ErrorKind) -> ErrorKind {
    use klamm_cluster::ErrorKind as Cause;
    match cause {
        Cause::Settings => ErrorKind::Settings,
        Cause::Unreachable | Cause::TimedOut => ErrorKind::Unreachable,
        Cause::Tls => ErrorKind::Tls,
        Cause::Authentication => ErrorKind::Authentication,
        Cause::UnsupportedVersion => ErrorKind::UnsupportedVersion,
        Cause::TooLarge => ErrorKind::TooLarge,
        _ => ErrorKind::Protocol,
    }
}
