conformance!(request: produce::ProduceRequest, old 0..=3, new 3..=13, {
    transactional_id [3..] = "billing",
    acks = 1,
    timeout_ms = 2,
    topic_data = [{
        name [0..=12] = "orders",
        @new topic_id [13..] = "0123456789abcdef",
        partition_data = [{ index = 3, records = (always "any bytes at all") }],
    }],
});

conformance!(response: produce::ProduceResponse, old 0..=3, new 3..=13, {
    responses = [{
        name [0..=12] = "orders",
        @new topic_id [13..] = "0123456789abcdef",
        partition_responses = [{
            index = 1,
            error_code = 2,
            base_offset = 3,
            log_append_time_ms [2..] = 4,
            log_start_offset [5..] = 5,
            record_errors [8..] = [{ batch_index = 6, batch_index_error_message = "no key" }],
            error_message [8..] = "refused",
            current_leader [10..] = { leader_id = 7, leader_epoch = 8 },
        }],
    }],
    throttle_time_ms [1..] = 9,
    node_endpoints [10..] = [{ node_id = 10, host = "köln", port = 11, rack = "east" }],
});
