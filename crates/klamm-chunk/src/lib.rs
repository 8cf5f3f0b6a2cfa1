//! Checked, owned chunks of Kafka records over pooled buffers.
