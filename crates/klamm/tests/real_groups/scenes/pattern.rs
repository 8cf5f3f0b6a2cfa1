//! A member subscribes by pattern. Under KIP-848 the broker does the matching.

use std::time::Duration;

use klamm::Subscription;

use crate::broker::{consumer, unique};
use crate::kit::history::History;
use crate::kit::member::Member;
use crate::kit::protocol::Protocol;
use crate::kit::rules;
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
