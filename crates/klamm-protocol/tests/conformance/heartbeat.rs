conformance!(request: heartbeat::HeartbeatRequest, new 0..=4, {
    group_id = "billing",
    generation_id = 1,
    member_id = "member",
    group_instance_id [3..] = "instance",
});

conformance!(response: heartbeat::HeartbeatResponse, new 0..=4, {
    throttle_time_ms [1..] = 1,
    error_code = 2,
});
