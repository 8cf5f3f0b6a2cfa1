//! Files as people save them.

use klamm::{Consumer, ConsumerBuilder, Error, Properties, ResetPolicy, Sasl, Tls};

use crate::support::{assert_refused, assert_same, build, file, from};

pub(crate) const SAMPLE: &str = include_str!("fixtures/client.properties");

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<ConsumerBuilder, Error> {
    let mut properties = Properties::new();
    properties.load(file(name, bytes))?;
    from(&properties)
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_settings() {
    let expected = Consumer::builder("kafka-1.example:9093,kafka-2.example:9093")
        .tls(Tls::new())
        .sasl(Sasl::scram_sha_512("zoë", "hunter2"))
        .client_id("billing")
        .group("billing")
        .reset_policy(ResetPolicy::Earliest);
    for ending in ["\n", "\r\n", "\r"] {
        let text = SAMPLE.lines().collect::<Vec<_>>().join(ending);
        let marked = format!("\u{feff}{text}");
        let encodings: [Vec<u8>; 5] = [
            text.clone().into(),
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        ];
        for bytes in encodings {
            assert_same(load("encoded", bytes), expected.clone());
        }
    }
}

#[test]
fn files_may_be_joined_with_their_byte_order_marks() {
    let second = "\u{feff}security.protocol=SSL\n\u{feff}# a comment\n".as_bytes();
    for first in
        [&b"bootstrap.servers=a\n"[..], b"bootstrap.servers=a", b"bootstrap.servers=a\n#\xe9\n"]
    {
        assert_same(
            load("joined", [first, second].concat()),
            Consumer::builder("a").tls(Tls::new()),
        );
    }
}

#[test]
fn an_error_names_the_file_and_the_line_on_which_the_entry_starts() {
    let text = "# a\r\nclient.id=a\\\r\n  b\r\n\r\ncheck.crcs=\\\r\n  yes\r\n";
    let expected = "lines.conf, line 5: check.crcs: expected true or false, not `yes`";
    assert_refused(load("lines.conf", text), expected);
}

#[test]
fn what_is_no_properties_file_is_refused() {
    assert_refused(Properties::new().load("no/such.conf"), "no/such.conf");
    assert_refused(load("binary", b"\xfe\xed\xfe\xed\0\0\0\x02"), "not text");
    assert_refused(load("cut", b"\xff\xfea\0b"), "not text");
    assert_refused(load("large", "#".repeat((1 << 20) + 1)), "larger than 1 MiB");
}

#[test]
fn a_windows_path_is_told_what_became_of_its_backslashes() {
    for path in [r"C:\certs\truststore.pem", r"C:\users\me\ca.pem"] {
        let text = format!("security.protocol=SSL\nssl.truststore.location={path}");
        assert_refused(build(&text), "use `/` in a Windows path");
    }
}

#[test]
fn the_habits_of_other_formats_get_a_hint() {
    assert_refused(build("security.protocol=\"SSL\""), "quotes are part of a value");
    assert_refused(build("bootstrap.servers='a:1'"), "quotes are part of a value");
    assert_refused(build("fetch.min.bytes=1 # the default"), "a line of its own");
    assert_refused(build("bootstrap.servers=${BROKERS}"), "not expanded");
    assert_refused(build("client.id=a \\ \n  username=\"b\""), "that line's last character");
}
