//! Amounts of bytes, as the JVM and people write them.

use std::fmt;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Size(pub(crate) u64);

impl Size {
    pub(super) const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    pub(super) const fn gib(count: u64) -> Self {
        Self(count << 30)
    }

    /// Reads `6442450944`, `6g`, `6 GB` or `6GiB`. Every unit is a power of 1024.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let count: u64 = text[..text.len() - unit.len()].parse().ok()?;
        let shift = match unit.trim_start() {
            "" | "b" => 0,
            "k" | "kb" | "kib" => 10,
            "m" | "mb" | "mib" => 20,
            "g" | "gb" | "gib" => 30,
            "t" | "tb" | "tib" => 40,
            _ => return None,
        };
        count.checked_mul(1 << shift).map(Self)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
        match units.into_iter().find(|(shift, _)| self.0 >> shift > 0) {
            None => write!(f, "{} bytes", self.0),
            Some((shift, unit)) if self.0.is_multiple_of(1 << shift) => {
                write!(f, "{} {unit}", self.0 >> shift)
            }
            Some((shift, unit)) => {
                write!(f, "{:.1} {unit}", self.0 as f64 / (1u64 << shift) as f64)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Size;

    #[test]
    fn sizes_are_read_and_shown() {
        let shown = |text| Size::parse(text).map(|size| size.to_string());
        let cases = [("6G", "6 GiB"), ("1536m", "1.5 GiB"), ("2048 kB", "2 MiB"), ("7", "7 bytes")];
        for (text, expected) in cases {
            assert_eq!(shown(text).as_deref(), Some(expected));
        }
        for text in ["", "g", "-1", "1.5g", "max", "99999999999t", "1é"] {
            assert_eq!(shown(text), None, "{text}");
        }
    }
}
