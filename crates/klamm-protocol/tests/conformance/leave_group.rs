conformance!(request: leave_group::LeaveGroupRequest, new 0..=5, {
    group_id = "billing",
    member_id [0..=2] = "member",
    members [3..] = [{
        member_id = "other",
        group_instance_id = "instance",
        reason [5..] = "closing",
    }],
});

conformance!(response: leave_group::LeaveGroupResponse, new 0..=5, {
    throttle_time_ms [1..] = 1,
    error_code = 2,
    members [3..] = [{ member_id = "member", group_instance_id = "instance", error_code = 3 }],
});
