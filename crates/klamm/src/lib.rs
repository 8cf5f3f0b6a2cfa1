//! A Kafka consumer that allocates nothing per record or per fetch.
