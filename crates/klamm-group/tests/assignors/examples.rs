//! Single cases. Those named for Java are from the documentation of its assignors.

use klamm_group::{Assignor, Subscriber};

use crate::support::{ASSIGNORS, Group, count_of, member, owner, show};

#[test]
fn assignors_have_kafkas_names() {
    assert_eq!(ASSIGNORS.map(Assignor::name), ["range", "roundrobin", "cooperative-sticky"]);
    assert_eq!(ASSIGNORS.map(Assignor::is_cooperative), [false, false, true]);
    for assignor in ASSIGNORS {
        assert_eq!(Assignor::from_name(&assignor.to_string()), Some(assignor));
    }
    assert_eq!(Assignor::from_name("sticky"), None);
}

#[test]
fn javas_two_members_with_two_topics() {
    let group = Group::new(&[("t0", 3), ("t1", 3)], [member("C0", "t0 t1"), member("C1", "t0 t1")]);
    assert_eq!(show(&group.assign(Assignor::Range)), ["t0-0 t0-1 t1-0 t1-1", "t0-2 t1-2"]);
    assert_eq!(show(&group.assign(Assignor::RoundRobin)), ["t0-0 t0-2 t1-1", "t0-1 t1-0 t1-2"]);
}

#[test]
fn javas_unequal_subscriptions() {
    let members = [member("C0", "t0"), member("C1", "t0 t1"), member("C2", "t0 t1 t2")];
    let mut group = Group::new(&[("t0", 1), ("t1", 2), ("t2", 3)], members);
    assert_eq!(show(&group.assign(Assignor::RoundRobin)), ["t0-0", "t1-0", "t1-1 t2-0 t2-1 t2-2"]);
    assert_eq!(show(&group.rebalance()), ["t0-0", "t1-0 t1-1", "t2-0 t2-1 t2-2"]);
    group.members.remove(0);
    assert_eq!(show(&group.rebalance()), ["t0-0 t1-0 t1-1", "t2-0 t2-1 t2-2"]);
}

#[test]
fn javas_sticky_group_that_loses_a_member() {
    let topics = "t0 t1 t2 t3";
    let members = [owner("C0", topics, "t0-0 t1-1 t3-0", 1), owner("C2", topics, "t1-0 t2-1", 1)];
    let mut group = Group::new(&[("t0", 2), ("t1", 2), ("t2", 2), ("t3", 2)], members);
    assert_eq!(show(&group.rebalance()), ["t0-0 t1-1 t2-0 t3-0", "t0-1 t1-0 t2-1 t3-1"]);
}

#[test]
fn static_members_come_first_by_instance_id() {
    let fixed = |id, instance: &str| {
        let mut member = member(id, "t");
        member.instance_id = Some(instance.to_owned());
        member
    };
    let members = [member("b", "t"), fixed("y", "i2"), member("a", "t"), fixed("z", "i1")];
    let group = Group::new(&[("t", 4)], members);
    for assignor in [Assignor::Range, Assignor::RoundRobin] {
        assert_eq!(show(&group.assign(assignor)), ["t-3", "t-1", "t-2", "t-0"]);
    }
}

#[test]
fn ids_are_ordered_as_utf16() {
    let group = Group::new(&[("t", 2)], [member("\u{ff21}", "t"), member("\u{1f980}", "t")]);
    assert_eq!(show(&group.assign(Assignor::Range)), ["t-1", "t-0"]);
}

#[test]
fn a_repeated_id_does_not_let_the_order_show() {
    let mut group = Group::new(&[("t", 1), ("u", 1)], [member("a", "t u"), member("a", "t")]);
    let before = group.assign(Assignor::Range);
    group.members.reverse();
    assert!(group.assign(Assignor::Range).iter().rev().eq(&before));
}

#[test]
fn duplicates_and_what_does_not_exist_are_ignored() {
    let members = [owner("a", "t gone t", "t-0 t-0 t--1 t-2 gone-0", 1), member("b", "t")];
    let group = Group::new(&[("t", 2), ("unwanted", 1)], members);
    for assignor in ASSIGNORS {
        assert_eq!(show(&group.assign(assignor)), ["t-0", "t-1"]);
    }
}

#[test]
fn a_partition_changes_hands_in_two_rounds() {
    let mut group = Group::new(&[("t", 3)], [owner("a", "t", "t-0 t-1 t-2", 1), member("b", "t")]);
    assert_eq!(show(&group.rebalance()), ["t-0 t-1", ""]);
    assert_eq!(show(&group.rebalance()), ["t-0 t-1", "t-2"]);
}

#[test]
fn an_owner_that_has_unsubscribed_still_has_to_let_go() {
    let mut group = Group::new(&[("t", 2)], [owner("a", "", "t-0", 1), member("b", "t")]);
    assert_eq!(show(&group.rebalance()), ["", "t-1"]);
    assert_eq!(show(&group.rebalance()), ["", "t-0 t-1"]);
}

#[test]
fn the_higher_generation_wins_and_a_tie_loses() {
    let contest = |a, b| {
        let members = [owner("a", "t", "t-0", a), owner("b", "t", "t-0", b)];
        show(&Group::new(&[("t", 1)], members).rebalance())
    };
    assert_eq!(contest(2, 1), ["t-0", ""]);
    assert_eq!(contest(1, 2), ["", "t-0"]);
    assert_eq!(contest(2, 2), ["", ""]);
}

#[test]
fn members_that_join_one_by_one_get_some_of_each_topic() {
    let mut group = Group::new(&[("t", 12), ("u", 12), ("v", 12)], []);
    for id in ["a", "b", "c", "d"] {
        group.members.push(member(id, "t u v"));
        group.rebalance();
        for share in group.rebalance() {
            let counts = ["t", "u", "v"].map(|topic| count_of(topic, &share));
            assert_eq!(counts, [12 / group.members.len(); 3]);
        }
    }
}

#[test]
fn load_passes_along_a_chain_of_any_length() {
    const LAST: usize = 3000;
    // Each member owns its own topic and also wants the one before. The first has one too many.
    let link = |n: usize| {
        owner(&format!("m{n}"), &format!("t{} t{n}", n.saturating_sub(1)), &format!("t{n}-0"), 1)
    };
    let mut group = Group::new(&[], (0..=LAST).map(link).collect::<Vec<Subscriber>>());
    group.counts.extend((0..LAST).map(|n| (format!("t{n}"), 1)));
    group.counts.insert("t0".to_owned(), 2);
    assert!(group.settled().iter().all(|share| share.len() == 1));
}
