//! Runs [`klamm_fuzz::segment`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::segment::run(data));
