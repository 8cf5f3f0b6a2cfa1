//! Runs [`klamm_fuzz::compress`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::compress::run(data));
