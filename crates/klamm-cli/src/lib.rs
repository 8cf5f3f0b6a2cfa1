//! The klamm command: read Kafka topics from a terminal or a script.
