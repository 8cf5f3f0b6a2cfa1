conformance!(request: offset_for_leader_epoch::OffsetForLeaderEpochRequest, old 0..=2, new 2..=4, {
    replica_id [3..] = 1,
    topics = [{
        topic = "orders",
        partitions = [{ partition = 2, current_leader_epoch [2..] = 3, leader_epoch = 4 }],
    }],
});

conformance!(response: offset_for_leader_epoch::OffsetForLeaderEpochResponse, old 0..=2, new 2..=4, {
    throttle_time_ms [2..] = 1,
    topics = [{
        topic = "orders",
        partitions = [{ error_code = 2, partition = 3, leader_epoch [1..] = 4, end_offset = 5 }],
    }],
});
