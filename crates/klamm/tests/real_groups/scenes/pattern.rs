//! A member subscribes by pattern. Under KIP-848 the broker does the matching.

use std::time::Duration;

use klamm::{Stop, Subscription};

use crate::broker::{consumer, unique};
use crate::kit::history::History;
use crate::kit::member::Member;
use crate::kit::protocol::Protocol;
use crate::kit::{rules, soon};
use crate::topics::{Writer, partitions};

pub(crate) async fn finds_old_and_new_topics(protocol: Protocol) {
    let group = unique("pattern", protocol);
    let topics = ["1", "2"].map(|it| format!("{group}-{it}"));
    let (history, mut writer) = (History::new(&group), Writer::default());
    // Only a part of these names matches.
    Writer::default().write(&[format!("{group}-1x"), format!("x{group}-1")]);
    writer.write(&topics[..1]);

    let builder = consumer(&group, protocol)
        .subscribe([Subscription::pattern(format!(r"{group}-\d+"))])
        .metadata_max_age(Duration::from_millis(500));
    let member = Member::start(&history, "only", builder);
    history.until_read(writer.count).await;
    assert_eq!(history.now().owned("only"), partitions(&topics[..1]));

    writer.write(&topics[1..]);
    history.until("the new topic", |now| now.owned("only") == partitions(&topics)).await;
    history.until_read(writer.count).await;
    member.close().await;
    rules::each_record_once(&history.now().entries, writer.count).unwrap();
}

/// The broker assigns the name at once, and the pattern's topic a heartbeat later.
pub(crate) async fn is_part_of_a_bounded_read(protocol: Protocol) {
    let group = unique("bounded", protocol);
    let (topics, mut writer) =
        (["named", "1"].map(|it| format!("{group}-{it}")), Writer::default());
    writer.write(&topics);
    let wanted = [topics[0].as_str().into(), Subscription::pattern(format!(r"{group}-\d+"))];
    let builder = consumer(&group, protocol).subscribe(wanted).stop_subscribed_at(Stop::End);
    let (mut consumer, mut count) = (builder.connect().await.unwrap(), 0);
    while let Some(chunk) = soon(consumer.next()).await.unwrap() {
        count += chunk.len() as u64;
        consumer.mark_done(chunk.position());
    }
    assert_eq!(count, writer.count);

    // What is given comes only after what is taken has been handed over.
    let more = [format!("{group}-more")];
    writer.write(&more);
    let pattern = Subscription::pattern(format!("{group}-mo.*"));
    consumer.subscribe([topics[0].as_str().into(), pattern]).unwrap();
    while let Some(chunk) = soon(consumer.next()).await.unwrap() {
        count += chunk.len() as u64;
    }
    assert_eq!(count, writer.count);
}
