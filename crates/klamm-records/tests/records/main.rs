//! The crate's tests, in one binary.

mod bad_input;
mod headers;
mod pitfalls;
mod round_trip;
mod support;
mod table;
mod vectors;
