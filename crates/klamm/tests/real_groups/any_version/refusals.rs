//! Joins that a classic coordinator refuses.

use std::time::Duration;

use klamm::{ErrorCode, ErrorKind};

use crate::broker::{consumer, unique};
use crate::kit::history::History;
use crate::kit::member::Member;
use crate::kit::protocol::Protocol;
use crate::kit::rules;
use crate::scenes::refusal::refusal;
use crate::topics::Writer;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_member_with_no_assignor_in_common_is_refused_and_disturbs_nobody() {
    let group = unique("stranger", Protocol::Range);
    let topics = [group.clone()];
    let (history, mut writer) = (History::new(&group), Writer::default());
    let builder = |protocol| consumer(&group, protocol).subscribe(&topics);
    writer.write(&topics);
    let member = Member::start(&history, "member", builder(Protocol::Range));
    history.until_read(writer.count).await;

    let error = refusal(builder(Protocol::RoundRobin), "partition.assignment.strategy").await;
    assert_eq!(error.kind(), ErrorKind::JoinRefused(ErrorCode::INCONSISTENT_GROUP_PROTOCOL));

    writer.write(&topics);
    history.until_read(writer.count).await;
    member.close().await;
    assert_eq!(history.now().revoked("member"), [].into());
    rules::each_record_once(&history.now().entries, writer.count).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_session_timeout_out_of_range_is_refused() {
    let group = unique("session", Protocol::Range);
    for timeout in [1, 7200].map(Duration::from_secs) {
        let builder = consumer(&group, Protocol::Range).subscribe([&group]);
        let error = refusal(builder.session_timeout(timeout), "session.timeout.ms").await;
        assert_eq!(error.kind(), ErrorKind::JoinRefused(ErrorCode::INVALID_SESSION_TIMEOUT));
    }
}
