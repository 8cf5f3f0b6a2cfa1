//! The format strings of `-f`, `-D` and `-K`.

use arbitrary::Unstructured;
use klamm_cli::internals::Printer;
use klamm_records::{Offset, Timestamp};

use super::{assert_harmless, print, words};
use crate::input::{fields, texts};
use crate::sample::Sample;

fn record() -> Sample {
    let (key, value) = (Some(b"k".to_vec()), Some(b"v".to_vec()));
    Sample { offset: Offset(1), timestamp: Timestamp::Create(2), key, value, headers: vec![] }
}

/// What a format prints is bounded by its length, and a fault has a place in it.
pub(super) fn any(data: &[u8]) {
    let Some((flag, data)) = data.split_first() else { return };
    let (flag, [format]) = (["-f", "-D", "-K"][usize::from(*flag) % 3], texts(data));
    match Printer::new(&words([&format!("{flag}={format}")])) {
        Ok(mut printer) => {
            assert!(print(&mut printer, "t", &[record()], false).len() <= format.len() * 2 + 3);
        }
        Err(error) => {
            let error = error.to_string();
            let (at, _) = error.split_once("at byte ").unwrap().1.split_once(':').unwrap();
            assert!((1..=format.len()).contains(&at.parse().unwrap()), "{error}");
        }
    }
}

/// Any row of tokens prints any records as kcat's manual says.
pub(super) fn tokens(data: &[u8]) {
    let [picks, rest] = fields(data);
    let tokens = picks.iter().take(16).map(|pick| b"sSRkKtpoTh%"[usize::from(*pick) % 11]);
    let format: String = tokens.clone().flat_map(|token| ['%', token.into()]).collect();
    let printer = &mut Printer::new(&words(["-f", &(format + r"\n")])).unwrap();
    let samples = Sample::some(&mut Unstructured::new(rest), Offset(1));
    let line = |it| tokens.clone().flat_map(move |token| expand(token, it)).chain([b'\n']);
    assert!(print(printer, "t", &samples, false).into_iter().eq(samples.iter().flat_map(line)));
    assert_harmless(&print(printer, "t", &samples, true), samples.len());
}

fn expand(token: u8, record: &Sample) -> Vec<u8> {
    let len = |field: &Option<Vec<u8>>| field.as_ref().map_or(-1, |it| it.len() as i32);
    let c_string = |bytes: &[u8]| bytes.split(|&byte| byte == 0).next().unwrap().to_vec();
    let header = |(name, value): &(Vec<u8>, Option<Vec<u8>>)| {
        [c_string(name), value.as_deref().map_or(b"NULL".to_vec(), c_string)].join(&b'=')
    };
    match token {
        b's' => record.value.clone().unwrap_or_default(),
        b'S' => len(&record.value).to_string().into(),
        b'R' => len(&record.value).to_be_bytes().into(),
        b'k' => record.key.clone().unwrap_or_default(),
        b'K' => len(&record.key).to_string().into(),
        b'p' => "0".into(),
        b'o' => record.offset.to_string().into(),
        b'T' => record.millis().to_string().into(),
        b'h' => record.headers.iter().map(header).collect::<Vec<_>>().join(&b','),
        topic_or_percent => vec![topic_or_percent],
    }
}

/// Any bytes can be written as escapes, in each base.
pub(super) fn escapes(data: &[u8]) {
    let escape = |(index, byte): (usize, &u8)| match index % 3 {
        0 => format!(r"\x{byte:02x}"),
        1 => format!(r"\0{byte:o}"),
        _ => format!(r"\{byte}"),
    };
    let format: String = data.iter().enumerate().map(escape).collect();
    let printer = &mut Printer::new(&words(["-f", &format])).unwrap();
    assert_eq!(print(printer, "t", &[record()], false), data);
}
