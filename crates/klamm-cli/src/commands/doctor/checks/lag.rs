//! Groups that are further behind than the page cache reaches.

use klamm::BrokerId;

use crate::commands::doctor::facts::{Cluster, Fact, Group};
use crate::commands::doctor::finding::{Section, Verdict, counted, quoted};
use crate::commands::doctor::size::Size;

/// For a broker on another host: a modest one, so that doubt leads to a warning.
const ASSUMED_CACHE: Size = Size::gib(8);

pub(super) fn section(cluster: &Cluster, given: Option<Size>) -> Section {
    let cache = |id: BrokerId| {
        let measured = cluster.brokers.iter().find(|it| it.id == id).and_then(|it| it.page_cache);
        match (given, measured) {
            (Some(size), _) | (_, Some(size)) => (size, ""),
            _ => (ASSUMED_CACHE, " (assumed; set it with --page-cache)"),
        }
    };
    let section = Section::new("groups");
    match &cluster.groups {
        Ok(groups) if groups.is_empty() => {
            section.with("lag", Ok(Verdict::ok("there is no group that this client may see")))
        }
        Ok(groups) => {
            section.with_each("lag", "group", groups.iter().map(|it| (&it.name, lag(it, cache))))
        }
        Err(why) => section.with("lag", Err(why.clone())),
    }
}

fn lag(group: &Group, cache: impl Fn(BrokerId) -> (Size, &'static str)) -> Fact<Verdict> {
    let beyond = group.behind.iter().filter(|(id, backlog)| backlog.size() > cache(**id).0);
    let Some((&id, backlog)) = beyond.max_by_key(|(_, backlog)| backlog.size()) else {
        return match (&group.gap, group.behind.keys().map(|id| cache(*id)).min()) {
            (Some(why), _) => Err(why.clone()),
            (_, None) => Ok(Verdict::ok("not behind")),
            (_, Some((size, note))) => {
                Ok(Verdict::ok(format_args!("behind by less than a page cache of {size}{note}")))
            }
        };
    };
    let (size, note) = cache(id);
    let seen = format!(
        "about {} behind on broker {id}, in {}, against a page cache of {size}{note}",
        backlog.size(),
        counted(backlog.offsets, "offset"),
    );
    let when = if group.has_members { "it reads" } else { "it has no member now, but will read" };
    let why = format!(
        "{when} from disk, which pushes new records out of the cache and slows every other client"
    );
    let topic = backlog.by_topic.iter().max_by_key(|it| it.1).map_or("TOPIC", |it| it.0);
    // Without -G: pasted with it, this would commit past records that the application has not seen.
    let fix = format!(
        "add consumers, or, if the topic is tiered, read the backlog from the object store, as in \
         `klamm consume -t {} --from s3://BUCKET/PREFIX`",
        quoted(topic),
    );
    Ok(Verdict::warn(seen, why, fix))
}
