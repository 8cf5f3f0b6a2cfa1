//! Parses `sasl.jaas.config`, which is `Module flag name=value ...;` in the tokens of Java's
//! `StreamTokenizer`. No error quotes it, since a slip can put the password anywhere.

use std::iter::Peekable;
use std::str::Chars;

use crate::Error;
use crate::properties::entry::Entry;
use crate::properties::table::KERBEROS;

const SHAPE: &str = "expected `LoginModule required name=\"value\" ...;`";

pub(super) struct Jaas<'a> {
    pub(super) entry: &'a Entry,
    pub(super) module: Module,
    options: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Module {
    Plain,
    Scram,
    OAuthBearer,
}

enum Token {
    /// A word, or what stood between quotes.
    Text(String),
    Equals,
    Semicolon,
}

impl<'a> Jaas<'a> {
    pub(super) fn parse(entry: &'a Entry) -> Result<Self, Error> {
        use Token::{Equals, Semicolon, Text};

        let malformed = |why| entry.error(format_args!("{why}; {SHAPE}"));
        let tokens = tokens(entry.text()).map_err(malformed)?;
        let [Text(class), Text(flag), rest @ ..] = tokens.as_slice() else {
            return Err(malformed("it must start with a login module and a flag, without quotes"));
        };
        let module = module(class).map_err(|why| entry.error(why))?;
        let flags = ["required", "requisite", "sufficient", "optional"];
        if !flags.iter().any(|known| known.eq_ignore_ascii_case(flag)) {
            return Err(malformed("the login module must be followed by `required`"));
        }
        let (mut rest, mut options) = (rest, Vec::new());
        while let [Text(name), Equals, Text(value), tail @ ..] = rest {
            options.push((name.clone(), value.clone()));
            rest = tail;
        }
        match rest {
            [Semicolon] => Ok(Self { entry, module, options }),
            [] => Err(malformed("it does not end with a semicolon")),
            [Semicolon, ..] => Err(malformed("something follows the semicolon")),
            _ => Err(malformed("an option is not of the form name=\"value\"")),
        }
    }

    pub(super) fn option(&self, name: &str) -> Option<&str> {
        self.options().rfind(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub(super) fn options(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.options.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

fn module(class: &str) -> Result<Module, &'static str> {
    // Spark and Flink move Kafka's classes into packages of their own.
    match class.split_once("org.apache.kafka.common.security.").map(|(_, rest)| rest) {
        Some("plain.PlainLoginModule") => Ok(Module::Plain),
        Some("scram.ScramLoginModule") => Ok(Module::Scram),
        Some("oauthbearer.OAuthBearerLoginModule") => Ok(Module::OAuthBearer),
        _ if class.ends_with("Krb5LoginModule") => Err(KERBEROS),
        _ => Err("klamm cannot run Java login modules, such as the one for AWS IAM; it stands in \
                  for plain.PlainLoginModule, scram.ScramLoginModule and \
                  oauthbearer.OAuthBearerLoginModule of org.apache.kafka.common.security"),
    }
}

fn tokens(mut text: &str) -> Result<Vec<Token>, &'static str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "._-$".contains(c) || c >= '\u{a0}';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let mut rest = &text[first.len_utf8()..];
        match first {
            '\0'..=' ' => {}
            '=' => tokens.push(Token::Equals),
            ';' => tokens.push(Token::Semicolon),
            '/' if rest.starts_with('*') => {
                rest = rest[1..].split_once("*/").map_or("", |(_, rest)| rest);
            }
            // One slash is enough to start a comment.
            '/' => rest = rest.split_once(['\n', '\r']).map_or("", |(_, rest)| rest),
            '"' | '\'' => {
                let (quoted, after) = quoted(rest, first).ok_or("a quote is not closed")?;
                tokens.push(Token::Text(unescape(quoted)));
                rest = after;
            }
            // Java would make them part of the password.
            '‘'..='‟' => return Err("it has typographic quotes in place of straight ones"),
            _ if is_word(first) => {
                rest = text.trim_start_matches(is_word);
                tokens.push(Token::Text(text[..text.len() - rest.len()].to_owned()));
            }
            _ => return Err("a value with punctuation needs quotes"),
        }
        text = rest;
    }
    Ok(tokens)
}

/// What stands before the closing `quote`, which must be on the same line, and what follows it.
fn quoted(text: &str, quote: char) -> Option<(&str, &str)> {
    let mut escaped = false;
    let end = text.find(|c| {
        let ends = !escaped && [quote, '\n', '\r'].contains(&c);
        escaped = !escaped && c == '\\';
        ends
    })?;
    Some((&text[..end], text[end..].strip_prefix(quote)?))
}

fn unescape(text: &str) -> String {
    let mut chars = text.chars().peekable();
    let next = || match chars.next()? {
        '\\' => Some(match chars.next()? {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            digit @ '0'..='7' => octal(digit, &mut chars),
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

/// Up to three digits, as long as they fit in a byte.
fn octal(first: char, rest: &mut Peekable<Chars<'_>>) -> char {
    let more = std::iter::from_fn(|| rest.next_if(|c| c.is_digit(8)));
    let digits = [first].into_iter().chain(more.take(if first <= '3' { 2 } else { 1 }));
    char::from(digits.fold(0, |code, digit| code * 8 + (digit as u8 - b'0')))
}
