//! Keys and values, made ahead so that making them is not measured.

use std::fmt::Write;
use std::slice::ChunksExact;

use fastrand::Rng;

pub(super) const MAX_SIZE: u64 = 100_000_000;
pub(super) const MAX_KEYS: u64 = 10_000_000;

/// Far above a batch, in which a value that came round again would compress to nothing.
const POOL_BYTES: usize = 8 << 20;
const FIRST_KEY: u64 = 10_000_000;
const KEY_BYTES: usize = 8;

const ACTIONS: [&str; 8] =
    ["view", "click", "search", "add_to_cart", "checkout", "refund", "sign_in", "rate"];
const COUNTRIES: [&str; 8] = ["US", "DE", "IN", "BR", "JP", "GB", "FR", "NG"];
const DEVICES: [&str; 4] = ["android", "ios", "desktop", "tablet"];

/// The same on every run.
#[derive(Debug)]
pub(super) struct Records {
    /// Values of `size` bytes, each followed by a line feed.
    lines: String,
    size: usize,
    keys: String,
}

/// Goes round the keys and the values without end.
#[derive(Debug)]
pub(super) struct Cursor<'a> {
    records: &'a Records,
    keys: ChunksExact<'a, u8>,
    lines: ChunksExact<'a, u8>,
}

impl Records {
    /// Makes no more than `count` records need.
    pub(super) fn new(size: usize, keys: u64, count: u64) -> Self {
        let values = count.clamp(1, POOL_BYTES.div_ceil(size + 1) as u64) as usize;
        let mut lines = String::with_capacity(values * (size + 1));
        let (mut random, mut time) = (Rng::with_seed(1), 1_700_000_000_000);
        for _ in 0..values {
            let end = lines.len() + size;
            while lines.len() < end {
                time += random.u64(..20);
                write_event(&mut lines, &mut random, time);
            }
            lines.truncate(end);
            lines.push('\n');
        }
        let keys = (0..keys.min(count)).map(|index| (FIRST_KEY + index).to_string()).collect();
        Self { lines, size, keys }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Of a key and a value.
    pub(super) fn bytes_each(&self) -> u64 {
        (self.size + self.keys.len().min(KEY_BYTES)) as u64
    }

    pub(super) fn cursor(&self) -> Cursor<'_> {
        Cursor {
            records: self,
            keys: self.keys.as_bytes().chunks_exact(KEY_BYTES),
            lines: self.lines.as_bytes().chunks_exact(self.size + 1),
        }
    }

    pub(super) fn into_lines(self) -> String {
        self.lines
    }
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn next(&mut self) -> (Option<&'a [u8]>, &'a [u8]) {
        let key = self.keys.next().or_else(|| {
            self.keys = self.records.keys.as_bytes().chunks_exact(KEY_BYTES);
            self.keys.next()
        });
        let line = self.lines.next().or_else(|| {
            self.lines = self.records.cursor().lines;
            self.lines.next()
        });
        (key, &line.expect("there is at least one value")[..self.records.size])
    }
}

/// Names and a few common words repeat, as in real events, while ids and amounts do not.
fn write_event(out: &mut String, random: &mut Rng, time: u64) {
    let mut pick = |words: &[&'static str]| words[random.u32(..words.len() as u32) as usize];
    let (action, country, device) = (pick(&ACTIONS), pick(&COUNTRIES), pick(&DEVICES));
    let (user, item, cents) =
        (random.u32(..1_000_000), random.u32(..50_000), random.u32(99..20_000));
    let session = random.u32(..);
    _ = write!(
        out,
        r#"{{"time":{time},"user":{user},"action":"{action}","item":"sku-{item}","cents":{cents},"country":"{country}","device":"{device}","session":"{session:08x}"}}"#
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_values_come_round_on_their_own() {
        let records = Records::new(40, 2, 3);
        let mut cursor = records.cursor();
        let (keys, values): (Vec<_>, Vec<_>) = (0..4).map(|_| cursor.next()).unzip();
        assert_eq!(
            keys,
            ["10000000", "10000001"]
                .repeat(2)
                .iter()
                .map(|it| Some(it.as_bytes()))
                .collect::<Vec<_>>()
        );
        assert!(values[0] != values[1] && values[1] != values[2] && values[0] == values[3]);
        assert_eq!(Records::new(0, 0, 1).cursor().next(), (None, &[][..]));
    }
}
