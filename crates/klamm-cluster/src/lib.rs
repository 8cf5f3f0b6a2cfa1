//! Connections to Kafka brokers, version negotiation and metadata.
