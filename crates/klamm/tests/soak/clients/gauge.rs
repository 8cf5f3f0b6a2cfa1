//! A child's measurements of itself.

use std::fs;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use super::child::Child;
use crate::history::{Note, Sample};

pub(super) async fn run(child: &Child) {
    let start = Instant::now();
    loop {
        child.note([Note::Sample(Sample {
            second: start.elapsed().as_secs(),
            records: child.records.load(Ordering::Relaxed),
            memory_kib: memory_kib(),
            sockets: sockets(),
            tasks: Handle::current().metrics().num_alive_tasks() as u64,
        })]);
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// The RSS without the program's own pages, which come and go as the kernel likes.
fn memory_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let (_, rest) = status.split_once("RssAnon:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

fn sockets() -> u64 {
    let files = fs::read_dir("/proc/self/fd").unwrap().flatten();
    let targets = files.flat_map(|file| fs::read_link(file.path()));
    targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count() as u64
}
