//! What to say about a name that is not in the table.

use super::entry::Entry;
use super::table;
use crate::Error;

pub(super) fn unknown(entry: &Entry) -> Error {
    let name = &entry.name;
    let advice = match misspelling(name).or_else(|| embedded(name)) {
        Some(known) => format!("did you mean {known}?"),
        None if entry.shown_name().is_none() && entry.place.is_some() => {
            "if this continues the line above, a backslash must be that line's last character"
                .to_owned()
        }
        None => "remove it, or find its name with `klamm consume -X list`".to_owned(),
    };
    match entry.shown_name() {
        Some(name) => entry.unnamed_error(format_args!("unknown property {name}; {advice}")),
        None => entry.unnamed_error(format_args!(
            "unknown property, not shown in case it is part of a secret; {advice}"
        )),
    }
}

/// The known name that is a slip or two away. Letter case, and `_` or `-` for a dot, do not count.
pub(super) fn misspelling(name: &str) -> Option<&'static str> {
    let name = normal(table::without_prefix(name));
    let slips = (name.len() / 5).clamp(1, 3);
    let near = table::names().filter(|known| known.len().abs_diff(name.len()) <= slips);
    let near = near.map(|known| (distance(&name, &normal(known)), known));
    near.filter(|(distance, _)| *distance <= slips).min_by_key(|near| near.0).map(|near| near.1)
}

/// The known name inside a longer one, such as `spring.kafka.bootstrap-servers`, or the one that a
/// name is the start of.
fn embedded(name: &str) -> Option<&'static str> {
    let name = normal(name);
    let dotted = || table::names().filter(|known| known.contains('.'));
    let inside = dotted().filter(|known| name.contains(known)).max_by_key(|known| known.len());
    inside.or_else(|| dotted().find(|known| name.contains('.') && known.starts_with(&name)))
}

fn normal(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '-'], ".")
}

/// How many bytes must be added, dropped or changed to make one text of the other.
fn distance(a: &str, b: &str) -> usize {
    let mut row: Vec<_> = (0..=b.len()).collect();
    for (i, from) in a.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, to) in b.bytes().enumerate() {
            let best = (diagonal + usize::from(from != to)).min(row[j] + 1).min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}
