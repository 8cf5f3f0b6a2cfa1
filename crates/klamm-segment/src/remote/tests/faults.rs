//! The limit on requests, stalls, retries and resuming, on a fake clock.

use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::{Instant, timeout};

use super::fake::{Fake, Fault};
use super::uploads::pinterest;
use super::*;
use crate::store::StoreErrorKind::{Denied, Transient};

const LEN: usize = 100;
const KEY: &str = "orders-0/00000000000000000000.log";

async fn ready(max_requests: usize) -> (Fake, Remote, RemoteSegment) {
    let store = Fake::default();
    pinterest(&store, "orders-0", 0);
    store.put(KEY, pattern(LEN));
    let remote = Remote::open(Arc::new(store.clone()), None, max_requests, Memory::default());
    let remote = remote.await.unwrap();
    let segment = first_segment(&remote).await;
    (store, remote, segment)
}

fn starts(store: &Fake) -> Vec<u64> {
    store.state().gets.iter().map(|(_, range)| range.start).collect()
}

#[tokio::test(start_paused = true)]
async fn a_broken_download_resumes_at_its_next_byte() {
    let (store, remote, segment) = ready(1).await;
    let (cut, late) = (Fault::Fail(10, Transient), Fault::Fail(40, Transient));
    store.state().faults.extend([cut, Fault::End(20), Fault::Stall(30), late]);
    assert_eq!(read_all(&remote, &segment, Part::Log).await.unwrap(), pattern(LEN));
    assert_eq!(starts(&store), [0, 10, 30, 60]);
}

#[tokio::test(start_paused = true)]
async fn a_download_that_keeps_moving_never_runs_out_of_retries() {
    let (store, remote, segment) = ready(1).await;
    store.state().faults.extend([Fault::Fail(1, Transient); 50]);
    assert_eq!(read_all(&remote, &segment, Part::Log).await.unwrap(), pattern(LEN));
}

#[tokio::test(start_paused = true)]
async fn a_resumed_download_does_not_join_two_uploads() {
    let (store, remote, segment) = ready(1).await;
    store.state().faults.push_back(Fault::Stall(10));
    let overwrite = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        store.put(KEY, [0; LEN]);
    };
    let (result, ()) = tokio::join!(read_all(&remote, &segment, Part::Log), overwrite);
    assert_fails(result, ErrorKind::Changed, &[KEY]);
}

#[tokio::test(start_paused = true)]
async fn slow_bodies_and_long_waits_for_a_turn_are_no_timeouts() {
    let (store, remote, segment) = ready(1).await;
    store.state().pace = Some((1, Duration::from_secs(15)));
    let read = || read_all(&remote, &segment, Part::Log);
    assert_eq!(try_join_all([read(), read()]).await.unwrap(), [pattern(LEN), pattern(LEN)]);
    assert_eq!(starts(&store), [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn passing_faults_are_retried_with_pauses_and_then_reported() {
    for (fault, words) in [(Fault::Fail(0, Transient), "scripted"), (Fault::Stall(0), "20 s")] {
        let (store, remote, segment) = ready(1).await;
        store.state().faults.extend([fault; 7]);
        assert_eq!(bases(&remote.list(&orders(0)).await.unwrap()), [0]);

        store.state().faults.extend([fault; 9]);
        let start = Instant::now();
        let result = read_all(&remote, &segment, Part::Log).await;
        assert_fails(result, ErrorKind::Unavailable, &[KEY, words]);
        assert_eq!(starts(&store).len(), 8);
        assert!(start.elapsed() > Duration::from_secs(6));
    }
}

#[tokio::test(start_paused = true)]
async fn first_contact_gives_up_early() {
    for (fault, attempts, limit) in [(Fault::Fail(0, Transient), 3, 1), (Fault::Stall(0), 1, 21)] {
        let (store, start) = (Fake::default(), Instant::now());
        store.state().faults.extend([fault; 8]);
        assert_fails(open(store.clone()).await, ErrorKind::Unavailable, &["fake://"]);
        assert_eq!(store.state().lists, attempts);
        assert!(start.elapsed() < Duration::from_secs(limit));
    }
}

#[tokio::test(start_paused = true)]
async fn other_faults_are_not_retried() {
    for (fault, kind) in
        [(Fault::Fail(5, Denied), ErrorKind::Denied), (Fault::Surplus, ErrorKind::Io)]
    {
        let (store, remote, segment) = ready(1).await;
        store.state().faults.push_back(fault);
        assert_fails(read_all(&remote, &segment, Part::Log).await, kind, &[KEY]);
        assert_eq!(starts(&store), [0]);
    }
}

#[tokio::test(start_paused = true)]
async fn clones_share_the_limit_first_come_first_served() {
    let (store, remote, segment) = ready(3).await;
    store.state().pace = Some((1, Duration::from_secs(1)));
    let tasks = (0..50).map(|at| {
        let (remote, segment) = (remote.clone(), segment.clone());
        tokio::spawn(async move {
            remote.read(&segment, Part::Log, at, &mut [0]).await.unwrap();
            remote.list(&orders(0)).await.unwrap();
        })
    });
    try_join_all(tasks.collect::<Vec<_>>()).await.unwrap();
    assert_eq!(starts(&store), Vec::from_iter(0..50));
    assert_eq!(store.state().peak, 3);
}

#[tokio::test(start_paused = true)]
async fn a_pause_or_a_dropped_read_holds_no_turn() {
    let (store, remote, segment) = ready(1).await;
    store.state().faults.extend([Fault::Stall(0), Fault::Fail(0, Transient)]);
    let (remote, segment) = (&remote, &segment);
    let read = |at| async move { remote.read(segment, Part::Log, at, &mut [0]).await };
    timeout(Duration::from_secs(1), read(1)).await.unwrap_err();
    assert_eq!(store.state().busy, 0);
    try_join_all([read(2), read(3)]).await.unwrap();
    assert_eq!(starts(&store), [1, 2, 3, 2]);
}
