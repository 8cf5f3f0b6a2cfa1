//! The syntax of `java.util.Properties`. No error quotes the text, which may be a secret.

use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Place};
use super::table;
use crate::Error;

pub(super) const BACKSLASH_HINT: &str = "a backslash starts an escape in a properties file, so \
     write each one twice, or use `/` in a Windows path";
const SPACE: [char; 3] = [' ', '\t', '\x0c'];

/// The most doubtful backslash that a value had. A doubled one leaves no doubt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Backslash {
    None,
    /// A continuation, or an escape that Java writes for printable text.
    Escape,
    /// One that its author is unlikely to have meant as an escape.
    Lone,
}

/// The text of one entry, joined with its continuations.
#[derive(Default)]
struct Line {
    /// The number of the line on which it starts.
    start: usize,
    text: String,
    is_continued: bool,
    /// The number of a continuation that reads as a security setting of its own.
    swallowed: Option<usize>,
}

pub(super) fn parse(text: &str, file: Option<Arc<Path>>) -> Result<Vec<Entry>, Error> {
    let entry = |line: Line| {
        let place = Place { file: file.clone(), line: line.start };
        let (name, value) = split(&line.text);
        // A login module's options can have the names of properties.
        if let Some(next) = line.swallowed.filter(|_| !name.ends_with("sasl.jaas.config")) {
            return Err(place.error(format_args!(
                "a backslash at the end of a line makes the security setting on line {next} part \
                 of this value; remove the backslash, or write it twice"
            )));
        }
        let (Some(name), Some(unescaped)) = (unescape(name), unescape(value)) else {
            return Err(place.error(format_args!("`\\u` gives no character; {BACKSLASH_HINT}")));
        };
        // Kafka trims every value, passwords too, as `String.trim` does.
        let entry = Entry::new(&name, unescaped.trim_matches(|c| c <= ' '));
        Ok(Entry { place: Some(place), backslash: backslash(value, line.is_continued), ..entry })
    };
    logical_lines(text).into_iter().map(entry).collect()
}

fn logical_lines(text: &str) -> Vec<Line> {
    let text = text.replace("\r\n", "\n");
    // The empty line at the end completes an entry whose last line is continued.
    let numbered = (1..).zip(text.split(['\n', '\r']).chain([""]));
    // A byte order mark is where a file began, even if the one before it had no last line break.
    let parts =
        numbered.flat_map(|(number, line)| line.split('\u{feff}').map(move |it| (number, it)));
    let (mut lines, mut line) = (Vec::new(), Line::default());
    for (number, part) in parts {
        let part = part.trim_start_matches(SPACE);
        if line.text.is_empty() {
            if part.is_empty() || part.starts_with(['#', '!']) {
                continue;
            }
            line.start = number;
        } else if table::is_sensitive(split(part.trim_start_matches(['#', '!', ' '])).0) {
            line.swallowed.get_or_insert(number);
        }
        line.text.push_str(part);
        if part.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            line.text.pop();
            line.is_continued = true;
        } else {
            lines.push(std::mem::take(&mut line));
        }
    }
    lines
}

/// The name and the value, both still escaped.
fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = line.find(|c| {
        let ends_name = !escaped && (c == '=' || c == ':' || SPACE.contains(&c));
        escaped = !escaped && c == '\\';
        ends_name
    });
    let (name, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(SPACE);
    (name, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(SPACE))
}

/// It works in UTF-16, since a character outside the basic plane is two escapes.
fn unescape(text: &str) -> Option<String> {
    let mut units = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let c = match c {
            '\\' => match chars.next()? {
                'u' => {
                    let add_digit = |unit, _| Some(unit * 16 + chars.next()?.to_digit(16)? as u16);
                    units.push((0..4).try_fold(0, add_digit)?);
                    continue;
                }
                't' => '\t',
                'n' => '\n',
                'r' => '\r',
                'f' => '\x0c',
                other => other,
            },
            other => other,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).ok()
}

fn backslash(value: &str, is_continued: bool) -> Backslash {
    let is_deliberate = |rest: &str| rest.starts_with([':', '=', '#', '!', ' ', 'u']);
    let singles = value.replace("\\\\", "");
    if !singles.split('\\').skip(1).all(is_deliberate) {
        Backslash::Lone
    } else if is_continued || singles.contains('\\') {
        Backslash::Escape
    } else {
        Backslash::None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<(String, String)> {
        parse(text, None).unwrap().into_iter().map(|entry| (entry.name, entry.value)).collect()
    }

    #[test]
    fn entries_are_those_that_java_reads() {
        let cases: [(&str, &[(&str, &str)]); 14] = [
            ("a=1\r\nb:2\rc 3\n\td \x0c= 4 \t", &[("a", "1"), ("b", "2"), ("c", "3"), ("d", "4")]),
            ("# a=1\n  ! b=2\n\nc=3 # d", &[("c", "3 # d")]),
            ("# not continued \\\na=1", &[("a", "1")]),
            ("a==1\nb :=2\nc\nd=", &[("a", "=1"), ("b", "=2"), ("c", ""), ("d", "")]),
            (r"a\=b\:c\ d\\=1", &[(r"a=b:c d\", "1")]),
            (r"a=x\t\n\r\f\q\\\#y", &[("a", "x\t\n\r\x0cq\\#y")]),
            (r"a=\u00e9\uD83D\ude00é", &[("a", "é😀é")]),
            ("a=1, \\\r\n   2,\\\r\t3", &[("a", "1, 2,3")]),
            ("a=1\\\n  #2", &[("a", "1#2")]),
            ("a=1\\\n\nb=2", &[("a", "1"), ("b", "2")]),
            ("a=1\\\\\nb=2\\", &[("a", "1\\"), ("b", "2")]),
            ("a=1\\ \nb=2", &[("a", "1"), ("b", "2")]),
            ("a\\\n b=\\u00\\\n 41", &[("ab", "A")]),
            ("\u{feff}a=1", &[("a", "1")]),
        ];
        for (text, expected) in cases {
            let expected: Vec<_> = expected.iter().map(|&(n, v)| (n.into(), v.into())).collect();
            assert_eq!(pairs(text), expected, "{text:?}");
        }
    }

    #[test]
    fn an_escape_that_is_no_character_is_refused() {
        for text in [r"a=\u12", r"a=\u+123", r"a=\ud83d", r"a=\ude00\ud83d", r"\uzzzz=1"] {
            assert!(parse(text, None).is_err(), "{text}");
        }
    }
}
