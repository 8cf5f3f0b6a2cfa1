//! The properties of producing.

use std::time::Duration;

use super::Action::Producer;
use super::Row;
use crate::properties::entry::Entry;
use crate::properties::field::{Field, Value, field};
use crate::properties::value::MAX_WIRE_BYTES;
use crate::{Error, Partitioner, ProducerBuilder};

const MAX_COUNT: usize = i32::MAX as usize;

#[rustfmt::skip]
pub(super) const PRODUCING: &[Row] = &[
    Row::new("acks request.required.acks", Producer(field!(produce.acks, Entry::word)))
        .default("all")
        .about("Who must have a record before it counts as delivered: `all` (`-1`) in-sync \
                replicas, the leader (`1`), or nobody (`0`)"),
    Row::new("enable.idempotence", Producer(Field {
        set: |it, entry| entry.flag().map(|enabled| it.produce.idempotence = Some(enabled)),
        get: |it| it.produce.is_idempotent().text(),
    }))
        .about("Whether brokers drop a batch that they already have. Unless it is set, they do \
                wherever they and the other settings allow it. With `true`, anything else is an \
                error"),
    Row::new("compression.type compression.codec", Producer(field!(produce.compression, Entry::word)))
        .default("none")
        .about("`none`, `gzip`, `snappy`, `lz4` or `zstd`"),
    Row::new("batch.size", Producer(field!(produce.batch_bytes, |e| e.size(0..=MAX_WIRE_BYTES))))
        .default("16KiB")
        .about("The size at which a batch is full, before compression. A larger record gets a \
                batch of its own"),
    Row::new("linger.ms queue.buffering.max.ms", Producer(field!(produce.linger, linger)))
        .default("5")
        .about("How long a batch that is not full waits for more records. It may have a fraction"),
    Row::new("buffer.memory", Producer(field!(produce.memory, |e| e.size(1..=usize::MAX))))
        .default("32MiB")
        .about("The budget for records that are not yet delivered. The least is 16KiB"),
    Row::new("queue.buffering.max.kbytes", Producer(Field {
        set: |it, entry| {
            let kib = entry.count(1..=MAX_COUNT);
            kib.map(|kib| it.produce.memory = kib.saturating_mul(1024))
        },
        get: |_| None,
    }))
        .default("32768")
        .about("librdkafka's name for `buffer.memory`, in KiB"),
    Row::new("max.block.ms", Producer(field!(produce.max_block, |e| e.millis(0))))
        .default("60000")
        .about("How long `send` waits for a topic's metadata and for room in the buffer"),
    Row::new("delivery.timeout.ms message.timeout.ms",
        Producer(field!(produce.delivery_timeout, Entry::interval)))
        .default("120000")
        .about("How long a record may take to be delivered, retries included. 0 is no limit"),
    Row::new("retries message.send.max.retries", Producer(field!(produce.retries, |e| {
        e.text().parse().map_err(|_| e.bad_value("a whole number, 0 or more"))
    })))
        .about("How often a batch is sent again. Unless it is set, only `delivery.timeout.ms` \
                limits that"),
    Row::new("max.request.size message.max.bytes",
        Producer(field!(produce.max_request_bytes, |e| e.size(1..=MAX_WIRE_BYTES))))
        .default("1MiB")
        .about("The largest request, and so the largest record, both before compression"),
    Row::new("max.in.flight.requests.per.connection max.in.flight", Producer(Field {
        set: |it, entry| entry.count(1..=MAX_COUNT).map(|n| it.produce.max_in_flight = Some(n)),
        // Without idempotence no number means what the default does, which keeps the order.
        get: |it| it.produce.max_in_flight.or(it.produce.is_idempotent().then_some(5))?.text(),
    }))
        .about("How many requests one broker may have unanswered: by default 5, which is the most \
                that idempotence allows. Without idempotence, setting more than 1 lets a retry be \
                overtaken"),
    Row::new("partitioner", Producer(field!(produce.partitioner, Entry::word)))
        .default("murmur2_random")
        .about("How a key picks its partition: `murmur2_random` as in Java, `consistent_random` \
                (CRC32) as in librdkafka, or `random` to ignore keys"),
    Row::new("partitioner.ignore.keys", Producer(Field {
        set: ignore_keys,
        get: |it| (it.produce.partitioner == Partitioner::IgnoreKeys).text(),
    }))
        .default("false")
        .about("Java's name for `partitioner=random`"),
];

/// librdkafka takes a fraction of a millisecond here.
fn linger(entry: &Entry) -> Result<Duration, Error> {
    entry.millis(0).or_else(|_| {
        let seconds = entry.text().parse().map(|millis: f64| millis / 1000.0);
        let linger = seconds.ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        linger.ok_or_else(|| entry.bad_value("a number of milliseconds, 0 or more"))
    })
}

/// `false` leaves the choice of a hash alone.
fn ignore_keys(builder: &mut ProducerBuilder, entry: &Entry) -> Result<(), Error> {
    let partitioner = &mut builder.produce.partitioner;
    if entry.flag()? {
        *partitioner = Partitioner::IgnoreKeys;
    } else if *partitioner == Partitioner::IgnoreKeys {
        *partitioner = Partitioner::default();
    }
    Ok(())
}
