//! The settings and versions of brokers and topics.

use crate::commands::doctor::facts::{Broker, Cluster, Config, Fact, Release};
use crate::commands::doctor::finding::{Section, Verdict, listed, quoted};
use crate::commands::doctor::size::Size;

/// What Kafka gives its own topics.
const MIN_SEGMENT: Size = Size::mib(100);
/// Kafka 0.11 brought record batches, and this version of Fetch to carry them.
const BATCHES: Release = Release(0, 11);
const BATCH_FETCH: i16 = 4;
/// From this protocol on, brokers write batches whatever format is set.
const FORMAT_IGNORED: Release = Release(3, 0);

const SEGMENT_WHY: &str = "each segment holds a file and two maps open, so small ones use up both \
     limits and slow a restart";
const FORMAT_WHY: &str = "the broker rewrites each batch from a newer producer, compressing it \
     again, and can keep no headers or idempotence";

pub(super) fn brokers(cluster: &Cluster) -> Section {
    let each = |check: fn(&Broker, &Cluster) -> Fact<Verdict>| {
        cluster.brokers.iter().map(move |it| (it.id, check(it, cluster)))
    };
    let section = Section::new("brokers")
        .with_each("address", "broker", each(|it, _| Ok(address(it))))
        .with_each("replica-fetchers", "broker", each(replica_fetchers))
        .with_each("segment-size", "broker", each(|it, _| segment_size(it)))
        .with_each("message-format", "broker", each(|it, _| message_format(it)))
        .with_each("down-conversion", "broker", each(|it, _| down_conversion(it)))
        .with_each("version-gap", "broker", each(version_gap));
    let from_file: Vec<_> =
        cluster.brokers.iter().filter(|it| it.is_from_file).map(|it| it.id).collect();
    if from_file.is_empty() {
        return section;
    }
    let why = format!(
        "DescribeConfigs gave nothing for broker {}, so the settings above are those in its file, \
         without any change made while it runs",
        listed(&from_file)
    );
    section.with("dynamic-settings", Err(why))
}

pub(super) fn topics(cluster: &Cluster) -> Section {
    let section = Section::new("topics");
    let topics = match &cluster.topics {
        Ok(topics) if topics.is_empty() => {
            return section
                .with("topics", Err("there is no topic that this client may see".into()));
        }
        Ok(topics) => topics,
        Err(why) => return section.with("topics", Err(why.clone())),
    };
    let each = |check: fn(&str, &Config, &Cluster) -> Fact<Verdict>| {
        topics.iter().map(move |(name, config)| {
            (name, config.as_ref().map_err(String::clone).and_then(|it| check(name, it, cluster)))
        })
    };
    section.with_each("segment-size", "topic", each(topic_segment_size)).with_each(
        "message-format",
        "topic",
        each(topic_format),
    )
}

pub(super) fn predates_batches(broker: &Broker) -> bool {
    broker.versions.as_ref().is_ok_and(|it| it.fetch.max < BATCH_FETCH)
}

fn address(broker: &Broker) -> Verdict {
    if broker.is_reached {
        return Verdict::ok("it answers at the address that it advertises");
    }
    Verdict::warn(
        format_args!("it does not answer at {}, which it advertises", broker.address),
        "clients go there after their first contact, and so cannot read or write its partitions",
        "set `advertised.listeners` in server.properties to an address that clients can reach",
    )
}

fn replica_fetchers(broker: &Broker, cluster: &Cluster) -> Fact<Verdict> {
    if cluster.brokers.len() == 1 {
        return Ok(Verdict::ok("it is alone, and has no leader to copy from"));
    }
    let count = broker.config.as_ref()?.number("num.replica.fetchers")?.unwrap_or(1);
    let seen = format!("num.replica.fetchers is {count}");
    let why = "one thread copies everything from each leader, and when it falls behind, acks=all \
         waits and replicas drop out of sync";
    let fix = "set `num.replica.fetchers=4`, or at most its number of cores, in server.properties";
    Ok(if count > 1 { Verdict::ok(seen) } else { Verdict::warn(seen, why, fix) })
}

fn segment_size(broker: &Broker) -> Fact<Verdict> {
    let size = broker.config.as_ref()?.segment()?;
    let seen = format!("log.segment.bytes is {size}");
    let fix = format!("set `log.segment.bytes={}` in server.properties", Config::DEFAULT_SEGMENT.0);
    Ok(if size >= MIN_SEGMENT { Verdict::ok(seen) } else { Verdict::warn(seen, SEGMENT_WHY, fix) })
}

fn topic_segment_size(name: &str, config: &Config, cluster: &Cluster) -> Fact<Verdict> {
    let size = Size(config.number("segment.bytes")?.ok_or("the broker gives no segment.bytes")?);
    if size >= MIN_SEGMENT {
        return Ok(Verdict::ok(format_args!("segment.bytes is at least {MIN_SEGMENT}")));
    }
    let seen = format!("segment.bytes is {size}");
    let is_the_brokers = |it: &Broker| it.config.as_ref().is_ok_and(|it| it.segment() == Ok(size));
    let fix = match cluster.brokers.iter().any(is_the_brokers) {
        true => "raise the brokers' log.segment.bytes, which has the same value".to_owned(),
        false => alter(
            name,
            &format!("--add-config segment.bytes={}", Config::DEFAULT_SEGMENT.0),
            cluster,
        ),
    };
    Ok(Verdict::warn(seen, SEGMENT_WHY, fix))
}

