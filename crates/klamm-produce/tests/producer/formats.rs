//! What reaches the log: fields, codecs, acks and old brokers.

use klamm_produce::{Acks, ProducerRecord};
use klamm_protocol::produce::ProduceRequest;
use klamm_testkit::{ApiKey, Cluster, Codec, Header, Magic, Offset, Release, Timestamp};

use crate::rig::{FOR_EVER, PATIENCE, Rig, TOPIC, connect, numbered, outcomes, soon};

const CODECS: [Codec; 5] = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];

fn old() -> klamm_testkit::ClusterBuilder {
    Cluster::builder().release(Release::V0_10_2)
}

#[tokio::test]
async fn every_codec_arrives_in_the_newest_format_of_each_release() {
    let releases = [
        (Release::V0_10_2, Magic::V1, &CODECS[..4]),
        (Release::V3_9, Magic::V2, &CODECS),
        (Release::V4_3, Magic::V2, &CODECS),
    ];
    for (release, magic, codecs) in releases {
        for &codec in codecs {
            let rig = Rig::on(Cluster::builder().release(release), 1, |settings| {
                (settings.compression, settings.linger, settings.batch_bytes) =
                    (codec, FOR_EVER, 2000);
            })
            .await;
            let values = numbered(50);
            let deliveries = rig.send_all(&values).await;
            rig.flush().await;
            assert_eq!(outcomes(deliveries).await, Vec::from_iter((0..50).map(Ok)));
            assert_eq!(rig.log(0), values);
            for batch in rig.brokers.batches(TOPIC, 0) {
                assert_eq!((batch.magic, batch.codec), (magic, codec), "{release:?}");
                assert_eq!(batch.producer.is_some(), magic == Magic::V2, "idempotent by default");
            }
        }
    }
}

#[tokio::test]
async fn null_and_empty_fields_headers_and_timestamps_are_kept() {
    let rig = Rig::new(|settings| settings.linger = FOR_EVER).await;
    let headers =
        [Header::new("a", Some(b"1")), Header::new("a", None), Header::new("", Some(b""))];
    let record = ProducerRecord::to(TOPIC);
    let records = [
        record.key("k").value("v").timestamp(5000).headers(&headers),
        record.key("").value("").timestamp(0),
        record.timestamp(i64::MAX),
    ];
    for record in records {
        drop(rig.producer.send(record).await.unwrap());
    }
    rig.flush().await;

    let stored = rig.brokers.records(TOPIC, 0);
    let fields = stored.iter().map(|r| (r.key.as_deref(), r.value.as_deref(), r.timestamp));
    let expected = [
        (Some(&b"k"[..]), Some(&b"v"[..]), Timestamp::Create(5000)),
        (Some(b""), Some(b""), Timestamp::Create(0)),
        (None, None, Timestamp::Create(i64::MAX)),
    ];
    assert_eq!(Vec::from_iter(fields), expected);
    let kept = stored[0].headers.iter().map(|(name, value)| Header::new(name, value.as_deref()));
    assert_eq!(Vec::from_iter(kept), headers);
}

#[tokio::test]
async fn a_record_gets_the_time_of_sending_or_the_brokers() {
    let rig = Rig::new(|_| {}).await;
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let before = now();
    assert_eq!(rig.deliver("a").await.unwrap().append_time(), None);
    rig.brokers.set_topic_config(TOPIC, "message.timestamp.type", "LogAppendTime");
    let appended = rig.deliver("b").await.unwrap().append_time().unwrap();

    let stored = rig.brokers.records(TOPIC, 0);
    assert!((before - 1..=now()).contains(&stored[0].timestamp.millis().unwrap()));
    assert_eq!(stored[1].timestamp, Timestamp::Append(appended));
}

#[tokio::test]
async fn acks_go_out_as_set_and_only_all_is_idempotent() {
    for (acks, on_the_wire) in [(Acks::None, 0), (Acks::Leader, 1), (Acks::All, -1)] {
        let rig = Rig::new(|settings| settings.acks = acks).await;
        for (value, expected) in [("a", 0), ("b", 1)] {
            let receipt = rig.deliver(value).await.unwrap();
            assert_eq!(receipt.offset(), (acks != Acks::None).then_some(Offset(expected)));
        }
        rig.producer.clone().close(PATIENCE).await.unwrap();
        rig.brokers.until_end_offset(TOPIC, 0, 2).await;
        assert_eq!(rig.log(0), ["a", "b"]);
        let request = &rig.brokers.requests(ApiKey::PRODUCE)[0];
        assert_eq!(request.decode::<ProduceRequest<'_>>().unwrap().acks, on_the_wire);
        assert_eq!(rig.brokers.batches(TOPIC, 0)[0].producer.is_some(), acks == Acks::All);
    }
}

#[tokio::test]
async fn headers_are_refused_by_a_format_that_would_drop_them() {
    let rig = Rig::on(old(), 1, |_| {}).await;
    let headers = [Header::new("a", None)];
    let error = soon(rig.producer.send(ProducerRecord::to(TOPIC).headers(&headers))).await;
    assert!(error.unwrap_err().to_string().contains("headers"));
    assert_eq!(rig.offset("plain").await, 0);
}

#[tokio::test]
async fn what_an_old_broker_cannot_do_is_refused_by_name() {
    let brokers = old().start().unwrap();
    let zstd = connect(&brokers, |_| {}, |settings| settings.compression = Codec::Zstd).await;
    assert!(zstd.unwrap_err().to_string().contains("zstd"));
    let idempotent = connect(&brokers, |_| {}, |settings| settings.idempotence = Some(true)).await;
    assert!(idempotent.unwrap_err().to_string().contains("idempotence"));
}
