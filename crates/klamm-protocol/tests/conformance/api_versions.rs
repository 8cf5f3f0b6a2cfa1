conformance!(request: api_versions::ApiVersionsRequest, new 0..=4, {
    client_software_name [3..] = "klamm",
    client_software_version [3..] = "1.2",
});

conformance!(response: api_versions::ApiVersionsResponse, new 0..=4, {
    error_code = 42,
    api_keys = [{ api_key = 1, min_version = 2, max_version = 3 }],
    throttle_time_ms [1..] = 4,
    // Long enough for the size of the tagged field to take two bytes.
    supported_features [3..] = [{
        name = "a feature whose name goes on for rather more than sixty-four bytes in all",
        min_version = 5,
        max_version = 6,
    }],
    finalized_features_epoch [3..] = 7,
    finalized_features [3..] = [{ name = "short", max_version_level = 8, min_version_level = 9 }],
    zk_migration_ready [3..] = true,
});
