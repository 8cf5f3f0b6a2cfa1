//! Finding the one site at or near an address, a folder level at a time.

use std::mem;

use futures_util::future::try_join_all;

use super::client::Client;
use super::site::Site;
use super::{Layout, names};
use crate::{Error, ErrorKind};

/// The deepest layout has three levels, which leaves three for the address to be too short by.
const MAX_DEPTH: usize = 6;
/// Pages of folders that no site accounts for. It bounds the search of an unrelated bucket.
const MAX_PAGES: usize = 256;

/// The site that the store's prefix leads to.
pub(super) async fn site(client: &Client, wanted: Option<Layout>) -> Result<Site, Error> {
    let prefix = client.prefix().trim_end_matches('/');
    let start = if prefix.is_empty() { String::new() } else { format!("{prefix}/") };
    let mut search = Search::new(client, &start);
    search.run().await?;
    if search.is_blank && !prefix.is_empty() {
        search.run_as_key_prefix(prefix).await?;
    }
    search.conclude(wanted)
}

struct Search<'a> {
    client: &'a Client,
    start: &'a str,
    /// A stack, so that a site is found before its other folders would be opened.
    pending: Vec<String>,
    /// Each with an address that selects it.
    found: Vec<(Site, String)>,
    pages: usize,
    is_cut_short: bool,
    is_blank: bool,
    stray: Option<String>,
}

impl<'a> Search<'a> {
    fn new(client: &'a Client, start: &'a str) -> Self {
        let (pending, found) = (vec![start.to_owned()], Vec::new());
        let (is_cut_short, is_blank) = (false, true);
        Self { client, start, pending, found, pages: 0, is_cut_short, is_blank, stray: None }
    }

    async fn run(&mut self) -> Result<(), Error> {
        let mut denial = None;
        while let Some(folder) = self.pending.pop() {
            if self.sites().any(|site| site.owns(&folder) || site.is_cluster_folder(&folder)) {
                continue;
            }
            if self.is_hash_folder(&folder) {
                self.pending.push(folder);
                self.open_hash_folders().await?;
            } else if let Err(error) = self.open(&folder).await {
                // A folder such as `lost+found` must not hide its neighbours.
                if error.kind() != ErrorKind::Denied {
                    return Err(error);
                }
                denial.get_or_insert(error);
            }
        }
        denial.filter(|_| self.found.is_empty()).map_or(Ok(()), Err)
    }

    /// Aiven's key prefix is joined to the topic without a separator, so it need not be a folder.
    async fn run_as_key_prefix(&mut self, prefix: &str) -> Result<(), Error> {
        self.pending = self.client.list(prefix, false).await?.folders;
        self.pending.retain(|folder| names::with_id(names::split(folder).1).is_some());
        self.run().await?;
        let root = names::split(prefix).0;
        self.found.retain(|(site, _)| site.layout == Layout::Aiven && site.root == root);
        self.found.iter_mut().for_each(|(site, _)| site.scope = prefix.to_owned());
        self.stray = None;
        Ok(())
    }

    async fn open(&mut self, folder: &str) -> Result<(), Error> {
        let (mut children, mut next) = (Vec::new(), None);
        loop {
            if self.pages == MAX_PAGES {
                self.is_cut_short = true;
                break;
            }
            self.pages += 1;
            let page = self.client.page(folder, false, next.as_deref()).await?;
            self.is_blank &= page.objects.is_empty() && page.folders.is_empty();
            if let Some(site) = page.objects.iter().find_map(|object| Site::of(&object.key)) {
                self.add(site, folder);
                return Ok(());
            }
            let stray = page.objects.into_iter().find(|object| object.size > 0);
            self.stray = self.stray.take().or(stray.map(|object| object.key));
            children.extend(page.folders);
            next = page.next;
            if next.is_none() {
                break;
            }
        }
        if folder.matches('/').count() < self.start.matches('/').count() + MAX_DEPTH {
            // Last on the stack, and so first in turn, are the names that look like a layout's.
            children
                .sort_by_cached_key(|child| (is_promising(names::split(child).1), child.clone()));
            self.pending.extend(children);
        }
        Ok(())
    }

    /// Any hash folder may hold another cluster. There can be thousands, so they go side by side.
    async fn open_hash_folders(&mut self) -> Result<(), Error> {
        let hashes: Vec<_>;
        (hashes, self.pending) =
            mem::take(&mut self.pending).into_iter().partition(|it| self.is_hash_folder(it));
        for page in try_join_all(hashes.iter().map(|it| self.client.list(it, false))).await? {
            self.pending.extend(page.folders);
        }
        Ok(())
    }

    fn add(&mut self, mut site: Site, partition_folder: &str) {
        let is_inside = self.start.len() > site.root.len();
        let address = match site.hashing {
            Some(_) => names::split(partition_folder).0.to_owned(),
            None => site.root.clone(),
        };
        // One hash folder has only some of a cluster's partitions, so it stands for all of them.
        if is_inside && (site.hashing.is_none() || self.start == partition_folder) {
            site.scope = self.start.to_owned();
        }
        // A folder that is named like a hash, and matched one partition's by chance, is not one.
        self.found.retain(|(known, _)| !known.is_cluster_folder(&site.root));
        self.found.push((site, address));
    }

    fn conclude(mut self, wanted: Option<Layout>) -> Result<Site, Error> {
        let here = self.client.address(self.client.prefix());
        let all = self.choices();
        self.found.retain(|(site, _)| wanted.is_none_or(|layout| layout == site.layout));
        // No longer address could select the site that is right here over one of its kind below.
        let is_here = |site: &Site| site.root.len() <= self.start.len();
        let exact = self.sites().find(|site| is_here(site) && site.hashing.is_none());
        if let Some(exact) = exact.cloned() {
            self.found.retain(|(site, _)| site.layout != exact.layout || *site == exact);
        }

        let problem = match (self.found.as_slice(), wanted, &self.stray) {
            ([(site, _)], ..) if !self.is_cut_short || is_here(site) => return Ok(site.clone()),
            ([_, _, ..], ..) => format!(
                "holds the segments of several clusters or layouts: pass one of {}",
                self.choices()
            ),
            _ if self.is_cut_short => {
                "has too many folders to search: pass the one that the uploader writes to".into()
            }
            (_, Some(layout), _) if !all.is_empty() => {
                format!("has no segments in the {layout} layout, only {all}")
            }
            (.., Some(key)) => format!(
                "has no segments in a known layout (pinterest, kip405, aiven), only such as {key:?}"
            ),
            _ => return Err(Error::new(ErrorKind::NotFound, format!("{here} holds no segments"))),
        };
        Err(Error::new(ErrorKind::Layout, format!("{here} {problem}")))
    }

    fn choices(&self) -> String {
        let choice =
            |(site, at): &(Site, String)| format!("{} ({})", self.client.address(at), site.layout);
        let mut choices: Vec<_> = self.found.iter().map(choice).collect();
        choices.sort();
        choices.join(", ")
    }

    fn sites(&self) -> impl Iterator<Item = &Site> {
        self.found.iter().map(|(site, _)| site)
    }

    fn is_hash_folder(&self, folder: &str) -> bool {
        self.sites().any(|site| site.is_hash_folder(folder))
    }
}

fn is_promising(name: &str) -> bool {
    name == "kafka-tiered-storage"
        || name.bytes().all(|byte| byte.is_ascii_digit())
        || names::with_id(name).is_some()
        || names::partition(name).is_some()
}
