//! The judge has v10 only of the response, so that version of the request is spelled out.

use klamm_protocol::offset_commit::*;
use klamm_protocol::{LeaderEpoch, Offset, PartitionId, Uuid};

use crate::harness::check_bytes;

conformance!(request: offset_commit::OffsetCommitRequest, old 0..=2, new 2..=9, {
    group_id = "billing",
    generation_id_or_member_epoch [1..] = 1,
    member_id [1..] = "member",
    group_instance_id [7..] = "instance",
    retention_time_ms [2..=4] = 2,
    topics = [{
        name = "orders",
        partitions = [{
            partition_index = 3,
            committed_offset = 4,
            committed_leader_epoch [6..] = 5,
            @old commit_timestamp [1] = 6,
            committed_metadata = "note",
        }],
    }],
});

#[test]
fn request_by_id() {
    let partition = OffsetCommitRequestPartition::default()
        .partition_index(PartitionId(3))
        .committed_offset(Offset(4))
        .committed_leader_epoch(LeaderEpoch(5))
        .committed_metadata(None);
    let topic = OffsetCommitRequestTopic::default()
        .topic_id(Uuid(*b"0123456789abcdef"))
        .partitions(vec![partition]);
    let request = OffsetCommitRequest::default()
        .group_id("g".into())
        .generation_id_or_member_epoch(1)
        .member_id("m".into())
        .topics(vec![topic]);
    let expected: [&[u8]; 4] = [
        &[2, b'g', 0, 0, 0, 1, 2, b'm', 0, 2],
        b"0123456789abcdef",
        &[2, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 5, 0],
        &[0, 0, 0],
    ];
    check_bytes(10, &request, &expected.concat());
}

conformance!(response: offset_commit::OffsetCommitResponse, old 0..=2, new 2..=10, {
    throttle_time_ms [3..] = 1,
    topics = [{
        name [0..=9] = "orders",
        @new topic_id [10..] = "0123456789abcdef",
        partitions = [{ partition_index = 2, error_code = 3 }],
    }],
});
