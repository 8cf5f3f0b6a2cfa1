//! Runs [`klamm_fuzz::security`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::security::run(data));
