//! Whatever stands round a secret, nothing shows it: no error, no warning and no `Debug`.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use klamm::Properties;

use super::apply;
use crate::input::{secret, texts};

const NAMES: [&str; 7] = [
    "sasl.password",
    "sasl.jaas.config",
    "ssl.key.password",
    "ssl.keystore.key",
    "consumer.ssl.keystore.password",
    "sasl.oauthbearer.client.secret",
    "basic.auth.user.info",
];

pub(super) fn check(data: &[u8]) {
    let Some((pick, data)) = data.split_first() else { return };
    let (name, secret) = (NAMES[usize::from(*pick) % NAMES.len()], secret(data));
    let [before, start, after] = texts(data);
    // The secret would no longer be part of the value.
    let start = start.replace(['\n', '\r', '\u{feff}'], "");
    let text = format!("{before}\n{name}={start}{secret}{after}");

    let log = Arc::new(Log::default());
    let subscriber = tracing_subscriber::fmt().without_time().with_writer(log.clone()).finish();
    let shown = tracing::subscriber::with_default(subscriber, || {
        text.parse::<Properties>().map_or_else(|error| error.to_string(), |it| apply(&it))
    });
    let shown = shown + &String::from_utf8_lossy(&log.0.lock().unwrap());
    assert!(!shown.contains(&secret), "{text:?} gives {shown}");
}

#[derive(Default)]
struct Log(Mutex<Vec<u8>>);

impl Write for &Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
