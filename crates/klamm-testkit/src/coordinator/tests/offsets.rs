use klamm_protocol::{LeaderEpoch, PartitionId};

use super::*;

fn history(bench: &Bench) -> Vec<(i32, i64)> {
    let commits = bench.machine.commit_history("g").iter();
    commits.map(|commit| (commit.generation, commit.offset.0)).collect()
}

#[test]
fn a_commit_is_refused_only_between_join_and_sync() {
    let (mut bench, [mut a]) = Bench::stable([Client::new()]);
    assert_eq!(bench.commit(&a, 10), OK);
    bench.machine.rebalance("g", bench.now);
    assert_eq!(bench.commit(&a, 11), OK);

    let stale = a.clone();
    bench.join_at_once(&mut a);
    assert_eq!(bench.commit(&a, 12), REBALANCING);
    assert_eq!(bench.commit(&stale, 13), ErrorCode::ILLEGAL_GENERATION);
    bench.sync(&a);
    assert_eq!(bench.commit(&a, 5), OK);
    assert_eq!(history(&bench), [(1, 10), (1, 11), (2, 5)]);
    assert_eq!(bench.machine.committed("g", "t", PartitionId(0)), Some(Offset(5)));
}

#[test]
fn an_outsider_can_commit_only_to_an_empty_group() {
    let mut bench = Bench::new(Settings::default());
    let (outsider, mut a) = (Client::new(), Client::new());
    assert_eq!(bench.commit(&outsider, 1), OK);
    bench.join_at_once(&mut a);
    assert_eq!(bench.commit(&outsider, 2), UNKNOWN);
    bench.leave(&a);
    assert_eq!([bench.commit(&a, 3), bench.commit(&outsider, 4)], [UNKNOWN, OK]);
    assert_eq!(history(&bench), [(-1, 1), (-1, 4)]);
}

#[test]
fn a_member_of_no_known_group_gets_the_code_of_its_version() {
    let mut bench = Bench::new(Settings::default());
    let request = Client { generation: 1, ..Client::new() }.commit_request(Default::default());
    assert_eq!(bench.send_commit(&request, 8), ErrorCode::ILLEGAL_GENERATION);
    assert_eq!(bench.send_commit(&request, 9), ErrorCode::GROUP_ID_NOT_FOUND);
    assert_eq!(bench.machine.view("g"), None);
}

#[test]
fn metadata_is_kept_up_to_its_limit() {
    let mut bench = Bench::new(Settings::default());
    let mut commit = |metadata| {
        let partition = OffsetCommitRequestPartition::default()
            .committed_leader_epoch(LeaderEpoch(7))
            .committed_metadata(metadata);
        bench.send_commit(&Client::new().commit_request(partition), 8)
    };
    let codes = [None, Some("ö".repeat(4096)), Some("x".repeat(4097))].map(&mut commit);
    assert_eq!(codes, [OK, OK, ErrorCode::OFFSET_METADATA_TOO_LARGE]);
    let kept = bench.machine.commit_history("g").iter();
    let kept = Vec::from_iter(kept.map(|commit| (commit.epoch.0, commit.metadata.chars().count())));
    assert_eq!(kept, [(7, 0), (7, 4096)]);
}
