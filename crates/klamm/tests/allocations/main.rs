//! Once warm, the whole process makes no heap allocation per record, per batch or per fetch.
//!
//! Allocations are counted at `malloc` over all threads, and the broker is a child process.

mod broker;

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use klamm::{
    Assignment, Chunk, Consumer, ConsumerBuilder, Control, IsolationLevel, Offset, ResetPolicy,
    Start,
};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;

use crate::broker::{Brokers, PARTITIONS, RECORDS};

/// Each measurement spans this many fetches, and so at least 10,000 records on a busy topic.
const FETCHES: u64 = 150;
/// A pool may grow once more when threads first meet in it. Anything that a record, a batch or a
/// fetch allocates shows in every measurement.
const MEASUREMENTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Readers {
    /// One task reads everything.
    One,
    /// Each partition has a stream on its own task.
    Streams,
    /// One task reads, and another thread visits and drops the chunks.
    Worker,
}

fn main() {
    if std::env::args().any(|arg| arg == broker::FLAG) {
        return broker::serve();
    }
    // Watching must not cost an allocation either, and a subscriber allocates for what it is sent.
    metrics_util::debugging::DebuggingRecorder::new().install().unwrap();
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).init();
    let brokers = Brokers::spawn();
    let one_thread = Builder::new_current_thread().enable_all().build().unwrap();
    let threads = Builder::new_multi_thread().worker_threads(3).enable_all().build().unwrap();

    let mut cases = Vec::new();
    for (topic, _) in broker::formats() {
        cases.push((&one_thread, &brokers.new, topic.clone(), Readers::One));
        cases.push((&threads, &brokers.new, topic, Readers::Streams));
    }
    for topic in ["aborts", "idle", "V2-zstd"] {
        cases.push((&threads, &brokers.new, topic.to_owned(), Readers::Worker));
        cases.push((&one_thread, &brokers.new, topic.to_owned(), Readers::Streams));
    }
    cases.push((&one_thread, &brokers.old, "V1-snappy".to_owned(), Readers::One));
    cases.push((&threads, &brokers.old, "V1-snappy".to_owned(), Readers::Worker));

    for (runtime, bootstrap, topic, readers) in &cases {
        check(runtime, assigned(bootstrap, topic), topic, *readers);
    }
    let in_groups = [
        (&one_thread, "V2-none", Readers::One),
        (&threads, "V2-lz4", Readers::Streams),
        (&threads, "aborts", Readers::Worker),
        (&one_thread, "idle", Readers::One),
    ];
    for (runtime, topic, readers) in in_groups {
        check(runtime, subscribed(&brokers.new, topic), topic, readers);
    }
    println!("{} passed, 0 failed", cases.len() + in_groups.len());
}

fn assigned(bootstrap: &str, topic: &str) -> ConsumerBuilder {
    Consumer::builder(bootstrap).assign([Assignment::topic(topic).start(Start::Beginning)])
}

/// Heartbeats and commits allocate, but they come with time and not with data. Here none is due.
fn subscribed(bootstrap: &str, topic: &str) -> ConsumerBuilder {
    let long = Duration::from_secs(1800);
    let builder = Consumer::builder(bootstrap).group(topic).subscribe([topic]);
    let builder = builder.session_timeout(long).max_poll_interval(long);
    builder.heartbeat_interval(long).commit_interval(long).reset_policy(ResetPolicy::Earliest)
}

fn check(runtime: &Runtime, builder: ConsumerBuilder, topic: &str, readers: Readers) {
    let flavor = runtime.handle().runtime_flavor();
    let measured = runtime.block_on(measure(builder, topic, readers));
    let (allocations, records) = *measured.last().unwrap();
    println!("{topic}, {readers:?}, {flavor:?}: {allocations} allocations for {records} records");
    assert!(measured[0].0 > 0, "warming up must allocate, or the counter is not counting");
    assert_eq!(allocations, 0, "allocations and records in each measurement: {measured:?}");
    assert!(if topic == "idle" { records == 0 } else { records >= 10_000 });
}

/// The allocations and records of each run of fetches, from the cold start to the first without any.
async fn measure(builder: ConsumerBuilder, topic: &str, readers: Readers) -> Vec<(u64, u64)> {
    let mut measured = Vec::with_capacity(MEASUREMENTS + 1);
    let mut before = (klamm_malloc_count::in_process(), 0);
    let consumer = builder
        .isolation_level(IsolationLevel::ReadCommitted)
        .partition_max_bytes(20_000)
        // On the idle topic, a measurement then includes the chores of each second.
        .fetch_max_wait(Duration::from_millis(if topic == "idle" { 7 } else { 2 }));
    let mut consumer = consumer.connect().await.unwrap();
    while consumer.assignment().is_empty() {
        consumer.next_event().await.unwrap();
    }
    let (control, visited) = (consumer.control().clone(), Arc::new(AtomicU64::new(0)));
    let tasks = spawn_readers(consumer, readers, &visited);
    let mut ticks = tokio::time::interval(Duration::from_millis(5));

    while measured.len() <= MEASUREMENTS && measured.last().is_none_or(|(count, _)| *count > 0) {
        let target = control.stats().fetches + FETCHES;
        while control.stats().fetches < target {
            assert!(tasks.iter().all(|task| !task.is_finished()), "a reader has failed");
            ticks.tick().await;
        }
        let now = (klamm_malloc_count::in_process(), visited.load(Ordering::Relaxed));
        measured.push((now.0 - before.0, now.1 - before.1));
        before = now;
    }
    for task in tasks {
        task.abort();
        _ = task.await;
    }
    measured
}

fn spawn_readers(
    mut consumer: Consumer,
    readers: Readers,
    visited: &Arc<AtomicU64>,
) -> Vec<tokio::task::JoinHandle<()>> {
    let (control, mut tasks) = (consumer.control().clone(), Vec::new());
    if readers == Readers::Streams {
        for partition in consumer.assignment() {
            let (mut stream, visited) = (consumer.split(&partition).unwrap(), visited.clone());
            tasks.push(tokio::spawn(async move {
                while let Some(chunk) = stream.next().await.unwrap() {
                    go_round(&chunk, stream.control());
                    visit(&chunk, stream.control(), &visited);
                }
            }));
        }
        assert_eq!(tasks.len(), PARTITIONS);
    }
    // With one chunk in it at a time, this channel reuses its blocks.
    let (sender, mut receiver) = mpsc::channel::<Chunk>(1);
    let (on_worker, here) = (visited.clone(), visited.clone());
    let workers_control = control.clone();
    tasks.push(tokio::spawn(async move {
        while let Some(chunk) = consumer.next().await.unwrap() {
            go_round(&chunk, &control);
            match readers {
                Readers::Worker => sender.send(chunk).await.unwrap(),
                _ => visit(&chunk, &control, &here),
            }
        }
    }));
    tasks.push(tokio::spawn(async move {
        while let Some(chunk) = receiver.recv().await {
            visit(&chunk, &workers_control, &on_worker);
        }
    }));
    tasks
}

/// Makes a short topic endless.
fn go_round(chunk: &Chunk, control: &Control) {
    if chunk.position().next_offset() >= Offset(RECORDS) {
        control.seek(chunk.topic_partition(), Offset(0)).unwrap();
    }
}

fn visit(chunk: &Chunk, control: &Control, visited: &AtomicU64) {
    for record in chunk {
        black_box((record.key(), record.value(), record.header("trace")));
    }
    control.mark_done(chunk.position());
    visited.fetch_add(chunk.len() as u64, Ordering::Relaxed);
}
