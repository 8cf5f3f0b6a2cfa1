//! The demo's data: made-up orders, in the formats that Kafka has had.

use std::fmt::Write;

use klamm_testkit::{BatchOptions, Cluster, Codec, Header, Magic, NewRecord};

use crate::measure::Tally;

pub(super) const TOPIC: &str = "orders";

/// One for each partition.
pub(super) const LAYOUTS: [Layout; 7] = [
    Layout { name: "magic 2, plain", magic: Magic::V2, codec: Codec::None },
    Layout { name: "magic 2, lz4", magic: Magic::V2, codec: Codec::Lz4 },
    Layout { name: "magic 2, snappy", magic: Magic::V2, codec: Codec::Snappy },
    Layout { name: "magic 2, zstd", magic: Magic::V2, codec: Codec::Zstd },
    Layout { name: "magic 2, gzip", magic: Magic::V2, codec: Codec::Gzip },
    Layout { name: "magic 1, snappy", magic: Magic::V1, codec: Codec::Snappy },
    Layout { name: "magic 0, lz4", magic: Magic::V0, codec: Codec::Lz4 },
];

/// About 80 KiB, as from a producer that is tuned for throughput.
const BATCH_RECORDS: u64 = 1000;
const ITEMS: [&str; 6] = ["rope", "helmet", "lantern", "map", "boots", "flask"];
const CHANNEL: &[u8] = b"web";

/// How a partition's records are stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    pub(super) name: &'static str,
    magic: Magic,
    codec: Codec,
}

#[derive(Debug, Clone, Default)]
struct Order {
    key: String,
    value: String,
}

/// Writes `records` orders, and returns what reading them must add up to.
pub(super) fn fill(cluster: &Cluster, records: u64) -> Tally {
    cluster.create_topic(TOPIC, LAYOUTS.len());
    let (mut written, mut batch) = (Tally::default(), Vec::new());
    let batch_records = records.div_ceil(LAYOUTS.len() as u64).min(BATCH_RECORDS);
    let (now, header) =
        (jiff::Timestamp::now().as_millisecond(), [Header::new("via", Some(CHANNEL))]);

    for (partition, layout) in (0..).zip(LAYOUTS).cycle() {
        batch.resize(batch_records.min(records - written.records) as usize, Order::default());
        if batch.is_empty() {
            break;
        }
        let headers = if layout.magic == Magic::V2 { &header[..] } else { &[] };
        let first_offset = cluster.end_offset(TOPIC, partition).0 as u64;
        for (offset, order) in (first_offset..).zip(&mut batch) {
            order.make_up(written.records);
            order.count(offset, headers.len() * CHANNEL.len(), &mut written);
        }
        let options = BatchOptions::default().magic(layout.magic).codec(layout.codec);
        let record = NewRecord::new().timestamp(now).headers(headers);
        let records = batch.iter().map(|order| record.key(&order.key).value(&order.value));
        cluster.append_with(TOPIC, partition, options, records);
    }
    written
}

impl Order {
    fn make_up(&mut self, id: u64) {
        // Fibonacci hashing: varied enough that the codecs have real work to do.
        let random = (id + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
        let item = ITEMS[(random >> 20) as usize % ITEMS.len()];
        let (user, quantity, cents) = (random % 9973, 1 + random % 7, 100 + random % 9900);
        self.key.clear();
        self.value.clear();
        _ = write!(self.key, "user-{user}");
        _ = write!(
            self.value,
            r#"{{"id":{id},"item":"{item}","count":{quantity},"cents":{cents}}}"#
        );
    }

    /// Adds up separately from the reader, so that the two check each other.
    fn count(&self, offset: u64, header_bytes: usize, tally: &mut Tally) {
        let bytes = (self.key.len() + self.value.len() + header_bytes) as u64;
        tally.records += 1;
        tally.bytes += bytes;
        tally.checksum += offset + bytes + self.value.bytes().last().map_or(0, u64::from);
    }
}
