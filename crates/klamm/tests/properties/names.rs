//! Which names are known, and which of two wins.

use std::collections::HashMap;
use std::time::Duration;

use klamm::{Properties, ResetPolicy};

use crate::support::{assert_refused, assert_same, build, from, typed, warnings};

/// Those of the consumer, producer and admin client in Java 4.3, and of librdkafka 2.0 and 2.14.
pub(crate) fn upstream_names() -> impl Iterator<Item = &'static str> {
    let java = include_str!("fixtures/java-names.txt");
    java.lines().chain(include_str!("fixtures/librdkafka-names.txt").lines())
}

#[test]
fn every_upstream_name_is_applied_ignored_or_refused() {
    let is_unknown = |name: &&str| {
        build(&format!("{name}=1")).is_err_and(|error| error.to_string().contains("unknown prop"))
    };
    assert_eq!(upstream_names().filter(is_unknown).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_does_not_apply_gets_one_note() {
    let text = "acks=all\nallow.auto.create.topics=true\nacks=1\nmessage.max.bytes=1000\n\
                producer.security.protocol=SSL\ntopic.request.timeout.ms=1";
    assert_same(build(text), typed());
    let note = "ignoring properties: allow.auto.create.topics (a consumer never creates a topic, \
                and a producer leaves that to the broker); acks, message.max.bytes, \
                producer.security.protocol (for producers); topic.request.timeout.ms (for parts of \
                producers that klamm does not have)";
    assert_eq!(warnings(), [note]);
    assert_same(build("check.crcs=true"), typed());
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn an_unknown_name_is_an_error_with_the_nearest() {
    let cases = [
        ("boostrap.servers", "bootstrap.servers"),
        ("Security.Protocol", "security.protocol"),
        ("AUTO_OFFSET_RESET", "auto.offset.reset"),
        ("consumer.fetch.mni.bytes", "fetch.min.bytes"),
        ("spring.kafka.bootstrap-servers", "bootstrap.servers"),
        ("fetch.max.wait", "fetch.max.wait.ms"),
        ("group.idd", "group.id"),
    ];
    for (name, nearest) in cases {
        let expected = format!("line 2: unknown property {name}; did you mean {nearest}?");
        assert_refused(build(&format!("{name}=1")), &expected);
    }
    assert_refused(build("billing.mode=1"), "unknown property billing.mode; remove it");
    assert_refused(build("billing.mode=1"), "`klamm consume -X list`");
    assert_refused(from(&Properties::from_iter([("verbose", "1")])), "unknown property verbose;");
}

#[test]
fn the_later_value_wins_across_aliases_and_over_a_bad_one() {
    let expected = || typed().fetch_max_wait(Duration::from_millis(2));
    assert_same(build("fetch.max.wait.ms=1\nfetch.wait.max.ms=2"), expected());
    assert_same(build("fetch.wait.max.ms=soon\nfetch.max.wait.ms=2"), expected());
}

#[test]
fn librdkafkas_own_name_beats_the_one_that_it_uses_for_something_else() {
    let time = Duration::from_millis(7);
    assert_same(build("socket.timeout.ms=7\nrequest.timeout.ms=9"), typed().request_timeout(time));
    assert!(warnings()[0].contains("request.timeout.ms"));
    let text = "topic.metadata.refresh.interval.ms=7\nmetadata.max.age.ms=21";
    assert_same(build(text), typed().metadata_max_age(time));
}

#[test]
fn a_consumer_prefix_wins_in_its_own_file_but_not_over_what_comes_later() {
    let text = "metadata.broker.list=broker.example\nconsumer.override.client.rack=a\n\
                consumer.client.rack=b\nclient.rack=c\ntopic.auto.offset.reset=smallest";
    let mut properties: Properties = text.parse().unwrap();
    let expected = typed().reset_policy(ResetPolicy::Earliest);
    assert_same(from(&properties), expected.clone().rack("a"));
    properties.set("client.rack", "d");
    assert_same(from(&properties), expected.rack("d"));
}

#[test]
fn any_map_of_strings_will_do() {
    let map = HashMap::from([("bootstrap.servers".to_owned(), " broker.example ".to_owned())]);
    let mut properties = Properties::from_iter(&map);
    properties.extend([("client.id", r"a\b")]);
    assert_same(from(&properties), typed().client_id(r"a\b"));
    assert_refused(from(&Properties::new()), "set bootstrap.servers");
}
