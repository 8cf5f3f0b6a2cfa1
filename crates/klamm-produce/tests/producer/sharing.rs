//! One producer among many tasks and threads.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};

use klamm_produce::{Codec, ErrorCode, Producer, ProducerRecord};
use klamm_testkit::Cluster;

use crate::rig::{PATIENCE, Rig, TOPIC, soon};

const EACH: usize = 400;

/// An executor that is not tokio's.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (waker, mut work) = (Arc::new(Unpark(thread::current())).into(), pin!(work));
    loop {
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// Gives each value with the partition and offset that it was promised, in the order of sending.
async fn write(producer: Producer, writer: usize) -> Vec<(String, usize, usize)> {
    let (mut sent, mut promises) = (Vec::new(), Vec::new());
    for number in 0..EACH {
        let (key, value) = (writer.to_string(), format!("{writer} {number:0200}"));
        let record = ProducerRecord::to(TOPIC).key(&key).value(&value);
        let delivery = producer.send(record).await.unwrap();
        sent.push((value, delivery));
    }
    producer.flush(PATIENCE).await.unwrap();
    for (value, delivery) in sent {
        let receipt = delivery.await.unwrap();
        promises.push((
            value,
            receipt.partition().0 as usize,
            receipt.offset().unwrap().0 as usize,
        ));
    }
    promises
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn each_writers_records_arrive_once_and_in_order_through_faults() {
    let rig = Rig::on(Cluster::builder().brokers(3), 6, |it| {
        (it.memory, it.batch_bytes, it.compression) = (32 << 10, 2000, Codec::Lz4);
    })
    .await;
    for _ in 0..10 {
        rig.on_produce().times(7).edit_reply(|_| {});
        rig.on_produce().cut_reply(0);
        rig.on_produce().error_after_append(ErrorCode::REQUEST_TIMED_OUT);
        rig.on_produce().close();
    }
    let writers = Vec::from_iter((0..12).map(|writer| {
        let work = write(rig.producer.clone(), writer);
        match writer % 3 {
            0 => {
                let (done, promises) = tokio::sync::oneshot::channel();
                thread::spawn(move || done.send(block_on(work)));
                tokio::spawn(async { promises.await.unwrap() })
            }
            _ => tokio::spawn(work),
        }
    }));
    let mut all = Vec::new();
    for writer in writers {
        all.push(soon(writer).await.unwrap());
    }

    let logs = Vec::from_iter((0..6).map(|partition| rig.log(partition)));
    assert_eq!(logs.iter().map(Vec::len).sum::<usize>(), 12 * EACH);
    for promises in all {
        assert!(promises.is_sorted_by_key(|&(_, _, offset)| offset));
        for (value, partition, offset) in promises {
            assert_eq!(logs[partition][offset], value);
        }
    }
    assert!(rig.producer.stats().retries >= 30);
}
