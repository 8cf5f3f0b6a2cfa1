//! gzip, snappy, lz4 and zstd in Kafka's framings, into the caller's buffer.
