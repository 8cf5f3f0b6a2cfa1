//! An async Kafka fetch client for assigned partitions.
