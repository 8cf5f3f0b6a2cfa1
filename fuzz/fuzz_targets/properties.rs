//! Runs [`klamm_fuzz::properties`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::properties::run(data));
