//! What a group's history must obey. Each rule gives the first breach.

use std::collections::{BTreeMap, BTreeSet};

use klamm::TopicPartition;

use super::fact::Fact;
use super::history::Name;

type Entries = [(Name, Fact)];
type Verdict = Result<(), String>;

/// Only a partition's latest owner reads it, and it gets a new one only once the old one has
/// stopped. A member that has lost a partition may hear of that late, but reads no more of it.
pub(crate) fn one_owner_at_a_time(entries: &Entries) -> Verdict {
    let mut owners = BTreeMap::new();
    for (index, (member, fact)) in entries.iter().enumerate() {
        match fact {
            Fact::Assigned(names) => {
                for name in names {
                    let Some(old) = owners.insert(name, member) else { continue };
                    let mut later = entries[index..].iter();
                    let next = later.find(|(who, fact)| who == old && fact.concerns(name));
                    if !matches!(next, Some((_, Fact::Lost(_)))) {
                        return Err(format!("{member} got {name} while {old} had it"));
                    }
                }
            }
            Fact::Revoking(_) | Fact::Lost(_) | Fact::Ended => {
                owners.retain(|name, owner| *owner != member || !fact.concerns(name));
            }
            Fact::Read { partition, .. } if owners.get(partition) != Some(&member) => {
                let owner = owners.get(partition);
                return Err(format!("{member} read {partition}, whose owner was {owner:?}"));
            }
            Fact::Read { .. } => {}
            Fact::Failed(why) => return Err(format!("{member} failed: {why}")),
        }
    }
    Ok(())
}

/// All `count` records were read, and none before those ahead of it in its partition.
pub(crate) fn nothing_is_lost(entries: &Entries, count: u64) -> Verdict {
    let (mut ends, mut numbers) = (BTreeMap::new(), BTreeSet::new());
    for (member, partition, offset, number) in reads(entries) {
        let end = ends.entry(partition).or_insert(0);
        if offset > *end {
            return Err(format!("{member} skipped from {end} to {offset} in {partition}"));
        }
        *end = (offset + 1).max(*end);
        numbers.insert(number);
    }
    match numbers.symmetric_difference(&(0..count).collect()).next() {
        Some(number) if *number < count => Err(format!("nobody read {number}")),
        Some(number) => Err(format!("nobody wrote {number}")),
        None => Ok(()),
    }
}

pub(crate) fn nothing_is_repeated(entries: &Entries) -> Verdict {
    let mut readers = BTreeMap::new();
    for (member, partition, offset, _) in reads(entries) {
        if let Some(first) = readers.insert((partition, offset), member) {
            return Err(format!("{member} repeated offset {offset} of {partition} after {first}"));
        }
    }
    Ok(())
}

/// `commits` are in the order in which the coordinator stored them.
pub(crate) fn commits_never_go_back(commits: &[(TopicPartition, i64)]) -> Verdict {
    let mut latest = BTreeMap::new();
    for (partition, offset) in commits {
        if let Some(earlier) = latest.insert(partition, offset).filter(|it| *it > offset) {
            return Err(format!("the commit of {partition} went from {earlier} to {offset}"));
        }
    }
    Ok(())
}

/// All that holds while members only stop cleanly.
pub(crate) fn each_record_once(entries: &Entries, count: u64) -> Verdict {
    one_owner_at_a_time(entries)?;
    nothing_is_lost(entries, count)?;
    nothing_is_repeated(entries)
}

/// The offset after the last that was read, for each partition.
pub(crate) fn ends(entries: &Entries) -> BTreeMap<TopicPartition, i64> {
    reads(entries).map(|(_, partition, offset, _)| (partition.clone(), offset + 1)).collect()
}

fn reads(entries: &Entries) -> impl Iterator<Item = (Name, &TopicPartition, i64, u64)> {
    entries.iter().filter_map(|(member, fact)| match fact {
        Fact::Read { partition, offset, number } => Some((*member, partition, *offset, *number)),
        _ => None,
    })
}
