conformance!(request: consumer_group_heartbeat::ConsumerGroupHeartbeatRequest, new 0..=1, {
    group_id = "billing",
    member_id = "member",
    member_epoch = 1,
    instance_id = "instance",
    rack_id = "east",
    rebalance_timeout_ms = 2,
    subscribed_topic_names = ["orders", "refunds"],
    subscribed_topic_regex [1..] = "audit-.*",
    server_assignor = "uniform",
    topic_partitions = [{ topic_id = "0123456789abcdef", partitions = [3, 4] }],
});

conformance!(response: consumer_group_heartbeat::ConsumerGroupHeartbeatResponse, new 0..=1, {
    throttle_time_ms = 1,
    error_code = 2,
    error_message = "fenced",
    member_id = "member",
    member_epoch = 3,
    heartbeat_interval_ms = 4,
    assignment = (some {
        topic_partitions = [{ topic_id = "0123456789abcdef", partitions = [5, 6] }],
    }),
});

conformance!(no_change: consumer_group_heartbeat::ConsumerGroupHeartbeatResponse, new 0..=1, {
    member_epoch = 3,
    assignment = null,
});
