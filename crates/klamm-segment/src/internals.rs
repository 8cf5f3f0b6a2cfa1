//! The parsers that otherwise sit behind a socket or a file's name, for this workspace's fuzzer.

use crate::disk::names;
use crate::store::StoreError;
use crate::store::s3::fault;
use crate::{Offset, TopicPartition};

/// The partition that a broker's folder is named for.
pub fn folder_name(name: &str) -> Option<TopicPartition> {
    names::partition(name)
}

/// The base that the name of a broker's file starts with, and the rest.
pub fn file_name(name: &str) -> Option<(Offset, &str)> {
    names::base(name)
}

/// The error for an S3 server's refusal, unless HTTP cannot carry the status or the region.
pub fn refusal(status: u16, region: &[u8], body: &str) -> Option<StoreError> {
    let response = http::Response::builder().status(status).header("x-amz-bucket-region", region);
    Some(fault::refusal(&response.body(()).ok()?.into_parts().0, body))
}
