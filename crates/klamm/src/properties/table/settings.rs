//! The properties that klamm applies.

use super::Action::{Both, Connection, Consumer, Keep, Profile};
use super::group::GROUPS;
use super::producer::PRODUCING;
use super::{Row, Section};
use crate::properties::entry::Entry;
use crate::properties::field::{Field, Value, field};
use crate::properties::reset;
use crate::properties::security::Slot;
use crate::properties::value::MAX_WIRE_BYTES;

pub(in crate::properties) const SECTIONS: &[Section] = &[
    Section { title: "Profile and memory", rows: GENERAL },
    Section { title: "Connections", rows: CONNECTIONS },
    Section { title: "Producing", rows: PRODUCING },
    Section { title: "Fetching", rows: FETCHING },
    Section { title: "Groups", rows: GROUPS },
    #[cfg(feature = "archive")]
    Section { title: "Archives", rows: super::archive::ARCHIVES },
    Section { title: "TLS", rows: TLS },
    Section { title: "SASL", rows: SASL },
];

#[rustfmt::skip]
const GENERAL: &[Row] = &[
    Row::new("profile", Profile)
        .about("`throughput` or `latency`: a set of values that lies under all other properties, \
                wherever it stands. Only klamm has it"),
    Row::new("memory.max.bytes", Both(
        field!(fetch.memory, |e| e.size(1 << 20..=usize::MAX)),
        Field {
            set: |it, e| e.size(1 << 20..=usize::MAX).map(|bytes| it.produce.memory = bytes),
            // `buffer.memory` can be less than this name takes.
            get: |it| Some(it.produce.memory).filter(|bytes| *bytes >= 1 << 20).text(),
        },
    ))
        .about("A consumer's one budget over replies, inflated bytes, idle buffers and the chunks \
                that the application holds: by default 64MiB, and at least 1MiB. For a producer \
                it sets `buffer.memory`. Only klamm has it"),
];

#[rustfmt::skip]
const CONNECTIONS: &[Row] = &[
    Row::new("bootstrap.servers metadata.broker.list", Keep(Slot::Bootstrap))
        .about("The brokers to ask first, as `HOST:PORT` separated by commas. It must be set"),
    Row::new("security.protocol", Keep(Slot::Protocol))
        .default("PLAINTEXT")
        .about("`PLAINTEXT`, `SSL`, `SASL_PLAINTEXT` or `SASL_SSL`. If it is not set, a prefix \
                such as `SSL://` before a broker chooses it"),
    Row::new("client.id", Connection(field!(client_id, |e| {
        Ok(e.label()?.unwrap_or_else(|| klamm_cluster::Settings::new([]).client_id))
    })))
        .default("klamm")
        .about("The client's name in broker logs and quotas"),
    Row::new("bootstrap.timeout.ms",
        Connection(field!(first_contact_timeout, |e| e.millis(1))))
        .default("5000")
        .about("How long to wait at the start for any broker to answer. Only klamm has it"),
    Row::new("socket.connection.setup.timeout.ms",
        Connection(field!(connect_timeout, |e| e.millis(1))))
        .default("10000")
        .about("How long one connection may take to open, handshakes included"),
    Row::new("request.timeout.ms",
        Connection(field!(request_timeout, |e| e.millis(1))))
        .default("30000")
        .about("How long a broker may stay silent, on top of the fetch wait"),
    Row::new("socket.timeout.ms",
        Connection(field!(request_timeout, |e| e.millis(1))))
        .default("30000")
        .overrules("request.timeout.ms")
        .about("librdkafka's name for `request.timeout.ms`. It wins if both are set, since \
                librdkafka uses the other only to produce"),
    Row::new("retry.backoff.ms",
        Connection(field!(retry_backoff.initial, |e| e.millis(0))))
        .default("100")
        .about("The first wait before a request is tried again. It doubles with each failure"),
    Row::new("retry.backoff.max.ms",
        Connection(field!(retry_backoff.max, |e| e.millis(0))))
        .default("1000")
        .about("The longest wait before a request is tried again"),
    Row::new("reconnect.backoff.ms",
        Connection(field!(reconnect_backoff.initial, |e| e.millis(0))))
        .default("50")
        .about("The first wait before a broker is dialled again. It doubles with each failure"),
    Row::new("reconnect.backoff.max.ms",
        Connection(field!(reconnect_backoff.max, |e| e.millis(0))))
        .default("1000")
        .about("The longest wait before a broker is dialled again"),
    Row::new("metadata.max.age.ms",
        Connection(field!(metadata_max_age, |e| e.millis(0))))
        .default("300000")
        .about("How often metadata is refreshed when nothing calls for it, and so how soon a new \
                partition is found"),
    Row::new("topic.metadata.refresh.interval.ms",
        Connection(field!(metadata_max_age, Entry::interval)))
        .default("300000")
        .overrules("metadata.max.age.ms")
        .about("librdkafka's name for `metadata.max.age.ms`, where -1 or 0 is never. It wins if \
                both are set, since librdkafka uses the other only to expire its cache"),
    Row::new("receive.buffer.bytes socket.receive.buffer.bytes",
        Connection(field!(receive_buffer_bytes, Entry::socket_buffer)))
        .default("-1")
        .about("The socket's receive buffer. With -1 or 0, the OS sizes it"),
    Row::new("send.buffer.bytes socket.send.buffer.bytes",
        Connection(field!(send_buffer_bytes, Entry::socket_buffer)))
        .default("-1")
        .about("The socket's send buffer. With -1 or 0, the OS sizes it"),
    Row::new("receive.message.max.bytes",
        Connection(field!(max_frame_bytes, |e| e.size(1000..=usize::MAX))))
        .default("128MiB")
        .about("The largest reply, or archived batch, that is accepted"),
];

