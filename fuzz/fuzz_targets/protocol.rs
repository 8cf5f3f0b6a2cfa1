//! Runs [`klamm_fuzz::protocol`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::protocol::run(data));
