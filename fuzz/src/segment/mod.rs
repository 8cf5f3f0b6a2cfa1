//! Archives: logs with their indexes, snapshots, checkpoints and manifests, and all their names.

mod disk;
mod files;
mod names;
mod reading;
mod store;

const CHECKS: [fn(&[u8]); 5] =
    [store::check, disk::check, names::on_disk, names::addresses, names::refusal];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    crate::input::dispatch(&CHECKS, data);
}
