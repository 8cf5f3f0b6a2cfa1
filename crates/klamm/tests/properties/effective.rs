//! Reading settings back.

use std::time::Duration;

use klamm::{Acks, Consumer, Properties, Sasl, Tls};

use crate::support::{PLAIN_MODULE, assert_same, build, build_producer, from, producer_from};
use crate::support::{typed, typed_producer, warnings};

#[test]
fn the_settings_in_force_make_the_same_builder_again() {
    let text = "profile=throughput\nclient.id=a\nsocket.timeout.ms=7\nreceive.buffer.bytes=8\n\
        group.id=b\nauto.offset.reset=by_duration:PT1M0.25S\nisolation.level=read_committed\n\
        partition.assignment.strategy=roundrobin,range\narchive.layout=aiven\ncheck.crcs=f\n\
        acks=1\nenable.idempotence=false\nmax.in.flight=3\nqueue.buffering.max.kbytes=5000\n\
        linger.ms=0.25\npartitioner=consistent_random\nsecurity.protocol=SSL\n\
        ssl.endpoint.identification.algorithm=\nssl.enabled.protocols=TLSv1.3";
    let (consumer, producer) = (build(text).unwrap(), build_producer(text).unwrap());
    assert_same(from(&consumer.effective()), consumer);
    assert_eq!(warnings(), [""; 0]);
    assert_same(producer_from(&producer.effective()), producer);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn only_expose_gives_a_secret_or_a_foreign_value() {
    let text = "sasl.password=a\nschema.registry.url=b\nsasl.password=c\nconsumer.client.id=d";
    let properties: Properties = text.parse().unwrap();
    let names = ["sasl.password", "schema.registry.url", "client.id"];
    assert_eq!(names.map(|name| properties.get(name)), [None; 3]);
    assert_eq!(names.map(|name| properties.expose(name)), [Some("c"), Some("b"), None]);
}

#[test]
fn they_have_defaults_under_their_main_names_and_nothing_of_the_other_kind() {
    let (consumer, producer) = (typed().effective(), typed_producer().effective());
    let names = ["fetch.max.wait.ms", "batch.size", "enable.idempotence", "group.id"];
    assert_eq!(names.map(|name| consumer.get(name)), [Some("500"), None, None, None]);
    assert_eq!(names.map(|name| producer.get(name)), [None, Some("16384"), Some("true"), None]);
    let aliases = ["socket.timeout.ms", "queue.buffering.max.kbytes", "compression.codec"];
    assert_eq!(producer.iter().find(|(name, _)| aliases.contains(name)), None);

    let weak = typed_producer().acks(Acks::Leader).delivery_timeout(Duration::MAX).effective();
    assert_eq!(weak.get("enable.idempotence"), Some("false"));
    assert_eq!(weak.get("delivery.timeout.ms"), Some(&*u64::MAX.to_string()));
    let brokers = vec!["kafka.example:9092"; 30].join(",");
    assert_eq!(Consumer::builder(&brokers).effective().get("bootstrap.servers"), Some(&*brokers));
}

#[test]
fn a_typed_login_replaces_what_the_properties_said() {
    let text = format!(
        "security.protocol=SASL_SSL\nssl.protocol=TLSv1.2\n\
         sasl.jaas.config={PLAIN_MODULE} required username=a password=b;\nsasl.username=c"
    );
    let shown = |settings: Properties| {
        let names = ["security.protocol", "sasl.mechanism", "sasl.username", "ssl.protocol"];
        names.map(|name| settings.get(name).unwrap_or("-")).join(" ")
    };
    let builder = build(&text).unwrap();
    assert_eq!(shown(builder.effective()), "SASL_SSL PLAIN c TLSv1.2");
    let builder = builder.sasl(Sasl::scram_sha_256("d", "e")).tls(Tls::new());
    assert_eq!(shown(builder.effective()), "SASL_SSL SCRAM-SHA-256 - -");
}

#[test]
fn get_gives_the_last_value_under_any_alias() {
    let text = "linger.ms=1\nqueue.buffering.max.ms=2\nproducer.linger.ms=3\nsasl.password=a\nb=c";
    let properties: Properties = text.parse().unwrap();
    let names = ["linger.ms", "producer.linger.ms", "consumer.linger.ms", "sasl.password", "b"];
    assert_eq!(names.map(|name| properties.get(name)), [Some("2"), Some("3"), None, None, None]);
    assert_eq!(properties.iter().map(|(_, value)| value).collect::<String>(), "123");
}

#[test]
fn an_age_is_given_back_exactly() {
    for age in ["PT0S", "PT100S", "PT1.14S", "PT1000000000.000000001S", "PT18446744073709551615S"] {
        let policy = format!("by_duration:{age}");
        let effective = build(&format!("auto.offset.reset={policy}")).unwrap().effective();
        assert_eq!(effective.get("auto.offset.reset"), Some(&*policy));
    }
}

#[test]
fn whatever_a_setting_takes_can_be_read_back() {
    let table = Properties::reference().markdown();
    let names = table.split("### Ignored").next().unwrap().lines();
    let names = names.filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    for name in names.filter(|name| !name.ends_with(".location")) {
        for value in ["", "-1", "0", "1", "0.001", "1000", "2147483647", "18446744073709551615"] {
            let text = format!("{name}={value}");
            if let Ok(first) = build(&text).map(|it| it.effective()) {
                assert_same(from(&first).map(|it| it.effective()), first);
            }
            if let Ok(first) = build_producer(&text).map(|it| it.effective()) {
                assert_same(producer_from(&first).map(|it| it.effective()), first);
            }
        }
    }
}
