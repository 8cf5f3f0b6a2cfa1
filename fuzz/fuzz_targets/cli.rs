//! Runs [`klamm_fuzz::cli`] under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| klamm_fuzz::cli::run(data));
