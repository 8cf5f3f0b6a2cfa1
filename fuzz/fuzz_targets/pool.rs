//! Runs [`klamm_fuzz::pool`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::pool::run(data));
