//! A builder's `Debug` shows every setting that is not a secret, so the tests compare that.

use std::cell::RefCell;
use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;
use std::sync::Once;

use klamm::{Consumer, ConsumerBuilder, Error, ErrorKind, Producer, ProducerBuilder, Properties};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

pub(crate) const PLAIN_MODULE: &str = "org.apache.kafka.common.security.plain.PlainLoginModule";
pub(crate) const PEM: &str = "-----BEGIN CERTIFICATE----- AAAA -----END CERTIFICATE-----";

/// What `build("")` gives.
pub(crate) fn typed() -> ConsumerBuilder {
    Consumer::builder("broker.example:9092")
}

/// Line 1 names a broker, which `text` can replace.
pub(crate) fn build(text: &str) -> Result<ConsumerBuilder, Error> {
    from(&format!("bootstrap.servers=broker.example:9092\n{text}").parse()?)
}

pub(crate) fn from(properties: &Properties) -> Result<ConsumerBuilder, Error> {
    collect_warnings();
    ConsumerBuilder::from_properties(properties)
}

pub(crate) fn typed_producer() -> ProducerBuilder {
    Producer::builder("broker.example:9092")
}

pub(crate) fn build_producer(text: &str) -> Result<ProducerBuilder, Error> {
    producer_from(&format!("bootstrap.servers=broker.example:9092\n{text}").parse()?)
}

pub(crate) fn producer_from(properties: &Properties) -> Result<ProducerBuilder, Error> {
    collect_warnings();
    ProducerBuilder::from_properties(properties)
}

fn collect_warnings() {
    // Before any warning: tracing may miss a subscriber that comes while others run without one.
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| tracing::subscriber::set_global_default(Warnings).unwrap());
    WARNINGS.take();
}

/// What this thread's last builder warned of.
pub(crate) fn warnings() -> Vec<String> {
    WARNINGS.take()
}

#[track_caller]
pub(crate) fn assert_same<B: Debug>(actual: Result<B, Error>, expected: B) {
    assert_eq!(format!("{:?}", actual.unwrap()), format!("{expected:?}"));
}

#[track_caller]
pub(crate) fn assert_refused(result: Result<impl Debug, Error>, part: &str) {
    let error = result.expect_err(part);
    assert_eq!(error.kind(), ErrorKind::Settings);
    assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
}

/// Writes a file. Each test uses names of its own.
pub(crate) fn file(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("properties");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

/// A path as it is written in a properties file.
pub(crate) fn escaped(path: &std::path::Path) -> String {
    path.display().to_string().replace('\\', "\\\\")
}

thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct Warnings;

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| text += &format!("{value:?}"));
        WARNINGS.with_borrow_mut(|warnings| warnings.push(text));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
