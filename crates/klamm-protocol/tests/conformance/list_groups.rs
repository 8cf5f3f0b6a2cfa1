conformance!(request: list_groups::ListGroupsRequest, new 0..=5, {
    states_filter [4..] = ["Stable", "Empty"],
    types_filter [5..] = ["classic"],
});

conformance!(response: list_groups::ListGroupsResponse, new 0..=5, {
    throttle_time_ms [1..] = 1,
    error_code = 2,
    groups = [{
        group_id = "billing",
        protocol_type = "consumer",
        group_state [4..] = "Stable",
        group_type [5..] = "classic",
    }],
});
