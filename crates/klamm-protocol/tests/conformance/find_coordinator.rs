conformance!(request: find_coordinator::FindCoordinatorRequest, new 0..=6, {
    key [0..=3] = "billing",
    key_type [1..] = 1,
    coordinator_keys [4..] = ["billing", "audit"],
});

conformance!(response: find_coordinator::FindCoordinatorResponse, new 0..=6, {
    throttle_time_ms [1..] = 1,
    error_code [0..=3] = 2,
    error_message [1..=3] = "loading",
    node_id [0..=3] = 3,
    host [0..=3] = "köln",
    port [0..=3] = 4,
    coordinators [4..] = [{
        key = "billing",
        node_id = 5,
        host = "bonn",
        port = 6,
        error_code = 7,
        error_message = "moved",
    }],
});
