//! Runs [`klamm_fuzz::differential`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::differential::run(data));
