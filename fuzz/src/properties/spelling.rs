//! A value comes back as it was, however Java's syntax lets it be spelt.

use std::fmt::Write;
use std::time::Duration;

use arbitrary::Unstructured;
use klamm::{ConsumerBuilder, Properties, Sasl};

use crate::input::{fields, texts};

pub(super) fn value(data: &[u8]) {
    let ([value, _], [_, styles]) = (texts(data), fields(data));
    let separator = ["=", ":", " ", " = ", "\t:\\\n "][styles.len() % 5];
    let name = escape("client.rack", styles);
    let text = format!("bootstrap.servers=a\n{name}{separator}{}", escape(&value, styles));
    let effective = match text.parse::<Properties>() {
        Ok(properties) => ConsumerBuilder::from_properties(&properties).unwrap().effective(),
        // A line that starts with such a name is refused as a continuation.
        Err(error) => return assert!(error.to_string().contains("security setting"), "{error}"),
    };
    let expected = value.trim_matches(|c| c <= ' ').trim();
    assert_eq!(effective.get("client.rack").unwrap_or(""), expected, "{text:?}");
}

/// Spells each character in the way that its turn of `styles` picks.
pub(crate) fn escape(text: &str, styles: &[u8]) -> String {
    let (mut escaped, mut styles) = (String::new(), styles.iter().cycle());
    for c in text.chars() {
        let style = styles.next().map_or(0, |style| style % 8);
        if style == 7 && !escaped.is_empty() {
            escaped += "\\\r\n  ";
        }
        match c {
            '\t' if style < 4 => escaped += r"\t",
            '\n' if style < 4 => escaped += r"\n",
            '\r' if style < 4 => escaped += r"\r",
            '\x0c' if style < 4 => escaped += r"\f",
            '\\' | ' ' | '=' | ':' | '#' | '!' if style != 6 => escaped.extend(['\\', c]),
            _ if style != 6 && !c.is_control() && !c.is_whitespace() && c != '\u{feff}' => {
                escaped.push(c);
            }
            _ => {
                let mut units = [0; 2];
                for unit in c.encode_utf16(&mut units) {
                    write!(escaped, "\\u{unit:04X}").unwrap();
                }
            }
        }
    }
    escaped
}

/// The user, which `Debug` shows, is read as the password is.
pub(super) fn jaas(data: &[u8]) {
    let ([user, _], [_, styles]) = (texts(data), fields(data));
    let quote = if styles.len() % 2 == 0 { '"' } else { '\'' };
    let spell = |(c, style): (char, &u8)| match c {
        ..='\u{ff}' if style % 2 == 1 => format!("\\{:03o}", u32::from(c)),
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        '\\' | '"' | '\'' => format!("\\{c}"),
        _ => c.to_string(),
    };
    let spelt: String = user.chars().zip(styles.iter().chain(&[0]).cycle()).map(spell).collect();
    let jaas = format!(
        "org.apache.kafka.common.security.plain.PlainLoginModule required /* ; */ password=a \
         username = {quote}{spelt}{quote}; // the end"
    );
    let pairs = [("bootstrap.servers", "SASL_PLAINTEXT://a"), ("sasl.jaas.config", &jaas)];
    match ConsumerBuilder::from_properties(&Properties::from_iter(pairs)) {
        Ok(it) => assert!(format!("{it:?}").contains(&format!("{:?}", Sasl::plain(user, "a")))),
        Err(error) => assert!(user.is_empty(), "{error}"),
    }
}

/// An ISO 8601 duration, and a size with its unit, also by way of `effective`.
pub(super) fn age(data: &[u8]) {
    let (days, hours, minutes, seconds, nanos, mebibytes): (u32, u16, u16, u32, u32, u16) =
        Unstructured::new(data).arbitrary().unwrap();
    let (nanos, mebibytes) = (nanos % 1_000_000_000, usize::from(mebibytes) + 64);
    let properties = Properties::from_iter([
        ("bootstrap.servers", "a".to_owned()),
        (
            "auto.offset.reset",
            format!("by_duration:P{days}DT{hours}H{minutes}M{seconds}.{nanos:09}S"),
        ),
        ("memory.max.bytes", format!("{mebibytes} MiB")),
    ]);
    let builder = ConsumerBuilder::from_properties(&properties).unwrap();
    let builder = ConsumerBuilder::from_properties(&builder.effective()).unwrap();
    let minutes = (u64::from(days) * 24 + u64::from(hours)) * 60 + u64::from(minutes);
    let age = Duration::new(minutes * 60 + u64::from(seconds), nanos);
    assert!(format!("{builder:?}").contains(&format!("ByDuration({age:?})")));
    assert_eq!(builder.effective().get("memory.max.bytes"), Some(&*(mebibytes << 20).to_string()));
}
