//! Runs [`klamm_fuzz::produce`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::produce::run(data));
