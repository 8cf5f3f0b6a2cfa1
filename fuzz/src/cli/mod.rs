//! The command line, and what `klamm doctor` reads.

mod arguments;
mod doctor;

const CHECKS: [fn(&[u8]); 12] = [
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
];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    let Some((pick, data)) = data.split_first() else { return };
    CHECKS[usize::from(*pick) % CHECKS.len()](data);
}
