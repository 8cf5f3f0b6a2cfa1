//! Kafka requests and responses in both directions, from 0.10.2 on.
