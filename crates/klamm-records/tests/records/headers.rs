//! Headers are immutable bytes that any number of threads can read.

use std::sync::Barrier;

use klamm_records::{Header, Inflater, NewRecord, RawBatch};

use crate::support::{at, encode};

#[test]
fn eight_threads_read_one_records_headers_at_once_without_allocating() {
    let names: Vec<_> = (0..50).map(|n| format!("header-{n}")).collect();
    let headers: Vec<_> = names.iter().map(|n| Header::new(n, Some(&n.as_bytes()[7..]))).collect();
    let set = encode(at(0), &[NewRecord::new().headers(&headers); 200]);
    let mut inflater = Inflater::default();
    let batch = RawBatch::parse(&set).unwrap().unwrap().verify().unwrap();
    let records: Vec<_> = batch.records(&mut inflater).unwrap().map(Result::unwrap).collect();

    // The barrier makes every record's first access a race.
    let barrier = Barrier::new(8);
    let read_all = || {
        let right = records.iter().filter(|record| {
            barrier.wait();
            record.headers().eq(headers.iter().copied()) && record.header("header-7") == Some(b"7")
        });
        right.count()
    };
    std::thread::scope(|scope| {
        let threads =
            [(); 8].map(|()| scope.spawn(|| klamm_malloc_count::on_this_thread(read_all)));
        for thread in threads {
            assert_eq!(thread.join().unwrap(), (200, 0));
        }
    });
}
