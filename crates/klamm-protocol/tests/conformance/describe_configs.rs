conformance!(request: describe_configs::DescribeConfigsRequest, old 0..=1, new 1..=4, {
    resources = [{
        resource_type = 2,
        resource_name = "orders",
        configuration_keys = ["segment.bytes", "retention.ms"],
    }],
    include_synonyms [1..] = true,
    include_documentation [3..] = true,
});

conformance!(request_for_all: describe_configs::DescribeConfigsRequest, old 0..=1, new 1..=4, {
    resources = [{ configuration_keys = null }],
});

conformance!(response: describe_configs::DescribeConfigsResponse, old 0..=1, new 1..=4, {
    throttle_time_ms = 1,
    results = [{
        error_code = 2,
        error_message = "refused",
        resource_type = 3,
        resource_name = "orders",
        configs = [{
            name = "segment.bytes",
            value = "1024",
            read_only = false,
            @old is_default [0..=0] = true,
            config_source [1..] = 4,
            is_sensitive = true,
            synonyms [1..] = [{ name = "log.segment.bytes", value = "2048", source = 5 }],
            config_type [3..] = 6,
            documentation [3..] = "The size of a segment.",
        }],
    }],
});

conformance!(response_flags: describe_configs::DescribeConfigsResponse, old 0..=1, new 1..=4, {
    results = [{ error_message = null, configs = [{ value = null, read_only = true }] }],
});
