//! Seeks and elections that strike while a partition is between its archive and its broker.

use klamm::{ArchiveMode, Assignment, Offset, Start, Stop};
use klamm_fetch::FetchClient;
use klamm_fetch::feed::{Demand, Supply, WhenDry};
use klamm_testkit::ApiKey;

use crate::support::*;

#[tokio::test]
async fn a_seek_back_from_the_broker_spares_it_again() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 70)]), broker(&history, 0));
    let mut consumer = open(bucket.with(&cluster), Offset(60), Stop::End).await;
    assert_eq!(drain(&mut consumer).await.story(), "archive 60..70, broker 70..100");
    consumer.seek(&part(0), Offset(5)).unwrap();
    assert_eq!(drain(&mut consumer).await.story(), "archive 5..70, broker 70..100");
}

#[tokio::test]
async fn a_seek_forgets_where_the_feed_ran_dry() {
    let (client, mut feeds) = FetchClient::with_feeds(None, klamm_fetch::Settings::default());
    client.assign_among(&[Assignment::topic(TOPIC).start(Offset(60))], &[part(0)]).unwrap();
    let feed = soon(feeds.next()).await.unwrap();
    assert!(matches!(soon(feed.demand()).await, Some(Demand::Read { from: Offset(60), .. })));
    feed.supply(Supply::Dry(Offset(70), WhenDry::Wait(BRIEF)));
    client.control().seek(&part(0), Offset(5)).unwrap();
    assert!(matches!(soon(feed.demand()).await, Some(Demand::Read { from: Offset(5), .. })));
}

#[tokio::test]
async fn an_election_while_the_broker_is_asked_for_its_start_loses_nothing() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 90)]), broker(&history, 0));
    let builder = bucket.with(&cluster).archive_mode(ArchiveMode::BrokerFirst);
    let mut consumer = open(builder.partition_max_bytes(1), Start::Beginning, Stop::End).await;
    let first = take(&mut consumer, 10).await;
    let hold = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
    cluster.delete_records(TOPIC, 0, 80);
    let elect = async {
        soon(hold.until_held()).await;
        cluster.move_leader(TOPIC, 0, 1);
        cluster.drop_connections(1);
    };
    let (rest, ()) = tokio::join!(drain(&mut consumer), elect);
    assert_eq!([first.offsets, rest.offsets].concat(), (0..100).collect::<Vec<_>>());
}
