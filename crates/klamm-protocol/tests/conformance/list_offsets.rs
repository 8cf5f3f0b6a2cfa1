//! The judge ends at v10, and stands in for v11, which adds a special timestamp but no field.

conformance!(request: list_offsets::ListOffsetsRequest, old 0..=1, new 1..=11, {
    replica_id = 2,
    isolation_level [2..] = 1,
    topics = [{
        name = "orders",
        partitions = [{
            partition_index = 3,
            current_leader_epoch [4..] = 4,
            timestamp = 5,
            @old max_num_offsets [0] = 6,
        }],
    }],
    @new timeout_ms [10..] = 7,
});

conformance!(response: list_offsets::ListOffsetsResponse, old 0..=1, new 1..=11, {
    throttle_time_ms [2..] = 1,
    topics = [{
        name = "orders",
        partitions = [{
            partition_index = 2,
            error_code = 3,
            @old old_style_offsets [0] = [4, 5],
            timestamp [1..] = 6,
            offset [1..] = 7,
            leader_epoch [4..] = 8,
        }],
    }],
});
