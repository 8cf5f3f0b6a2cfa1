//! What a connection parses before its first request: addresses, certificates and SASL.

mod address;
mod pem;
mod sasl;
mod scram;

const CHECKS: [fn(&[u8]); 9] = [
    scram::check,
    sasl::plain,
    sasl::bearer,
    sasl::unsecured,
    address::check,
    address::credentials,
    pem::any,
    pem::round_trip,
    pem::encrypted,
];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    crate::input::dispatch(&CHECKS, data);
}
