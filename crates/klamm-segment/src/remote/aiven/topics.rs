//! Which topic a folder holds. Only a manifest tells where the key prefix ends in its name.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::future::try_join_all;

use crate::remote::directory::{Directory, Home, lock};
use crate::remote::names;
use crate::remote::segment::Stored;
use crate::{Error, ErrorKind};

/// So many of a partition's manifests are asked before its folder's name is taken as it is.
const WITNESSES: usize = 3;

/// The topic of each folder, once known. Whoever asks first finds out for all.
#[derive(Debug, Default)]
pub(in crate::remote) struct Topics(Mutex<HashMap<String, Arc<Name>>>);

type Name = tokio::sync::Mutex<Option<Arc<str>>>;

/// The folders of `topic`, or of all topics, with one key prefix for each topic.
pub(in crate::remote) async fn homes(
    directory: &Directory,
    topic: Option<&str>,
) -> Result<Vec<Home>, Error> {
    let given = directory.site.key_prefix();
    let start = topic.map_or(given.to_owned(), |topic| format!("{given}{topic}-"));
    let mut homes = identify_all(directory, &start, topic).await?;
    if homes.is_empty() && topic.is_some() && given.is_empty() {
        homes = identify_all(directory, "", topic).await?;
    }
    homes.retain(|home| given.is_empty() || key_prefix(home) == given);

    // A shorter prefix comes first. The one that the address gives beats any other.
    homes.sort_by(|a, b| (&a.topic, key_prefix(a)).cmp(&(&b.topic, key_prefix(b))));
    let mut chosen: Vec<Home> = Vec::new();
    for home in homes {
        match chosen.last().filter(|it| it.topic == home.topic).map(key_prefix) {
            Some(first) if first != key_prefix(&home) && first == given => {}
            Some(first) if first != key_prefix(&home) => {
                let root = directory.client.address(&directory.site.root);
                let (topic, second) = (&home.topic, key_prefix(&home));
                let message = format!(
                    "topic {topic} is stored under several key prefixes: \
                     pass {root}{first} or {root}{second}"
                );
                return Err(Error::new(ErrorKind::Layout, message));
            }
            _ => chosen.push(home),
        }
    }
    Ok(chosen)
}

async fn identify_all(
    directory: &Directory,
    start: &str,
    topic: Option<&str>,
) -> Result<Vec<Home>, Error> {
    let folders = directory.children(&directory.site.root, start).await?;
    let homes = try_join_all(folders.into_iter().map(|it| identify(directory, it, topic))).await?;
    Ok(homes.into_iter().flatten().collect())
}

async fn identify(
    directory: &Directory,
    folder: String,
    wanted: Option<&str>,
) -> Result<Option<Home>, Error> {
    let named = names::with_id(names::split(&folder).1);
    let Some((stem, id)) = named.filter(|(stem, _)| stem.ends_with(wanted.unwrap_or(""))) else {
        return Ok(None);
    };
    let name = lock(&directory.aiven_topics.0).entry(folder.clone()).or_default().clone();
    let mut name = name.lock().await;
    if name.is_none() {
        *name = ask_manifests(directory, &folder, stem).await?;
    }
    let topic = name.clone().unwrap_or_else(|| as_named(directory, stem));
    let is_wanted = wanted.is_none_or(|wanted| *wanted == *topic);
    Ok(is_wanted.then_some(Home { folder, topic, id, partition: None }))
}

/// The topic of `folder`, unless it has no finished segment yet.
async fn ask_manifests(
    directory: &Directory,
    folder: &str,
    stem: &str,
) -> Result<Option<Arc<str>>, Error> {
    for partition in directory.children(folder, "").await? {
        let segments = directory.list_folder(&partition).await?.segments;
        for segment in segments.iter().take(WITNESSES) {
            let Stored::Aiven(upload) = &*segment.stored else { continue };
            let topic = match upload.manifest(&directory.client).await {
                Ok(manifest) => manifest.topic.as_deref(),
                Err(error) if matches!(error.kind(), ErrorKind::Vanished | ErrorKind::Changed) => {
                    None
                }
                Err(error) => return Err(error),
            };
            if let Some(topic) = topic.filter(|it| !it.is_empty() && stem.ends_with(it)) {
                return Ok(Some(topic.into()));
            }
        }
        if !segments.is_empty() {
            return Ok(Some(as_named(directory, stem)));
        }
    }
    Ok(None)
}

fn as_named(directory: &Directory, stem: &str) -> Arc<str> {
    stem.strip_prefix(directory.site.key_prefix()).unwrap_or(stem).into()
}

fn key_prefix(home: &Home) -> &str {
    let stem = names::with_id(names::split(&home.folder).1).map(|(stem, _)| stem);
    stem.and_then(|stem| stem.strip_suffix(&*home.topic)).unwrap_or("")
}
