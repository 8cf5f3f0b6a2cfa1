//! Runs [`klamm_fuzz::fetch`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::fetch::run(data));
