//! One run, from starting the brokers to collecting the history.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use xtask::lab::{Cluster, Network};

use crate::chaos::{self, Brokers, Target};
use crate::clients::{Crew, Role, Site};
use crate::history::{self, History, Log};
use crate::kit::PATIENCE;
use crate::offsets_topic::{self, Commits};
use crate::{PARTITIONS, PROTOCOLS, SESSION, TOPIC, judge, tools};

pub(crate) fn run(dir: &Path, seed: u64, length: Duration) -> (Cluster, History) {
    let network = Network::default();
    let mut cluster = start_cluster(&network);
    let site = Site { bootstrap: cluster.bootstrap(), dir };
    let mut transactions = site.start_transactions(seed);
    transactions.wait_for_progress();
    let mut producers = Crew::start(&site, Role::Producer, 2);
    let mut groups = PROTOCOLS.map(|protocol| Crew::start(&site, Role::Member(protocol), 3));
    groups.iter_mut().chain([&mut producers]).for_each(Crew::wait_for_progress);

    let mut brokers = Brokers(&mut cluster);
    let mut targets: Vec<&mut dyn Target> = vec![&mut brokers, &mut producers];
    targets.extend(groups.iter_mut().map(|group| group as &mut dyn Target));
    let faults = chaos::run(targets, &network, seed, length, &dir.join("faults"));

    println!("the faults are over, and every client must now get on");
    transactions.wait_for_progress();
    groups.iter_mut().chain([&mut producers]).for_each(Crew::wait_for_progress);
    transactions.close();
    producers.close();
    let log = history::read_log(&site.dump_log());
    wait_for_commits(&cluster, &log);
    groups.into_iter().for_each(Crew::close);

    let history = History::read(dir, length, log, commits(&cluster), faults);
    (cluster, history)
}

fn start_cluster(network: &Network) -> Cluster {
    let session = SESSION.as_millis().to_string();
    let settings = [
        ("group.consumer.min.heartbeat.interval.ms", "1000"),
        ("group.consumer.heartbeat.interval.ms", "1000"),
        ("group.consumer.min.session.timeout.ms", &session),
        ("group.consumer.session.timeout.ms", &session),
        // Otherwise a broker that has failed once would lead nothing when it fails again.
        ("auto.leader.rebalance.enable", "true"),
        ("leader.imbalance.check.interval.seconds", "5"),
        // Compaction would erase the history of the commits.
        ("log.cleaner.min.compaction.lag.ms", "31536000000"),
    ];
    let cluster = Cluster::start_on(network, &settings).unwrap();
    tools::topics(&cluster, &format!("--create --topic {TOPIC} --partitions {PARTITIONS}"));
    cluster
}

/// Closing commits too, so only this shows that members commit while they run.
fn wait_for_commits(cluster: &Cluster, log: &Log) {
    let short = |mut commits: Commits| {
        PROTOCOLS.iter().map(|protocol| protocol.name()).find_map(|group| {
            let commits = commits.remove(group).unwrap_or_default();
            judge::commits_reach_the_end(&commits, log).err().map(|it| format!("{group} {it}"))
        })
    };
    let deadline = Instant::now() + PATIENCE;
    while let Some(breach) = short(commits(cluster)) {
        assert!(Instant::now() < deadline, "in {PATIENCE:?}, {breach}");
        thread::sleep(Duration::from_secs(2));
    }
}

fn commits(cluster: &Cluster) -> Commits {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(offsets_topic::commits(cluster))
}
