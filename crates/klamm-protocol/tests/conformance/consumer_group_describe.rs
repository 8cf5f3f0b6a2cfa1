conformance!(request: consumer_group_describe::ConsumerGroupDescribeRequest, new 0..=1, {
    group_ids = ["billing", "audit"],
    include_authorized_operations = true,
});

conformance!(response: consumer_group_describe::ConsumerGroupDescribeResponse, new 0..=1, {
    throttle_time_ms = 1,
    groups = [{
        error_code = 2,
        error_message = "not found",
        group_id = "billing",
        group_state = "Reconciling",
        group_epoch = 3,
        assignment_epoch = 4,
        assignor_name = "uniform",
        members = [{
            member_id = "member",
            instance_id = "instance",
            rack_id = "east",
            member_epoch = 5,
            client_id = "client",
            client_host = "köln",
            subscribed_topic_names = ["orders", "refunds"],
            subscribed_topic_regex = "audit-.*",
            assignment = {
                topic_partitions = [{
                    topic_id = "0123456789abcdef",
                    topic_name = "orders",
                    partitions = [6, 7],
                }],
            },
            target_assignment = {
                topic_partitions = [{
                    topic_id = "fedcba9876543210",
                    topic_name = "refunds",
                    partitions = [8],
                }],
            },
            member_type [1..] = 9,
        }],
        authorized_operations = 10,
    }],
});
