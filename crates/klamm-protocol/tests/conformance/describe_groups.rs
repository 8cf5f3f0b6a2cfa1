conformance!(request: describe_groups::DescribeGroupsRequest, new 0..=6, {
    groups = ["billing", "audit"],
    include_authorized_operations [3..] = true,
});

conformance!(response: describe_groups::DescribeGroupsResponse, new 0..=6, {
    throttle_time_ms [1..] = 1,
    groups = [{
        error_code = 2,
        error_message [6..] = "not found",
        group_id = "billing",
        group_state = "Stable",
        protocol_type = "consumer",
        protocol_data = "range",
        members = [{
            member_id = "member",
            group_instance_id [4..] = "instance",
            client_id = "client",
            client_host = "köln",
            member_metadata = "subscription",
            member_assignment = "partitions",
        }],
        authorized_operations [3..] = 3,
    }],
});