#[rustfmt::skip]
const FETCHING: &[Row] = &[
    Row::new("auto.offset.reset",
        Consumer(field!(fetch.reset_policy, reset::policy)))
        .default("latest")
        .about("Where to go without a usable position: `earliest` (`smallest`, `beginning`), \
                `latest` (`largest`, `end`), `by_duration:PT1H` with any ISO 8601 duration in \
                days or less, or `none` (`error`) to fail"),
    Row::new("isolation.level", Consumer(field!(fetch.isolation_level, Entry::word)))
        .default("read_uncommitted")
        .about("With `read_committed`, aborted and unfinished transactions are hidden"),
    Row::new("check.crcs", Consumer(field!(fetch.check_crcs, Entry::flag)))
        .default("true")
        .about("Whether each batch's CRC is checked"),
    Row::new("client.rack", Consumer(field!(fetch.rack, Entry::label)))
        .about("The client's rack, so that brokers can send it to a nearby replica"),
    Row::new("fetch.min.bytes",
        Consumer(field!(fetch.fetch_min_bytes, |e| e.size(0..=MAX_WIRE_BYTES))))
        .default("1")
        .about("How much data a broker collects before it answers"),
    Row::new("fetch.max.wait.ms fetch.wait.max.ms",
        Consumer(field!(fetch.fetch_max_wait, |e| e.millis(0))))
        .default("500")
        .about("How long a broker waits for `fetch.min.bytes`"),
    Row::new("fetch.max.bytes",
        Consumer(field!(fetch.fetch_max_bytes, |e| e.size(0..=MAX_WIRE_BYTES).map(Some))))
        .about("The most to ask of one broker at once. Unless set, it is 2000000, and up to 16 times \
                that for a distant broker. A small budget lowers it"),
    Row::new("max.partition.fetch.bytes fetch.message.max.bytes",
        Consumer(field!(fetch.partition_max_bytes, |e| e.size(0..=MAX_WIRE_BYTES).map(Some))))
        .about("The most to ask of one partition at once. Unless set, it is 1MiB, and grows \
                likewise. A larger batch still gets through"),
    Row::new("max.inflated.bytes",
        Consumer(field!(fetch.max_inflated_bytes, |e| e.size(1..=usize::MAX))))
        .default("128MiB")
        .about("The most that one batch may inflate to. Only klamm has it"),
];

