//! The judge has v10 only of the response, so that version of the request is spelled out.

use klamm_protocol::offset_fetch::*;
use klamm_protocol::{PartitionId, Uuid};

use crate::harness::check_bytes;

conformance!(request: offset_fetch::OffsetFetchRequest, old 0..=1, new 1..=9, {
    group_id [0..=7] = "billing",
    topics [0..=7] = [{ name = "orders", partition_indexes = [1, 2] }],
    groups [8..] = [{
        group_id = "audit",
        member_id [9..] = "member",
        member_epoch [9..] = 3,
        topics = [{ name = "refunds", partition_indexes = [4, 5] }],
    }],
    require_stable [7..] = true,
});

conformance!(request_for_all_topics: offset_fetch::OffsetFetchRequest, new 2..=9, {
    topics [0..=7] = null,
    groups [8..] = [{ topics = null }],
});

#[test]
fn request_by_id() {
    let topic = OffsetFetchRequestTopics::default()
        .topic_id(Uuid(*b"0123456789abcdef"))
        .partition_indexes(vec![PartitionId(3)]);
    let group = OffsetFetchRequestGroup::default()
        .group_id("g".into())
        .member_id(Some("m".into()))
        .member_epoch(1)
        .topics(Some(vec![topic]));
    let request = OffsetFetchRequest::default().groups(vec![group]).require_stable(true);
    let expected: [&[u8]; 3] =
        [&[2, 2, b'g', 2, b'm', 0, 0, 0, 1, 2], b"0123456789abcdef", &[2, 0, 0, 0, 3, 0, 0, 1, 0]];
    check_bytes(10, &request, &expected.concat());
}

conformance!(response: offset_fetch::OffsetFetchResponse, old 0..=1, new 1..=10, {
    throttle_time_ms [3..] = 1,
    topics [0..=7] = [{
        name = "orders",
        partitions = [{
            partition_index = 2,
            committed_offset = 3,
            committed_leader_epoch [5..] = 4,
            metadata = "note",
            error_code = 5,
        }],
    }],
    error_code [2..=7] = 6,
    groups [8..] = [{
        group_id = "audit",
        topics = [{
            name [8..=9] = "refunds",
            @new topic_id [10..] = "0123456789abcdef",
            partitions = [{
                partition_index = 7,
                committed_offset = 8,
                committed_leader_epoch = 9,
                metadata = "remark",
                error_code = 10,
            }],
        }],
        error_code = 11,
    }],
});
