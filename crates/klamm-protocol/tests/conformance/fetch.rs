conformance!(request: fetch::FetchRequest, old 0..=4, new 4..=18, {
    cluster_id [12..] = "main",
    replica_id [0..=14] = 2,
    replica_state [15..] = { replica_id = 3, replica_epoch = 4 },
    max_wait_ms = 5,
    min_bytes = 6,
    max_bytes [3..] = 7,
    isolation_level [4..] = 1,
    session_id [7..] = 8,
    session_epoch [7..] = 9,
    topics = [{
        topic [0..=12] = "orders",
        topic_id [13..] = "0123456789abcdef",
        partitions = [{
            partition = 10,
            current_leader_epoch [9..] = 11,
            fetch_offset = 12,
            last_fetched_epoch [12..] = 13,
            log_start_offset [5..] = 14,
            partition_max_bytes = 15,
            @new replica_directory_id [17..] = "a directory's id",
            @new high_watermark [18..] = 16,
        }],
    }],
    forgotten_topics_data [7..] = [{
        topic [7..=12] = "refunds",
        topic_id [13..] = "fedcba9876543210",
        partitions = [17, 18],
    }],
    rack_id [11..] = "east",
});

conformance!(response: fetch::FetchResponse, old 0..=4, new 4..=18, {
    throttle_time_ms [1..] = 1,
    error_code [7..] = 2,
    session_id [7..] = 3,
    responses = [{
        topic [0..=12] = "orders",
        topic_id [13..] = "0123456789abcdef",
        partitions = [{
            partition_index = 4,
            error_code = 5,
            high_watermark = 6,
            last_stable_offset [4..] = 7,
            log_start_offset [5..] = 8,
            diverging_epoch [12..] = { epoch = 9, end_offset = 10 },
            current_leader [12..] = { leader_id = 11, leader_epoch = 12 },
            snapshot_id [12..] = { end_offset = 13, epoch = 14 },
            aborted_transactions [4..] = [{ producer_id = 15, first_offset = 16 }],
            preferred_read_replica [11..] = 17,
            records = (always "any bytes at all"),
        }],
    }],
    node_endpoints [16..] = [{ node_id = 18, host = "köln", port = 19, rack = "east" }],
});

conformance!(response_with_nulls: fetch::FetchResponse, new 4..=18, {
    responses = [{ partitions = [{ aborted_transactions = null, records = null }] }],
});
