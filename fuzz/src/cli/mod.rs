//! The command line, and what `klamm doctor` reads.

mod arguments;
mod doctor;

const CHECKS: [fn(&[u8]); 14] = [
    arguments::kcat,
    arguments::kcat_value,
    arguments::value,
    arguments::time,
    arguments::location,
    doctor::config,
    doctor::spelling,
    doctor::jvm,
    doctor::gc_log,
    doctor::mounts,
    doctor::cgroups,
    doctor::numbers,
    doctor::host,
    arguments::pairs,
];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    crate::input::dispatch(&CHECKS, data);
}
