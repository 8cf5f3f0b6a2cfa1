//! A warm producer allocates nothing. Its tasks share the test's thread, so all of it is counted.

use std::pin::pin;
use std::time::Duration;

use klamm_produce::{Acks, Codec, Delivery, Header, Producer, ProducerRecord, Settings};
use klamm_testkit::{Cluster, Release};

use crate::rig::{FOR_EVER, PATIENCE, Rig, TOPIC};

const RECORDS: usize = 600;
const WARM_UP_ROUNDS: usize = 3;
/// Queues grow to the longest that they have been, which depends on timing. So the best round
/// counts: what allocates for each record, batch or request does so in every round.
const ROUNDS: usize = 6;

async fn round(producer: &Producer, headers: &[Header<'_>], deliveries: &mut Vec<Delivery>) {
    for number in 0..RECORDS {
        let key = number.to_be_bytes();
        let record = ProducerRecord::to(TOPIC).value(&[7; 100]).headers(headers);
        let record = if number % 2 == 0 { record.key(&key) } else { record };
        deliveries.push(producer.send(record).await.unwrap());
    }
    let flush = producer.flush(PATIENCE);
    let wait = async {
        for delivery in deliveries.drain(..) {
            delivery.await.unwrap();
        }
    };
    tokio::join!(wait, flush).1.unwrap();
}

fn allocations(release: Release, change: impl FnOnce(&mut Settings)) -> u64 {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let rig = runtime.block_on(Rig::on(Cluster::builder().brokers(2).release(release), 4, |it| {
        (it.batch_bytes, it.linger) = (2000, FOR_EVER);
        change(it);
    }));
    let headers = [Header::new("trace", Some(b"7"))];
    let headers = if release == Release::V0_10_2 { &[][..] } else { &headers };
    let mut deliveries = Vec::with_capacity(RECORDS);
    let mut count = || {
        // Pinned here, or a debug build of tokio boxes it.
        let work = pin!(round(&rig.producer, headers, &mut deliveries));
        klamm_malloc_count::on_this_thread(|| runtime.block_on(work)).1
    };
    assert!((0..WARM_UP_ROUNDS).map(|_| count()).sum::<u64>() > 0, "the counter is not working");
    // Each `block_on` starts a new list for the tasks that yield.
    let (_, overhead) =
        klamm_malloc_count::on_this_thread(|| runtime.block_on(tokio::task::yield_now()));
    (0..ROUNDS).map(|_| count()).min().unwrap().saturating_sub(overhead)
}

#[test]
fn no_codec_allocates() {
    for codec in [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd] {
        assert_eq!(allocations(Release::V4_3, |it| it.compression = codec), 0, "{codec}");
    }
}

#[test]
fn other_acks_and_old_brokers_do_not_allocate() {
    for acks in [Acks::None, Acks::Leader] {
        assert_eq!(allocations(Release::V4_3, |it| it.acks = acks), 0, "{acks:?}");
    }
    for codec in [Codec::None, Codec::Lz4] {
        assert_eq!(allocations(Release::V0_10_2, |it| it.compression = codec), 0, "{codec}");
    }
}

#[test]
fn waiting_for_memory_and_short_lingers_do_not_allocate() {
    assert_eq!(allocations(Release::V4_3, |it| it.memory = 16 << 10), 0);
    assert_eq!(allocations(Release::V4_3, |it| it.linger = Duration::from_millis(1)), 0);
}