const TLS: &[Row] = &[
    Row::new("ssl.ca.location", Keep(Slot::TrustFile))
        .default("probe")
        .about("A PEM file or folder of the CAs to trust, or `probe` for the system's"),
    Row::new("ssl.truststore.location", Keep(Slot::TrustStore))
        .about("A PEM file of the CAs to trust"),
    Row::new("ssl.truststore.certificates ssl.ca.pem", Keep(Slot::TrustText))
        .about("The CAs to trust, as PEM text"),
    Row::new("ssl.certificate.location", Keep(Slot::ChainFile))
        .about("A PEM file of the client's certificate and any intermediates"),
    Row::new("ssl.keystore.certificate.chain ssl.certificate.pem", Keep(Slot::ChainText))
        .about("The client's certificate and any intermediates, as PEM text"),
    Row::new("ssl.key.location", Keep(Slot::KeyFile)).about("A PEM file of the client's key"),
    Row::new("ssl.keystore.key ssl.key.pem", Keep(Slot::KeyText))
        .secret()
        .about("The client's key, as PEM text"),
    Row::new("ssl.keystore.location", Keep(Slot::KeyStore))
        .about("A PEM file of both the client's key and its certificates"),
    Row::new("ssl.key.password", Keep(Slot::KeyPassword))
        .secret()
        .about("The password of an encrypted PKCS#8 key"),
    Row::new("ssl.keystore.password", Keep(Slot::StorePassword))
        .secret()
        .about("Stands in for `ssl.key.password` if that is not set"),
    Row::new("ssl.truststore.type", Keep(Slot::StoreType))
        .default("PEM")
        .about("`JKS` and `PKCS12` pass too, as long as the file itself is PEM"),
    Row::new("ssl.keystore.type", Keep(Slot::StoreType))
        .default("PEM")
        .about("As `ssl.truststore.type`"),
    Row::new("ssl.endpoint.identification.algorithm", Keep(Slot::HostNameCheck))
        .default("https")
        .about("With `none` or an empty value, a broker's certificate need not name its host"),
    Row::new("enable.ssl.certificate.verification", Keep(Slot::CertificateCheck))
        .default("true")
        .about("With `false`, any certificate is accepted, so anyone can pose as a broker"),
    Row::new("ssl.enabled.protocols", Keep(Slot::Versions))
        .default("TLSv1.2,TLSv1.3")
        .about("The versions to offer. Older ones may be listed, but are never offered"),
    Row::new("ssl.protocol", Keep(Slot::NewestVersion))
        .default("TLSv1.3")
        .about("The newest version to offer: `TLSv1.2`, `TLSv1.3`, or `TLS` for any"),
];

#[rustfmt::skip]
const SASL: &[Row] = &[
    Row::new("sasl.mechanism sasl.mechanisms", Keep(Slot::Mechanism))
        .about("`PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512` or `OAUTHBEARER`. It may be left out \
                if the login module in `sasl.jaas.config` has only one"),
    Row::new("sasl.username", Keep(Slot::User)).about("The user for PLAIN and SCRAM"),
    Row::new("sasl.password", Keep(Slot::Password))
        .secret()
        .about("The password for PLAIN and SCRAM"),
    Row::new("sasl.jaas.config", Keep(Slot::Jaas))
        .secret()
        .about("Java's `PlainLoginModule`, `ScramLoginModule` or unsecured \
                `OAuthBearerLoginModule`, with its options"),
    Row::new("enable.sasl.oauthbearer.unsecure.jwt", Keep(Slot::UnsecuredJwt))
        .default("false")
        .about("Whether OAUTHBEARER makes unsigned tokens from `sasl.oauthbearer.config`. They \
                are for tests only"),
    Row::new("sasl.oauthbearer.config", Keep(Slot::OAuthConfig))
        .secret()
        .about("`principal=NAME`, and optionally `lifeSeconds=3600` and `extension_KEY=VALUE`, \
                separated by spaces"),
];
