//! Lags, for people and for scripts.

use klamm::{GroupDescription, GroupLag, GroupProtocol, MemberDescription, PartitionLag};
use serde_json::{Value, json};

use crate::output::Align::{Left, Right};
use crate::output::{Table, Tone, or_dash};

pub(super) fn table(lag: &GroupLag) -> String {
    let about = lag.description.as_ref().map(summary).unwrap_or_default();
    let heading = Tone::Heading.paint(&format!("group {}{about}", lag.group));
    if lag.partitions.is_empty() {
        return format!("{heading}\nno committed or assigned partitions\n");
    }
    let mut table = Table::new([
        ("TOPIC", Left),
        ("PARTITION", Right),
        ("COMMITTED", Right),
        ("END", Right),
        ("LAG", Right),
        ("OWNER", Left),
    ]);
    for row in &lag.partitions {
        table.push([
            row.partition.topic(),
            &row.partition.partition().to_string(),
            &or_dash(row.committed),
            &or_dash(row.offsets.as_ref().ok().map(|offsets| offsets.end)),
            &or_dash(row.lag()),
            &or_dash(lag.owner(row).map(owner)),
        ]);
    }
    table.push(["total", "", "", "", &lag.total().to_string(), ""]);
    format!("{heading}\n{table}")
}

pub(super) fn json(lags: &[GroupLag]) -> Value {
    let groups = lags.iter().map(|lag| {
        let about = lag.description.as_ref();
        let members = about.iter().flat_map(|about| &about.members);
        json!({
            "group": lag.group,
            "state": about.map(|about| &about.state),
            "protocol": about.map(protocol),
            "assignor": about.and_then(|about| about.assignor.as_ref()),
            "lag": lag.total(),
            "members": Value::from_iter(members.map(member_json)),
            "partitions": Value::from_iter(lag.partitions.iter().map(|it| partition_json(lag, it))),
        })
    });
    json!({ "groups": Value::from_iter(groups) })
}

fn member_json(member: &MemberDescription) -> Value {
    json!({
        "id": member.id,
        "instance_id": member.instance_id,
        "client_id": member.client_id,
        "host": member.host,
    })
}

fn partition_json(lag: &GroupLag, row: &PartitionLag) -> Value {
    let offsets = row.offsets.as_ref();
    json!({
        "topic": row.partition.topic(),
        "partition": row.partition.partition().0,
        "committed": row.committed.map(|offset| offset.0),
        "first": offsets.ok().map(|offsets| offsets.first.0),
        "end": offsets.ok().map(|offsets| offsets.end.0),
        "lag": row.lag(),
        "owner": lag.owner(row).map(|member| &member.id),
        "error": offsets.err().map(ToString::to_string),
    })
}

fn summary(group: &GroupDescription) -> String {
    let members = match group.members.len() {
        1 => "1 member".to_owned(),
        count => format!("{count} members"),
    };
    let assignor = group.assignor.as_ref().map(|name| format!(", {name} assignor"));
    let (state, protocol) = (&group.state, protocol(group));
    format!(": {state}, {members}, {protocol} protocol{}", assignor.unwrap_or_default())
}

/// As `group.protocol` spells it.
fn protocol(group: &GroupDescription) -> &'static str {
    if group.protocol == GroupProtocol::Classic { "classic" } else { "consumer" }
}

fn owner(member: &MemberDescription) -> String {
    let name = member.instance_id.as_ref().unwrap_or(&member.id);
    format!("{name} ({} at {})", member.client_id, member.host.trim_start_matches('/'))
}
