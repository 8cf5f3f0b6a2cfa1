//! Runs [`klamm_fuzz::records`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::records::run(data));
