//! `--embed-json`: a value that is JSON, as part of a line of JSON.
//!
//! The check is written out because serde_json allocates for each nested value and each refusal.

use super::{Output, WriteError};

/// Readers have limits too: serde_json's is 128, and the envelope counts towards it.
const MAX_DEPTH: usize = 100;

/// Whether the bytes are one JSON value (RFC 8259), other than `null`, which stands for no value.
pub(super) fn fits(bytes: &[u8]) -> bool {
    value(bytes, 0).is_some_and(|rest| skip_space(rest).is_empty())
        && bytes.trim_ascii() != b"null"
        && str::from_utf8(bytes).is_ok()
}

/// Prints JSON that [`fits`] without the white space between its tokens, and so on one line.
pub(super) fn write(out: &mut Output, mut json: &[u8]) -> Result<(), WriteError> {
    let mut rest = json;
    while let Some(at) = rest.iter().position(|&byte| byte == b'"' || is_space(byte)) {
        if rest[at] == b'"' {
            rest = string(&rest[at..]).expect("it has been checked");
        } else {
            out.untrusted_json(&json[..json.len() - rest.len() + at])?;
            json = skip_space(&rest[at..]);
            rest = json;
        }
    }
    out.untrusted_json(json)
}

// Each of these returns what follows the thing that it is named for, if `json` starts with one.

fn value(json: &[u8], depth: usize) -> Option<&[u8]> {
    let json = skip_space(json);
    match json.split_first()? {
        (b'[', rest) if depth < MAX_DEPTH => list(rest, b']', |item| value(item, depth + 1)),
        (b'{', rest) if depth < MAX_DEPTH => list(rest, b'}', |member| {
            value(skip_space(string(skip_space(member))?).strip_prefix(b":")?, depth + 1)
        }),
        (b'"', _) => string(json),
        (b't', rest) => rest.strip_prefix(b"rue"),
        (b'f', rest) => rest.strip_prefix(b"alse"),
        (b'n', rest) => rest.strip_prefix(b"ull"),
        _ => number(json),
    }
}

fn list(mut json: &[u8], close: u8, item: impl Fn(&[u8]) -> Option<&[u8]>) -> Option<&[u8]> {
    if let Some(rest) = skip_space(json).strip_prefix(&[close]) {
        return Some(rest);
    }
    loop {
        match skip_space(item(json)?).split_first()? {
            (b',', rest) => json = rest,
            (&byte, rest) => return (byte == close).then_some(rest),
        }
    }
}

fn string(json: &[u8]) -> Option<&[u8]> {
    let mut rest = json.strip_prefix(b"\"")?;
    loop {
        rest = match rest {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            // Many readers refuse half a surrogate pair, and with it the whole line.
            [b'\\', ..] => match code_unit(rest)? {
                (0xd800..0xdc00, rest) => code_unit(rest).filter(|it| it.0 >> 10 == 0x37)?.1,
                (0xdc00..0xe000, _) => return None,
                (_, rest) => rest,
            },
            [0x20..=0xff, rest @ ..] => rest,
            _ => return None,
        };
    }
}

fn code_unit(json: &[u8]) -> Option<(u32, &[u8])> {
    let (digits, rest) = json.strip_prefix(br"\u")?.split_first_chunk::<4>()?;
    let unit =
        digits.iter().try_fold(0, |unit, &it| Some(unit << 4 | char::from(it).to_digit(16)?));
    Some((unit?, rest))
}

fn number(json: &[u8]) -> Option<&[u8]> {
    let json = json.strip_prefix(b"-").unwrap_or(json);
    let json = json.strip_prefix(b"0").or_else(|| digits(json))?;
    let json = json.strip_prefix(b".").map_or(Some(json), digits)?;
    match json {
        [b'e' | b'E', b'+' | b'-', rest @ ..] | [b'e' | b'E', rest @ ..] => digits(rest),
        _ => Some(json),
    }
}

fn digits(json: &[u8]) -> Option<&[u8]> {
    let count = json.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then(|| &json[count..])
}

fn skip_space(json: &[u8]) -> &[u8] {
    &json[json.iter().take_while(|&&byte| is_space(byte)).count()..]
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn it_agrees_with_serde_on_damaged_documents() {
        let seeds = [
            r#"{ "a": [0, -1.5e+2, 2E-1, true, false, null], "b": {}, "c": [ ] }"#,
            r#"["\"\\\/\b\f\n\r\t", "\u00e9\ud83d\ude00é"]"#,
            " 10.25\n",
            "null ",
        ];
        let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for seed in seeds.iter().cycle().take(20_000) {
            let mut json = seed.as_bytes().to_vec();
            for _ in 0..rng.usize(..3) {
                let at = rng.usize(..json.len());
                let byte = *rng.choice(b"{}[]\",:\\ \n\x0c\x1f01.-+edu\xff").unwrap();
                match rng.u8(..3) {
                    0 => json[at] = byte,
                    1 => json.insert(at, byte),
                    _ => _ = json.remove(at),
                }
            }
            let expected = match serde_json::from_slice::<Value>(&json) {
                Ok(value) => !value.is_null(),
                Err(error) if error.to_string().starts_with("number out of range") => continue,
                Err(_) => false,
            };
            assert_eq!(fits(&json), expected, "{}", json.escape_ascii());
            accepted += usize::from(expected);
        }
        assert!((5000..15_000).contains(&accepted), "{accepted}");
    }

    #[test]
    fn nesting_has_a_limit() {
        let nested = |depth| fits(("[".repeat(depth) + &"]".repeat(depth)).as_bytes());
        assert_eq!([MAX_DEPTH, MAX_DEPTH + 1, 1_000_000].map(nested), [true, false, false]);
    }
}
