//! The examples of the README and the manual, which are compiled and never run. An error names the
//! function, and that names the page and the line.

#![allow(unused)]

use std::io;
use std::time::Duration;

use klamm::store::S3;
use klamm::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// What an example may use without defining it.
struct Given {
    consumer: Consumer,
    error: Error,
    event: Event,
    database: Service,
    identity: Service,
    password: String,
}

#[derive(Clone)]
struct Service;

impl Service {
    async fn checkpoint(&self, _: &TopicPartition) -> io::Result<Option<Checkpoint>> {
        Ok(None)
    }

    async fn cached_token(&self) -> io::Result<String> {
        Ok(String::new())
    }
}

fn bill(key: Option<&[u8]>, value: Option<&[u8]>) {}

include!(concat!(env!("OUT_DIR"), "/examples.rs"));
