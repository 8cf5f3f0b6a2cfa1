//! Runs [`klamm_fuzz::round_trip`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::round_trip::run(data));
