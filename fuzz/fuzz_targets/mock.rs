//! Runs [`klamm_fuzz::mock`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::mock::run(data));
