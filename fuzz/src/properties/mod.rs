//! Properties files, and the values in them.

mod secrets;
mod spelling;

use std::fmt::Write;
use std::fs;
use std::sync::LazyLock;

use klamm::{ConsumerBuilder, Error, ErrorKind, ProducerBuilder, Properties};

pub(crate) use self::spelling::escape;
use crate::input::texts;

const CHECKS: [fn(&[u8]); 7] =
    [file, values, secrets::check, spelling::value, spelling::jaas, spelling::age, store];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    crate::input::dispatch(&CHECKS, data);
}

/// Any bytes, in Java's syntax and in kcat's.
fn file(data: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, data).unwrap();
    let (mut java, mut kcat) = (Properties::new(), Properties::new());
    for (loaded, properties) in [(java.load(&file), java), (kcat.load_kcat(&file), kcat)] {
        match loaded {
            Ok(()) => drop(apply(&properties)),
            Err(_) => assert_eq!(format!("{properties:?}"), "{}"),
        }
    }
}

/// A trust store that is not PEM is refused with the command that converts it.
fn store(data: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, data).unwrap();
    let properties = Properties::from_iter([
        ("bootstrap.servers", "broker"),
        ("security.protocol", "SSL"),
        ("ssl.truststore.location", file.path().to_str().unwrap()),
    ]);
    match ConsumerBuilder::from_properties(&properties) {
        Ok(_) => assert!(String::from_utf8_lossy(data).contains("-----BEGIN")),
        Err(error) => assert!(error.to_string().contains("openssl pkcs12"), "{error}"),
    }
}

/// Any values for three of the names that klamm knows.
fn values(data: &[u8]) {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let table = Properties::reference().markdown();
        let cells = table.lines().filter_map(|row| row.split('|').nth(1));
        cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
    });
    let Some((picks, data)) = data.split_first_chunk::<6>() else { return };
    let name = |pick: &[u8; 2]| &NAMES[usize::from(u16::from_le_bytes(*pick)) % NAMES.len()];
    let mut properties = Properties::from_iter([("bootstrap.servers", "broker")]);
    properties.extend(picks.as_chunks().0.iter().map(name).zip(texts::<3>(data)));
    apply(&properties);
}

/// Makes both builders, and returns all that can be seen of them.
fn apply(properties: &Properties) -> String {
    let mut shown = format!("{properties:?}");
    // A builder would open the file.
    if shown.contains(".location\":") {
        return shown;
    }
    macro_rules! apply {
        ($builder:ident) => {
            let built = $builder::from_properties(properties);
            write!(shown, "{built:?}").unwrap();
            let effective =
                |it: &Properties| $builder::from_properties(it).map(|it| it.effective());
            shown += &settle(built.map(|it| it.effective()), effective);
        };
    }
    apply!(ConsumerBuilder);
    apply!(ProducerBuilder);
    shown
}

/// The settings in force make the same builder again, unless they needed a secret.
fn settle(
    effective: Result<Properties, Error>,
    again: fn(&Properties) -> Result<Properties, Error>,
) -> String {
    let effective = match effective {
        Ok(effective) => effective,
        Err(error) if error.kind() == ErrorKind::Settings => return error.to_string(),
        Err(error) => panic!("{error:?}"),
    };
    let shown = format!("{effective:?}");
    if effective.get("security.protocol") == Some("PLAINTEXT") {
        assert_eq!(format!("{:?}", again(&effective).unwrap()), shown);
    }
    shown
}
