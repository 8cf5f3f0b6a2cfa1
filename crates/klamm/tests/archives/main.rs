//! A `Consumer` that reads an archive: alone, and before or behind the testkit's brokers.

mod alone;
mod hand_over;
mod limits;
mod random;
mod samples;
mod steering;
mod support;
mod transactions;
