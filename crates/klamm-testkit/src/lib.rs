//! An in-process Kafka broker on real sockets, with scripted faults.
