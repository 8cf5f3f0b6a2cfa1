//! Runs [`klamm_fuzz::group`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::group::run(data));
