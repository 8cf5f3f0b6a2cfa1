//! The reader of stores, against real samples and scripted faults.

#[cfg(feature = "zstd")]
mod compressed;
mod fake;
mod faults;
mod finding;
mod listings;
mod manifests;
#[cfg(feature = "s3")]
mod over_s3;
#[cfg(all(feature = "s3", feature = "zstd"))]
mod real_servers;
mod samples;
mod uploads;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use klamm_chunk::{Memory, TopicPartition};

use super::{Listing, Part, Remote, RemoteSegment};
use crate::store::Store;
use crate::{Error, ErrorKind};

const BASES: [i64; 5] = [0, 62, 172, 190, 300];
/// Two well-formed ids.
const IDS: [&str; 2] = ["AAAAAAAAAAAAAAAAAAAAAQ", "-_-_-_-_-_-_-_-_-_-_-w"];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tiered").join(name).join("remote")
}

fn orders(partition: i32) -> TopicPartition {
    TopicPartition::new("orders", partition)
}

async fn open(store: impl Store) -> Result<Remote, Error> {
    Remote::open(Arc::new(store), None, 8, Memory::default()).await
}

async fn first_segment(remote: &Remote) -> RemoteSegment {
    remote.list(&orders(0)).await.unwrap().segments.remove(0)
}

async fn read_all(remote: &Remote, segment: &RemoteSegment, part: Part) -> Result<Vec<u8>, Error> {
    let len = remote.describe(segment).await?.part_len(part).unwrap();
    let mut bytes = vec![0; len as usize];
    remote.read(segment, part, 0, &mut bytes).await.map(|()| bytes)
}

fn bases(listing: &Listing) -> Vec<i64> {
    listing.segments.iter().map(|segment| segment.base.0).collect()
}

/// Bytes that compress somewhat, and in which no stretch repeats at a short distance.
fn pattern(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u8(b'a'..=b'p')).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("no error, where {kind:?} {words:?} was due") };
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} in {message}");
    assert!(!message.contains('\n'), "{message}");
}
