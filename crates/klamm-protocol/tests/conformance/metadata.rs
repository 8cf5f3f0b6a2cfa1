conformance!(request: metadata::MetadataRequest, new 0..=13, {
    topics = [{ topic_id [10..] = "0123456789abcdef", name = "orders" }],
    allow_auto_topic_creation [4..] = false,
    include_cluster_authorized_operations [8..=10] = true,
    include_topic_authorized_operations [8..] = true,
});

// Neighbouring flags have to differ somewhere, or they could change places unseen.
conformance!(request_for_all_topics: metadata::MetadataRequest, new 1..=13, {
    topics = null,
    include_topic_authorized_operations [8..] = true,
});

conformance!(request_by_id: metadata::MetadataRequest, new 10..=13, {
    topics = [{ topic_id = "0123456789abcdef", name = null }],
});

conformance!(response: metadata::MetadataResponse, new 0..=13, {
    throttle_time_ms [3..] = 1,
    brokers = [{ node_id = 2, host = "köln", port = 3, rack [1..] = "east" }],
    cluster_id [2..] = "main",
    controller_id [1..] = 4,
    topics = [{
        error_code = 5,
        name = "orders",
        topic_id [10..] = "0123456789abcdef",
        is_internal [1..] = true,
        partitions = [{
            error_code = 6,
            partition_index = 7,
            leader_id = 8,
            leader_epoch [7..] = 9,
            replica_nodes = [10, 11, 12],
            isr_nodes = [13, 14],
            offline_replicas [5..] = [15],
        }],
        topic_authorized_operations [8..] = 16,
    }],
    cluster_authorized_operations [8..=10] = 17,
    error_code [13..] = 18,
});

conformance!(response_for_an_unknown_id: metadata::MetadataResponse, new 12..=13, {
    topics = [{ error_code = 100, name = null }],
});
