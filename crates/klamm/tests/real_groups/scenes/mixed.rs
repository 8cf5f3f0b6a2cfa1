//! klamm shares a group with another client.

use std::time::Duration;

use crate::broker::{committed, leaders, unique};
use crate::clients::Client;
use crate::kit::fact::Partitions;
use crate::kit::history::{History, Timeline};
use crate::kit::protocol::Protocol;
use crate::kit::{rules, soon};
use crate::topics::{Writer, partitions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subscriptions {
    Equal,
    /// Each member has one topic to itself, and they have one in common.
    Unequal,
}

/// `first` reads alone, shares with `second` for a while, and takes its partitions back. So each
/// starts from the other's commits once, and in a classic group `first` leads throughout.
pub(crate) async fn share(first: Client, second: Client, protocol: Protocol, wish: Subscriptions) {
    let (one, two) = (first.name(), second.name());
    let group = unique(&format!("{one}-{two}-{wish:?}"), protocol);
    let topics = ["a", "b", "c"].map(|it| format!("{group}-{it}"));
    let (ones, twos, common, every) = match wish {
        Subscriptions::Equal => (&topics[..2], &topics[..2], &topics[..2], &topics[..2]),
        Subscriptions::Unequal => (&topics[..2], &topics[1..], &topics[1..2], &topics[..]),
    };
    let (history, mut writer) = (History::new(&group), Writer::default());

    writer.write(ones);
    let before = writer.count;
    writer.write(&every[ones.len()..]);
    let elder = first.join(&history, &group, protocol, ones);
    history.until_read(before).await;
    until_committed(&history, &group, first).await;

    let younger = second.join(&history, &group, protocol, twos);
    let is_settled = |now: &Timeline| {
        now.is_shared(&partitions(every), &[one, two])
            && now.is_shared(&partitions(common), &[one, two])
    };
    history.until("two shares", is_settled).await;
    writer.write(every);
    history.until_read(writer.count).await;
    let (kept, given) = {
        let now = history.now();
        assert!(is_settled(&now));
        (now.owned(one), now.owned(two))
    };
    assert!(kept.is_subset(&partitions(ones)) && given.is_subset(&partitions(twos)));
    let slack = if (protocol, wish) == (Protocol::Range, Subscriptions::Equal) { 2 } else { 1 };
    assert!(kept.len().abs_diff(given.len()) <= slack, "{kept:?} and {given:?}");
    if protocol.is_cooperative() {
        assert_eq!(history.now().revoked(two), Partitions::new());
    }
    until_committed(&history, &group, second).await;
    until_committed(&history, &group, first).await;

    younger.close().await;
    history.until("one owner", |now| now.owned(one) == partitions(ones)).await;
    writer.write(ones);
    history.until_read(writer.count).await;
    let stayed = if protocol.is_cooperative() { kept } else { Partitions::new() };
    assert_eq!(history.now().revoked(one), &partitions(ones) - &stayed);
    until_committed(&history, &group, first).await;
    elder.close().await;

    let leaders = leaders(&group);
    assert_eq!(leaders.is_empty(), protocol == Protocol::Kip848);
    assert!(leaders.iter().all(|id| id.starts_with(one)), "{leaders:?}");
    let committed = committed(&group).await;
    let entries = &history.now().entries;
    rules::each_record_once(entries, writer.count).unwrap();
    assert_eq!(committed, rules::ends(entries));
}

/// The other clients commit in the background, and do not promise a last commit in a rebalance.
async fn until_committed(history: &History, group: &str, client: Client) {
    if client == Client::Klamm {
        return;
    }
    let (owned, ends) = {
        let now = history.now();
        (now.owned(client.name()), rules::ends(&now.entries))
    };
    soon(async {
        loop {
            let committed = committed(group).await;
            if owned.iter().all(|name| committed.get(name) == ends.get(name)) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    })
    .await;
}
