//! Runs [`klamm_fuzz::formats`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::formats::run(data));
