//! kcat's forms, and the values that have a syntax of their own. No command is run.

use std::cell::RefCell;
use std::ffi::OsString;
use std::iter::once;
use std::path::Path;

use clap::{ArgMatches, Command};
use klamm::{Header, ProducerRecord};
use klamm_cli::internals;

use crate::input::{BETWEEN, secret, texts};

fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<ArgMatches, clap::Error> {
    thread_local!(static COMMAND: RefCell<Command> = RefCell::new(internals::command()));
    let words = once("klamm".into()).chain(words.into_iter().map(Into::into));
    COMMAND.with_borrow_mut(|command| command.try_get_matches_from_mut(words))
}

/// Any words are translated or refused, and no refusal shows a password among them.
pub(super) fn kcat(data: &[u8]) {
    // `--plot` would look for the folder of its file.
    if data.windows(4).any(|it| it == b"plot") {
        return;
    }
    let secret = secret(data);
    let given =
        data.split(|&byte| byte == BETWEEN).map(|it| String::from_utf8_lossy(it).into_owned());
    let words = ["-X".to_owned(), format!("sasl.password={secret}")].into_iter().chain(given);
    let words = Vec::from_iter(words.map(OsString::from));
    assert_ne!(internals::is_kcat(&words).ok(), Some(false));
    // Without the flag in front, they can be a native command too.
    _ = internals::is_kcat(&words[2..]);
    let refusal = match internals::native_words(&words) {
        Ok(native) => parse(native).err().map(|error| error.to_string()),
        Err(error) => Some(error.to_string()),
    };
    assert!(!refusal.as_ref().is_some_and(|it| it.contains(&secret)), "{refusal:?}");
}

/// A flag's value reaches the native command as it is, whatever it looks like.
pub(super) fn kcat_value(data: &[u8]) {
    const FLAGS: [(&str, &str, &str); 6] = [
        ("-C", "f", "format"),
        ("-C", "D", "delimiter"),
        ("-C", "X", "properties"),
        ("-P", "K", "key_delimiter"),
        ("-P", "k", "key"),
        ("-P", "H", "headers"),
    ];
    let Some((pick, data)) = data.split_first() else { return };
    let ((mode, flag, id), [value]) = (FLAGS[usize::from(*pick) % FLAGS.len()], texts(data));
    let words = match pick & 0x80 == 0 || value.is_empty() {
        true => vec![format!("-{flag}"), value.clone(), mode.to_owned()],
        false => vec![format!("{mode}{flag}{value}")],
    };
    let words: Vec<_> = words.into_iter().chain(["-tt".to_owned()]).map(OsString::from).collect();
    let matches = parse(internals::native_words(&words).unwrap()).unwrap();
    assert!(matches.subcommand().unwrap().1.get_raw(id).unwrap().eq([&*value]));
}

/// Offsets, queries, new topics, durations and sizes.
pub(super) fn value(data: &[u8]) {
    const FLAGS: [&[&str]; 5] = [
        &["consume", "-tt", "-o"],
        &["offsets", "-t"],
        &["mock", "-t"],
        &["perf", "produce", "-tt", "--duration"],
        &["doctor", "--page-cache"],
    ];
    let Some((pick, data)) = data.split_first() else { return };
    let (flag, start) = FLAGS[usize::from(*pick) % FLAGS.len()].split_last().unwrap();
    let [value] = texts(data);
    if let Err(error) = parse(start.iter().copied().chain([&*format!("{flag}={value}")])) {
        assert_eq!(error.kind(), clap::error::ErrorKind::ValueValidation, "{error}");
    }
}

/// To a broker, a negative time would mean an end of the log.
pub(super) fn time(data: &[u8]) {
    let [text] = texts(data);
    let millis = internals::time(&text);
    assert!(millis.is_none_or(|it| it >= 0));
    assert!(text.parse::<i64>().ok().is_none_or(|number| millis == Some(number.max(0))));
}

/// What has no scheme is a path, and a refused URL is not shown.
pub(super) fn location(data: &[u8]) {
    let ([before, after], secret) = (texts(data), secret(data));
    let text = format!("{before}{secret}{after}");
    match internals::path(&text) {
        Ok(path) => assert!(text.contains("://") || path.as_deref() == Some(Path::new(&text))),
        Err(error) => assert!(!error.to_string().contains(&secret)),
    }
}

/// `-X`, `--sweep` and `-H` are cut at their first `=`, and no refusal shows a value.
pub(super) fn pairs(data: &[u8]) {
    let ([before, after], secret) = (texts(data), secret(data));
    let text = format!("{before}{secret}{after}");
    let pair = text.split_once('=');
    match internals::property(&text) {
        Ok(properties) => {
            assert_eq!(properties.expose(pair.unwrap().0.trim()), Some(pair.unwrap().1))
        }
        Err(error) => assert!(pair.is_none() && !error.to_string().contains(&secret)),
    }
    match internals::sweep(&text) {
        Ok((name, values)) => {
            let (expected, list) = pair.unwrap();
            assert_eq!((name, values.len()), (expected.trim(), list.split(',').count()));
        }
        Err(error) => assert!(!error.to_string().contains(&secret)),
    }
    let (name, value) = pair.map_or((&*text, None), |(name, value)| (name, Some(value.as_bytes())));
    let (headers, mut found) = ([Header::new(name.as_bytes(), value)], Vec::new());
    let words = ["-tt".into(), format!("--header={text}").into()];
    let take = |it: Result<ProducerRecord<'_>, _>| found.push(format!("{:?}", it.unwrap()));
    assert_eq!(internals::produce::read(&words, 9, &b"v"[..], take).is_err(), name.is_empty());
    let expected = format!("{:?}", ProducerRecord::to("t").value("v").headers(&headers));
    assert_eq!(found, Vec::from_iter((!name.is_empty()).then_some(expected)));
}
