//! Cutting a fuzzer's bytes into the arguments of a check.

use std::array;

/// UTF-8 never has this byte, so any text fits in a field.
pub(crate) const BETWEEN: u8 = 0xff;

/// The last field is all the rest, and those that are missing are empty.
pub(crate) fn fields<const N: usize>(data: &[u8]) -> [&[u8]; N] {
    let mut fields = data.splitn(N, |&byte| byte == BETWEEN);
    array::from_fn(|_| fields.next().unwrap_or_default())
}

pub(crate) fn texts<const N: usize>(data: &[u8]) -> [String; N] {
    fields(data).map(|field| String::from_utf8_lossy(field).into_owned())
}

/// Splits at a marker that is long enough for any bytes to stand between two.
pub(crate) fn sections(mut data: &[u8]) -> Vec<&[u8]> {
    const MARKER: &[u8] = b"\n~~\n";
    let mut sections = Vec::new();
    while let Some(at) = data.windows(MARKER.len()).position(|it| it == MARKER) {
        sections.push(&data[..at]);
        data = &data[at + MARKER.len()..];
    }
    sections.push(data);
    sections
}

/// A password that is not in `data`. A fuzzer would learn a fixed one from the comparisons.
pub(crate) fn secret(data: &[u8]) -> String {
    format!("s{:08x}z", crc32c::crc32c(data))
}

/// Runs the check that the first byte picks on the rest.
pub(crate) fn dispatch(checks: &[fn(&[u8])], data: &[u8]) {
    let Some((pick, data)) = data.split_first() else { return };
    checks[usize::from(*pick) % checks.len()](data);
}
