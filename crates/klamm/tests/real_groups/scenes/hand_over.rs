//! Members come and go while records flow.

use crate::broker::{committed, consumer, unique};
use crate::kit::history::{History, Timeline};
use crate::kit::member::Member;
use crate::kit::protocol::Protocol;
use crate::kit::rules;
use crate::topics::{Writer, partitions};

pub(crate) async fn repeats_and_loses_nothing(protocol: Protocol) {
    let group = unique("hand-over", protocol);
    let topics = ["a", "b"].map(|it| format!("{group}-{it}"));
    let (history, mut writer, all) = (History::new(&group), Writer::default(), partitions(&topics));
    let join = |name| Member::start(&history, name, consumer(&group, protocol).subscribe(&topics));

    writer.write(&topics);
    let first = join("first");
    history.until_read(writer.count).await;
    assert_eq!(history.now().owned("first"), all);

    let second = join("second");
    let is_shared = |now: &Timeline| now.is_shared(&all, &["first", "second"]);
    writer.write_until(&topics, &history, "two shares", is_shared);
    writer.write(&topics);
    history.until_read(writer.count).await;
    let moved = history.now().owned("second");
    let even = if protocol == Protocol::Range { [2, 4] } else { [3, 3] };
    assert!(even.contains(&moved.len()), "{moved:?}");
    let revoked = history.now().revoked("first");
    assert_eq!(&revoked, if protocol.is_cooperative() { &moved } else { &all });

    let closing = first.close();
    writer.write_until(&topics, &history, "one owner", |now| now.owned("second") == all);
    closing.await;
    history.until_read(writer.count).await;
    assert_eq!(history.now().revoked("second").is_empty(), protocol.is_cooperative());
    second.close().await;

    // The group is empty now, so only its commits can tell the next member where to start.
    writer.write(&topics);
    let third = join("third");
    history.until_read(writer.count).await;
    third.close().await;

    let committed = committed(&group).await;
    let entries = &history.now().entries;
    rules::each_record_once(entries, writer.count).unwrap();
    assert_eq!(committed, rules::ends(entries));
}
