//! The client settings, against their profile.

use klamm::Profile;

use super::cluster::predates_batches;
use crate::commands::doctor::facts::{Client, Cluster};
use crate::commands::doctor::finding::{Section, Verdict};

/// A setting, its risky value, the risk, and the safe setting.
const RISKS: [(&str, &str, &str, &str); 3] = [
    ("acks", "0", "a record counts as delivered though no broker may have it", "acks=all"),
    ("acks", "1", "a delivered record is lost if its leader fails before it is copied", "acks=all"),
    ("retries", "0", "every change of leader fails the records on their way", "retries=2147483647"),
];
/// What the throughput profile gets at the least, by not setting them.
const OPEN_FETCH_SIZES: [(&str, &str); 2] =
    [("fetch.max.bytes", "2000000"), ("max.partition.fetch.bytes", "1048576")];
const REPEATS: &str = "a retry can write a record twice, or out of order";

pub(crate) fn section(client: &Client, cluster: Option<&Cluster>) -> Section {
    let add = |section: Section, verdict| section.with("durability", Ok(verdict));
    let section =
        durability(client, cluster).into_iter().fold(Section::new("client settings"), add);
    let Some(profile) = client.profile else {
        let why = "name a goal with --profile throughput or --profile latency";
        return section.with("profile", Err(why.to_owned()));
    };
    let implied = OPEN_FETCH_SIZES.into_iter().filter(|_| profile == Profile::Throughput);
    let departures = profile.properties().chain(implied).flat_map(|(name, wanted)| {
        let others = client.values(name).into_iter().filter(move |value| *value != wanted);
        others.map(move |value| departure(profile, name, value, wanted))
    });
    let mut verdicts: Vec<_> = departures.collect();
    if verdicts.is_empty() {
        verdicts.push(Verdict::ok("nothing overrides it"));
    }
    verdicts.into_iter().fold(section, |section, it| section.with("profile", Ok(it)))
}

fn durability(client: &Client, cluster: Option<&Cluster>) -> Vec<Verdict> {
    let is = |name, value| client.values(name).contains(&value);
    let warn = |seen, why, fix| {
        Verdict::warn(seen, why, format_args!("`-X {fix}`, unless that risk is meant"))
    };
    let risks = RISKS.iter().filter(|(name, value, ..)| is(*name, *value));
    let mut verdicts = Vec::from_iter(
        risks.map(|(name, value, why, fix)| warn(format!("{name} is {value}"), *why, *fix)),
    );
    // Each of those turns idempotence off too.
    if verdicts.is_empty() {
        let fix = "enable.idempotence=true -X max.in.flight.requests.per.connection=5";
        verdicts.push(if is("enable.idempotence", "false") {
            warn("idempotence is off".into(), REPEATS, fix)
        } else if cluster.is_some_and(|it| it.brokers.iter().any(predates_batches)) {
            let seen = "acks is all, but a broker is too old for idempotence";
            Verdict::warn(seen, REPEATS, "upgrade to Kafka 0.11 or later")
        } else {
            Verdict::ok("acks is all, with retries and idempotence")
        });
    }
    verdicts
}

fn departure(profile: Profile, name: &str, value: &str, wanted: &str) -> Verdict {
    let seen = format!("{name} is {value}, where the profile has {wanted}");
    match harm(profile, name, value, wanted) {
        Some(why) => {
            Verdict::warn(seen, why, format_args!("leave it out, or set `-X {name}={wanted}`"))
        }
        None => Verdict::ok(format_args!("{seen}, which does not work against it")),
    }
}

/// A value may go further than the profile's, but not the other way.
fn harm(profile: Profile, name: &str, value: &str, wanted: &str) -> Option<&'static str> {
    let numbers = value.parse::<f64>().ok().zip(wanted.parse::<f64>().ok());
    let is_less = numbers.map_or(value == "none", |(value, wanted)| value < wanted);
    let is_more = numbers.map_or(wanted == "none", |(value, wanted)| value > wanted);
    if profile == Profile::Latency {
        return match name {
            "linger.ms" if is_more => Some("each record waits that long for others"),
            "fetch.min.bytes" if is_more => Some(
                "the broker holds records back until it has that much, or fetch.max.wait.ms passes",
            ),
            "fetch.max.bytes" | "max.partition.fetch.bytes" if is_more => {
                Some("a new record can wait behind a large reply for other partitions")
            }
            "compression.type" if is_more => {
                Some("each small batch is compressed on its way, to little gain")
            }
            "buffer.memory" if is_less => {
                Some("a burst fills the buffer sooner, and `send` then waits")
            }
            _ => None,
        };
    }
    is_less.then_some(match name {
        "batch.size" | "linger.ms" => {
            "batches are smaller, so there are more requests and less compression"
        }
        "compression.type" => "the network and the brokers' disks carry every byte",
        "buffer.memory" => "the buffer fills sooner, and `send` then waits",
        _ if name.contains("fetch") => {
            "fetches are smaller, so each record bears more of a round trip"
        }
        _ => "less is moved at a time",
    })
}