fn message_format(broker: &Broker) -> Fact<Verdict> {
    let fetch = broker.versions.clone()?.fetch;
    if fetch.max < BATCH_FETCH {
        let set = broker.config.as_ref().ok().map(|it| it.release("log.message.format.version"));
        let set = set.transpose()?.flatten().map(|it| format!(", in the form of {it}"));
        let seen =
            format!("it predates Kafka 0.11, and stores message sets{}", set.unwrap_or_default());
        let why =
            "message sets cost a checksum for each record, and keep no headers or idempotence";
        return Ok(Verdict::warn(
            seen,
            why,
            "upgrade Kafka, and then raise log.message.format.version",
        ));
    }
    if fetch.min >= BATCH_FETCH {
        return Ok(Verdict::ok("it writes only record batches"));
    }
    let config = broker.config.as_ref()?;
    Ok(match config.release("log.message.format.version")? {
        Some(format) if format < BATCHES && !ignores_format(broker) => Verdict::warn(
            format_args!("log.message.format.version is {format}"),
            FORMAT_WHY,
            "once every consumer is 0.11 or later, remove log.message.format.version from \
             server.properties",
        ),
        _ => Verdict::ok("it writes record batches"),
    })
}

fn topic_format(name: &str, config: &Config, cluster: &Cluster) -> Fact<Verdict> {
    let old = config.release("message.format.version")?.filter(|it| *it < BATCHES);
    let Some(format) = old.filter(|_| !cluster.brokers.iter().all(ignores_format)) else {
        return Ok(Verdict::ok("new records are stored as record batches"));
    };
    let is_the_brokers = |it: &Broker| {
        it.config.as_ref().is_ok_and(|it| it.release("log.message.format.version") == Ok(old))
    };
    let change = match cluster.brokers.iter().any(is_the_brokers) {
        true => {
            "remove the brokers' log.message.format.version, which has the same value".to_owned()
        }
        false => alter(name, "--delete-config message.format.version", cluster),
    };
    let fix = format!("once its consumers are 0.11 or later, {change}");
    Ok(Verdict::warn(format_args!("message.format.version is {format}"), FORMAT_WHY, fix))
}

fn ignores_format(broker: &Broker) -> bool {
    let protocol = broker
        .config
        .as_ref()
        .ok()
        .and_then(|it| it.release("inter.broker.protocol.version").ok()?);
    protocol >= Some(FORMAT_IGNORED)
        || broker.versions.as_ref().is_ok_and(|it| it.fetch.min >= BATCH_FETCH)
}

/// Converting for an old consumer takes records through the heap, in place of `sendfile`.
fn down_conversion(broker: &Broker) -> Fact<Verdict> {
    let fetch = broker.versions.clone()?.fetch;
    if fetch.min >= BATCH_FETCH {
        return Ok(Verdict::ok("it serves no consumer that needs an old format"));
    }
    let unknown = |before| {
        format!(
            "it converts for consumers before {before}, losing zero-copy, and does not say if it has any"
        )
    };
    if fetch.max < BATCH_FETCH {
        return Err(unknown("0.10"));
    }
    match broker.config.as_ref()?.text("log.message.downconversion.enable") {
        Some(it) if it.eq_ignore_ascii_case("false") => {
            Ok(Verdict::ok("log.message.downconversion.enable is false"))
        }
        _ => Err(format!(
            "{}; watch its FetchMessageConversionsPerSec, or from Kafka 2.0 refuse them with \
             `log.message.downconversion.enable=false`",
            unknown("0.11")
        )),
    }
}

fn version_gap(broker: &Broker, cluster: &Cluster) -> Fact<Verdict> {
    let newest_of = |it: &Broker| it.versions.clone().map(|it| (it.fetch.max, it.produce.max));
    let (fetch, produce) = newest_of(broker)?;
    let seen = format!("it speaks Fetch {fetch} and Produce {produce}");
    let newest = cluster.brokers.iter().filter_map(|it| Some((newest_of(it).ok()?, it.id))).max();
    let Some(((their_fetch, their_produce), id)) = newest.filter(|it| it.0 > (fetch, produce))
    else {
        return Ok(Verdict::ok(format_args!("{seen}, and no broker speaks more")));
    };
    let seen = format!("{seen}, but broker {id} Fetch {their_fetch} and Produce {their_produce}");
    let why = match fetch < BATCH_FETCH && their_fetch >= BATCH_FETCH {
        true => {
            "it cannot take record batches, so the cluster keeps an old format and converts, \
                 which loses zero-copy"
        }
        false => {
            "the brokers keep to the oldest protocol among them, and what a client may use \
                  changes with a partition's leader"
        }
    };
    Ok(Verdict::warn(seen, why, format_args!("upgrade it to the release of broker {id}")))
}

fn alter(topic: &str, change: &str, cluster: &Cluster) -> String {
    let server = cluster.brokers.iter().find(|it| it.is_reached);
    let server = server.map_or("HOST:PORT".to_owned(), |it| quoted(&it.address));
    format!(
        "`kafka-configs.sh --bootstrap-server {server} --alter --entity-type topics --entity-name {} {change}`",
        quoted(topic)
    )
}
