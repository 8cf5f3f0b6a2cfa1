//! No input panics.

use std::panic;

use klamm::Properties;

use crate::files::SAMPLE;
use crate::support::{PLAIN_MODULE, file, from, producer_from};

const CASES: u64 = 1000;
const NAMES: &str = "bootstrap.servers auto.offset.reset memory.max.bytes sasl.jaas.config \
    sasl.oauthbearer.config ssl.enabled.protocols ssl.ca.pem send.buffer.bytes consumer. topic. \
    linger.ms queue.buffering.max.kbytes profile producer.";
const PIECES: &str = "\\|\\\\|\\u|\\ud83d|\\377|\n|\r| |=|:|;|,|.|#|\"|'|/|/*|*/|://|@|é|😀|\u{feff}|\
    \0|-|0|7|18446744073709551615|GiB|by_duration:P|T|D|H|M|S|password";

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, list: &'a str, separator: char) -> &'a str {
        let items: Vec<_> = list.split(separator).collect();
        items[self.below(items.len())]
    }

    fn junk(&mut self) -> String {
        (0..self.below(8)).map(|_| self.pick(PIECES, '|')).collect()
    }
}

fn for_each_seed(case: fn(&mut Random)) {
    for seed in 0..CASES {
        assert!(panic::catch_unwind(|| case(&mut Random(seed))).is_ok(), "seed {seed}");
    }
}

fn use_up(properties: &Properties) {
    drop((format!("{properties:?}"), from(properties), producer_from(properties)));
}

#[test]
fn in_a_damaged_file() {
    for_each_seed(|random| {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for _ in 0..=random.below(3) {
            let start = random.below(bytes.len());
            let end = bytes.len().min(start + random.below(4));
            bytes.splice(start..end, random.junk().into_bytes());
        }
        let mut properties = Properties::new();
        if properties.load(file("random", bytes)).is_ok() {
            use_up(&properties);
        }
    });
}

#[test]
fn in_a_value() {
    for_each_seed(|random| {
        let starts = format!("|by_duration:PT|{PLAIN_MODULE} required a=\"");
        let value = random.pick(&starts, '|').to_owned() + &random.junk();
        let name = random.pick(NAMES, ' ');
        use_up(&Properties::from_iter([("bootstrap.servers", "SASL_SSL://a"), (name, &value)]));
    });
}
