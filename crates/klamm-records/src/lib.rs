//! Kafka message sets and record batches as borrowed views, both ways.
