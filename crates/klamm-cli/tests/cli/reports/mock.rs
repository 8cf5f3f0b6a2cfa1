//! `klamm mock`.

use std::net::TcpListener;

use serde_json::Value;

use crate::klamm;

fn metadata(brokers: &str) -> Value {
    klamm(&format!("metadata --json -b {brokers}")).json()
}

#[test]
fn it_serves_what_was_asked_for_until_ctrl_c() {
    let mock = klamm("mock -q --brokers 3 -t orders:4 -t audit").spawn();
    let brokers = mock.line();
    let seen = metadata(&brokers);
    let len = |list: &Value| list.as_array().unwrap().len();
    assert_eq!((brokers.split(',').count(), len(&seen["brokers"])), (3, 3));
    assert_eq!([0, 1].map(|topic| len(&seen["topics"][topic]["partitions"])), [1, 4]);
    assert!(seen["topics"][0]["id"].is_string());
    mock.interrupt();
    assert_eq!(mock.finish().text(), "");
}

#[test]
fn an_old_release_has_no_topic_ids() {
    let mock = klamm("mock --release 0.10.2 -t t").spawn();
    let topic = &metadata(&mock.line())["topics"][0];
    assert_eq!((topic["name"].as_str(), &topic["id"]), (Some("t"), &Value::Null));
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let words = [&format!("port {port}"), "without --port"];
    assert_eq!(klamm(&format!("mock --port {port}")).run().fails(1, &words), "");
}

#[test]
fn wrong_flags_are_explained() {
    for (flags, words) in [
        ("--brokers 0", "1..=100"),
        ("--brokers 2 --port 65535", "do not fit"),
        ("--release 2.8", "0.10.2, 3.9, 4.3"),
        ("-t a -t a:2", "the topic a twice"),
        ("-t a/b", "letters, digits"),
        ("-t a:0", "from 1 to 100000"),
    ] {
        klamm(&format!("mock {flags}")).run().fails(2, &[words]);
    }
}
