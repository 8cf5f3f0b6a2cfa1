conformance!(request: init_producer_id::InitProducerIdRequest, new 0..=5, {
    transactional_id = (always "billing"),
    transaction_timeout_ms = 1,
    producer_id [3..] = 2,
    producer_epoch [3..] = 3,
});

conformance!(response: init_producer_id::InitProducerIdResponse, new 0..=5, {
    throttle_time_ms = 1,
    error_code = 2,
    producer_id = 3,
    producer_epoch = 4,
});
