//! Groups whose members and coordinator come and go while a producer writes.

mod child;
mod flow;
mod offsets_topic;
mod team;

use xtask::lab::Cluster;

use self::flow::Flow;
use self::team::Team;
use crate::kit::protocol::{Protocol, SESSION};
use crate::tools::topics;

const TOPIC: &str = "numbers";
const PARTITIONS: i32 = 6;
/// It has one partition, whose leader therefore coordinates every group.
const OFFSETS: &str = "__consumer_offsets";
const PROTOCOLS: [Protocol; 3] = [Protocol::Range, Protocol::CooperativeSticky, Protocol::Kip848];

/// Does the same to the group of each protocol.
macro_rules! each {
    ($teams:ident.$($call:tt)*) => {
        for team in &mut $teams {
            team.$($call)*;
        }
    };
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-cluster"]
async fn clean_stops_and_a_killed_coordinator_lose_and_repeat_nothing() {
    let (mut cluster, flow, mut teams) = start();
    for name in ["a", "b", "c"] {
        each!(teams.join(name));
        each!(teams.settle(&flow).await);
    }
    each!(teams.close("a"));
    each!(teams.join("d"));
    each!(teams.settle(&flow).await);

    // These last commits have to wait for the next coordinator.
    let coordinator = kill_coordinator(&mut cluster);
    each!(teams.close("b"));
    each!(teams.settle(&flow).await);
    each!(teams.join("e"));
    cluster.restart(coordinator).unwrap();
    each!(teams.settle(&flow).await);

    // The members keep their partitions through this one.
    let coordinator = kill_coordinator(&mut cluster);
    cluster.restart(coordinator).unwrap();
    each!(teams.close("c"));
    each!(teams.settle(&flow).await);

    let count = flow.finish();
    each!(teams.finish(count).await);
    let commits = offsets_topic::commits(&cluster).await;
    each!(teams.judge(count, &commits));
    each!(teams.judge_as_clean());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-cluster"]
async fn killed_members_and_coordinators_lose_nothing() {
    child::take_over_if_asked().await;
    let (mut cluster, flow, mut teams) = start();
    each!(teams.join_as_child("child"));
    each!(teams.settle(&flow).await);
    each!(teams.join("a"));
    each!(teams.join("b"));
    each!(teams.settle(&flow).await);

    // It has led the classic groups.
    each!(teams.kill_child());
    each!(teams.settle(&flow).await);
    each!(teams.join("c"));
    each!(teams.settle(&flow).await);

    // The dropped member holds this rebalance open, so the coordinator dies in the middle of it.
    // The eager group shows when it has begun.
    each!(teams.kill("a").await);
    each!(teams.join("d"));
    teams[0].until_all_are_revoked().await;
    let coordinator = kill_coordinator(&mut cluster);
    each!(teams.join("e"));
    cluster.restart(coordinator).unwrap();
    each!(teams.settle(&flow).await);
    each!(teams.close("b"));
    each!(teams.settle(&flow).await);

    let count = flow.finish();
    each!(teams.finish(count).await);
    let commits = offsets_topic::commits(&cluster).await;
    each!(teams.judge(count, &commits));
}

fn start() -> (Cluster, Flow, [Team; 3]) {
    let cluster = Cluster::start_with(&[
        ("group.consumer.min.heartbeat.interval.ms", "200"),
        ("group.consumer.heartbeat.interval.ms", "200"),
        ("group.consumer.min.session.timeout.ms", &SESSION.as_millis().to_string()),
        ("group.consumer.session.timeout.ms", &SESSION.as_millis().to_string()),
    ])
    .unwrap();
    topics(&cluster, &format!("--create --topic {TOPIC} --partitions {PARTITIONS}"));
    let teams = PROTOCOLS.map(|protocol| Team::new(cluster.bootstrap(), protocol));
    let flow = Flow::start(&cluster);
    (cluster, flow, teams)
}

fn kill_coordinator(cluster: &mut Cluster) -> i32 {
    let coordinator = cluster.leader(OFFSETS, 0).unwrap();
    println!("killing the coordinator, broker {coordinator}");
    cluster.kill(coordinator);
    coordinator
}
