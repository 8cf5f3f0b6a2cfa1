//! What a connection parses before its first request: addresses, certificates and SASL.

mod address;
mod pem;
mod sasl;
mod scram;

const CHECKS: [fn(&[u8]); 8] = [
    scram::check,
    sasl::plain,
    sasl::bearer,
    sasl::unsecured,
    address::check,
    address::credentials,
    pem::any,
    pem::round_trip,
];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    let Some((pick, data)) = data.split_first() else { return };
    CHECKS[usize::from(*pick) % CHECKS.len()](data);
}
