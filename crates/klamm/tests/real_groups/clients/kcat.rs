//! kcat, and so librdkafka, as a member.

use std::process::Command;

use crate::kit::fact::Fact;
use crate::kit::protocol::Protocol;

pub(super) fn command(
    group: &str,
    protocol: Protocol,
    topics: &[String],
    settings: &[String],
) -> Command {
    let strategy = format!("partition.assignment.strategy={}", protocol.name());
    let own = [&strategy, "heartbeat.interval.ms=200", "fetch.wait.max.ms=100"];
    // Its threads would log into the middle of the lines that it prints piece by piece.
    let quiet = ["log_level=0"];
    let mut kcat = Command::new("kcat");
    for setting in settings.iter().map(String::as_str).chain(own).chain(quiet) {
        kcat.args(["-X", setting]);
    }
    kcat.args(["-u", "-f", "read %t-%p %o %s\n", "-G", group]).args(topics);
    kcat
}

/// A rebalance ends in a list such as `: a [0], a [1]`.
pub(super) fn parse(line: &str) -> Option<Fact> {
    let Some(news) = line.strip_prefix("% Group ") else { return Fact::parse(line) };
    let says = |phrases: [&str; 2]| phrases.iter().any(|phrase| news.contains(phrase));
    let verb = if says(["): assigned:", "incremental assignment"]) {
        "assigned"
    } else if says(["): revoked:", "incremental revoke"]) {
        "revoking"
    } else {
        return None;
    };
    let list = news.rsplit_once(':')?.1.replace(" [", "-").replace([']', ','], "");
    Fact::parse(&format!("{verb} {list}"))
}
