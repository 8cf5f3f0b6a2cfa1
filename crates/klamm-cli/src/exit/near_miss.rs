//! What to say about a name that does not exist.

use std::time::Duration;

use anyhow::anyhow;
use klamm::{Admin, ConsumerBuilder, Error, ErrorKind};
use tokio::time::timeout;

/// A suggestion is not worth a long wait for a large cluster's list of topics.
const PATIENCE: Duration = Duration::from_secs(3);

/// Adds what to do next to an error about one of `topics` that does not exist.
pub(crate) async fn suggest_topic(
    error: Error,
    builder: &ConsumerBuilder,
    topics: impl IntoIterator<Item = impl AsRef<str>>,
) -> anyhow::Error {
    if error.kind() != ErrorKind::UnknownTopic {
        return error.into();
    }
    let known = async { topic_names(&builder.clone().admin().await?).await };
    let known = timeout(PATIENCE, known).await.ok().and_then(Result::ok).unwrap_or_default();
    // Every call that looks topics up reports the first that is missing.
    let message = error.to_string();
    let is_meant = |name: &str| message.contains(&format!("topic {name} "));
    let missing = topics.into_iter().find(|name| is_meant(name.as_ref()));
    match missing.and_then(|name| nearest(name.as_ref(), known.iter().map(String::as_str))) {
        Some(near) => anyhow!("{error}; did you mean {near}?"),
        None => anyhow!("{error}; `klamm metadata` lists the topics"),
    }
}

/// The other name that is the fewest slips of the fingers away, if that is few. Letter case does
/// not count, and nor does one of `.`, `_` and `-` for another.
pub(crate) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let normal = |name: &str| name.to_lowercase().replace(['_', '-'], ".");
    let (wanted, most) = (normal(typed), (typed.len() / 4).clamp(1, 3));
    let others = names.into_iter().filter(|name| *name != typed);
    let slips = others.map(|name| (strsim::osa_distance(&wanted, &normal(name)), name));
    slips.min().filter(|(slips, _)| *slips <= most).map(|(_, name)| name)
}

async fn topic_names(admin: &Admin) -> Result<Vec<String>, Error> {
    Ok(admin.all_metadata().await?.topics.into_iter().map(|topic| topic.name).collect())
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn only_a_near_name_is_suggested() {
        let names = ["orders", "order-events-eu", "payments"];
        for (typed, near) in [
            ("order", Some("orders")),
            ("odrers", Some("orders")),
            ("ORDER_EVENTS.EU", Some("order-events-eu")),
            ("orders", None),
            ("others", None),
            ("", None),
        ] {
            assert_eq!(nearest(typed, names), near, "{typed}");
        }
    }
}
