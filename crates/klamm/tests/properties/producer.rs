//! A producer's properties, and one file for both kinds of client.

use std::time::Duration;

use klamm::{Acks, Codec, Partitioner, Producer, Sasl, Tls};

use crate::files::SAMPLE;
use crate::names::upstream_names;
use crate::support::{
    assert_refused, assert_same, build, build_producer, typed, typed_producer, warnings,
};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[test]
fn every_setting_has_a_name_in_both_dialects() {
    let java = "acks=1\nenable.idempotence=false\ncompression.type=zstd\nbatch.size=2\n\
        linger.ms=3\nbuffer.memory=4MiB\nmax.block.ms=5\ndelivery.timeout.ms=6\nretries=7\n\
        max.request.size=8000\nmax.in.flight.requests.per.connection=9\n\
        partitioner.ignore.keys=true\nrequest.timeout.ms=10";
    let librdkafka = "topic.request.required.acks=1\nenable.idempotence=f\ncompression.codec=zstd\n\
        batch.size=2\nqueue.buffering.max.ms=3\nqueue.buffering.max.kbytes=4096\nmax.block.ms=5\n\
        topic.message.timeout.ms=6\nmessage.send.max.retries=7\nmessage.max.bytes=8000\n\
        max.in.flight=9\ntopic.partitioner=random\nsocket.timeout.ms=10";
    let expected = typed_producer()
        .acks(Acks::Leader)
        .idempotence(false)
        .compression(Codec::Zstd)
        .batch_bytes(2)
        .linger(ms(3))
        .memory(4 << 20)
        .max_block(ms(5))
        .delivery_timeout(ms(6))
        .retries(7)
        .max_request_bytes(8000)
        .max_in_flight(9)
        .partitioner(Partitioner::IgnoreKeys)
        .request_timeout(ms(10));
    for text in [java, librdkafka] {
        assert_same(build_producer(text), expected.clone());
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn values_mean_what_they_do_upstream() {
    let crc32 = typed_producer().partitioner(Partitioner::Crc32);
    for (text, expected) in [
        ("acks=0\nacks=-1", typed_producer()),
        ("acks=0", typed_producer().acks(Acks::None)),
        ("linger.ms=0.5", typed_producer().linger(Duration::from_micros(500))),
        ("message.timeout.ms=0", typed_producer().delivery_timeout(Duration::MAX)),
        ("partitioner=consistent_random\npartitioner.ignore.keys=false", crc32),
        ("partitioner=random\npartitioner.ignore.keys=false", typed_producer()),
        ("buffer.memory=1MiB\nmemory.max.bytes=2MiB", typed_producer().memory(2 << 20)),
    ] {
        assert_same(build_producer(text), expected);
    }
    for bad in ["acks=2", "linger.ms=-1", "linger.ms=NaN", "max.in.flight=0", "retries=-1"] {
        assert_refused(build_producer(bad), "line 2: ");
    }
}

#[test]
fn what_klamm_cannot_do_is_refused_only_for_a_producer() {
    for (text, words) in [
        ("transactional.id=billing", "line 2: transactional.id: klamm has no transactions"),
        ("enable.gapless.guarantee=true", "stop at the first delivery that fails"),
        ("partitioner=fnv1a", "one of murmur2_random, consistent_random, random, not `fnv1a`"),
        ("partitioner=murmur2", "not `murmur2`"),
        ("partitioner.class=com.example.ByRegion", "keys would land elsewhere"),
    ] {
        assert_refused(build_producer(text), words);
        assert_refused(
            build_producer(&format!("security.protocol=PLAINTEXT\nproducer.{text}")),
            "",
        );
        assert_same(build(text), typed());
    }
    assert_same(build_producer("transactional.id=a\ntransactional.id="), typed_producer());
}

#[test]
fn one_file_serves_both_kinds_of_client() {
    let expected = Producer::builder("kafka-1.example:9093,kafka-2.example:9093")
        .tls(Tls::new())
        .sasl(Sasl::scram_sha_512("zoë", "hunter2"))
        .client_id("billing");
    assert_same(build_producer(SAMPLE), expected);
    assert!(warnings()[0].contains("group.id, auto.offset.reset (for consumers)"));

    let is_unknown = |name: &&str| {
        let built = build_producer(&format!("{name}=1"));
        built.is_err_and(|error| error.to_string().contains("unknown prop"))
    };
    assert_eq!(upstream_names().find(is_unknown), None);
}

#[test]
fn a_prefix_keeps_a_property_from_the_other_kind() {
    let text = "producer.override.client.id=a\nproducer.client.id=b\nconsumer.client.id=c\n\
                client.id=d\nproducer.linger.ms=1\nlinger.ms=2";
    assert_same(build_producer(text), typed_producer().client_id("a").linger(ms(1)));
    assert_same(build(text), typed().client_id("c"));
    assert_same(
        build_producer("consumer.bootstrap.servers=SSL://a\nconsumer.x=1"),
        typed_producer(),
    );
    assert_same(build("producer.bootstrap.servers=SSL://a\nproducer.x=1"), typed());
    assert_refused(build_producer("producer.lingr.ms=1"), "did you mean linger.ms?");
}
