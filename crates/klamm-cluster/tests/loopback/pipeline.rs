//! Several requests in flight.

use std::future::poll_fn;
use std::task::Poll;

use klamm_cluster::shared::{Pipeline, Progress};
use klamm_cluster::{Error, ErrorKind};
use klamm_protocol::ApiKey;
use klamm_protocol::fetch::FetchRequest;
use klamm_testkit::Cluster as Brokers;

use crate::common::{address, assert_fails, connect};
use crate::support::{Broker, Clock, SaslListener, Script, plain};

/// Asks for a reply of `len` bytes.
fn push(pipeline: &mut Pipeline, len: usize) {
    pipeline.push(4, &FetchRequest::default().max_bytes(len as i32), true).unwrap();
}

/// The length of the next reply, or `None` when the requests have been written.
async fn progress(pipeline: &mut Pipeline) -> Result<Option<usize>, Error> {
    let len = |progress: Progress<'_>| match progress {
        Progress::Reply(frame) => Some(frame.len()),
        Progress::Written => None,
    };
    poll_fn(|cx| pipeline.poll_progress(cx).map_ok(len)).await
}

async fn replies(pipeline: &mut Pipeline) -> Result<Vec<usize>, Error> {
    let mut lens = Vec::new();
    while !pipeline.is_idle() {
        lens.extend(progress(pipeline).await?);
    }
    Ok(lens)
}

async fn is_waiting(pipeline: &mut Pipeline) -> bool {
    poll_fn(|cx| Poll::Ready(pipeline.poll_progress(cx).is_pending())).await
}

async fn to_testkit(brokers: &Brokers) -> Pipeline {
    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    Pipeline::new(cluster.open(&address(brokers.address(1))).await.unwrap())
}

#[tokio::test]
async fn replies_of_any_size_come_whole_and_in_order() {
    let mut listeners = vec![(Broker::start(Script::default()), None)];
    #[cfg(feature = "tls")]
    {
        let ca = crate::support::Authority::new("ca");
        listeners.push((ca.broker(), Some(ca.trusted())));
    }
    for (broker, tls) in listeners.drain(..) {
        let mut pipeline = Pipeline::new(broker.connection(tls, None).await);
        let lens = [4, 8188, 5, 300_001, 8189, 21];
        lens.into_iter().for_each(|len| push(&mut pipeline, len));
        assert_eq!(replies(&mut pipeline).await.unwrap(), lens);
    }
}

#[tokio::test]
async fn a_session_is_renewed_only_once_every_reply_is_in() {
    let broker = Broker::with_sasl(SaslListener { lifetime_ms: 10_000, ..SaslListener::default() });
    let clock = Clock::stop();
    let mut pipeline = Pipeline::new(broker.connection(None, Some(plain())).await);
    push(&mut pipeline, 10);
    clock.advance(9_600).await;
    pipeline.renew().await.unwrap();
    assert!(pipeline.is_renewal_due());
    assert_eq!(replies(&mut pipeline).await.unwrap(), [10]);

    pipeline.renew().await.unwrap();
    push(&mut pipeline, 11);
    assert_eq!(replies(&mut pipeline).await.unwrap(), [11]);
    let renewed = [ApiKey::FETCH, ApiKey::SASL_HANDSHAKE, ApiKey::SASL_AUTHENTICATE, ApiKey::FETCH];
    assert_eq!(broker.take_log(), renewed);
}

#[tokio::test]
async fn neither_idling_counts_as_silence_nor_writing_as_an_answer() {
    let (brokers, clock) = (Brokers::start().unwrap(), Clock::stop());
    brokers.on_next(ApiKey::FETCH).never_answer();
    let mut pipeline = to_testkit(&brokers).await;
    clock.advance(60_000).await;
    assert!(is_waiting(&mut pipeline).await);
    for _ in 0..3 {
        push(&mut pipeline, 100);
        assert_eq!(progress(&mut pipeline).await.unwrap(), None);
        assert!(is_waiting(&mut pipeline).await);
        clock.advance(10_001).await;
    }
    assert!(!is_waiting(&mut pipeline).await);
    assert_fails(progress(&mut pipeline).await, ErrorKind::TimedOut, "no answer within 30s");
}

#[tokio::test]
async fn a_hang_up_is_noticed_while_idle() {
    let brokers = Brokers::start().unwrap();
    let mut pipeline = to_testkit(&brokers).await;
    brokers.drop_connections(1);
    assert_fails(progress(&mut pipeline).await, ErrorKind::Unreachable, "closed the connection");
}

#[tokio::test]
async fn a_reply_that_is_out_of_step_or_too_large_costs_the_connection() {
    let brokers = Brokers::start().unwrap();
    brokers.on_next(ApiKey::FETCH).edit_reply(|reply| reply[7] ^= 0x40);
    brokers.on_next(ApiKey::FETCH).raw_reply(i32::MAX.to_be_bytes());
    for (kind, words) in [(ErrorKind::Unreachable, "not sent"), (ErrorKind::TooLarge, "limit")] {
        let mut pipeline = to_testkit(&brokers).await;
        push(&mut pipeline, 100);
        assert_fails(replies(&mut pipeline).await, kind, words);
    }
}
