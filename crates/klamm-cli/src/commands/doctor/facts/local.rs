//! This host, the brokers on it, and which of a cluster's brokers those are.

use std::net::IpAddr;
use std::path::Path;

use super::{Broker, Cluster, Config, Fact, Folder, Host, Process, Root};
use crate::commands::doctor::size::Size;

#[derive(Debug)]
pub(crate) struct Local {
    pub(crate) host: Host,
    pub(crate) processes: Fact<Vec<Process>>,
    /// The settings of the cluster's brokers that are here, though no process was seen for them.
    pub(crate) unseen: Vec<Config>,
    named_folders: Vec<Folder>,
}

impl Local {
    pub(crate) fn new(
        host: Host,
        processes: Fact<Vec<Process>>,
        named_folders: Vec<Folder>,
    ) -> Self {
        Self { host, processes, unseen: Vec::new(), named_folders }
    }

    /// Those that the user named, or else those of the brokers.
    pub(crate) fn folders(&self) -> Vec<Fact<Folder>> {
        if !self.named_folders.is_empty() {
            return self.named_folders.iter().cloned().map(Ok).collect();
        }
        let of_processes = self.processes.iter().flatten().map(Process::folders);
        let of_unseen = self.unseen.iter().map(|config| {
            Ok(config.log_dirs()?.iter().map(|it| self.host.folder(Path::new(it))).collect())
        });
        let each = |folders: Fact<Vec<_>>| match folders {
            Ok(folders) => folders.into_iter().map(Ok).collect(),
            Err(why) => vec![Err(why)],
        };
        of_processes.chain(of_unseen).flat_map(each).collect()
    }

    /// The most that the page cache can hold of a broker's files.
    pub(crate) fn page_cache(&self, process: Option<&Process>) -> Fact<Size> {
        let available = self.host.available.clone()?;
        let Some((process, limit)) = process.and_then(|it| Some((it, it.memory_limit?))) else {
            return Ok(available);
        };
        Ok(available.min(Size(limit.0.saturating_sub(process.jvm.heap.clone()?.value.0))))
    }

    /// Lets each side fill in the other. A broker's answer has the settings that were changed while it
    /// ran, and its file serves when it gives no answer.
    pub(crate) fn meet(&mut self, cluster: &mut Cluster) {
        let largest_in_topics = cluster.largest_message();
        for broker in &mut cluster.brokers {
            let place = Place { cluster_id: cluster.id.as_deref(), host: &self.host, broker };
            let found = self.processes.iter().flatten().position(|it| place.is_served_by(it));
            if let (Some(index), Ok(processes)) = (found, &mut self.processes) {
                let process = &mut processes[index];
                if broker.config.is_ok() {
                    process.config = broker.config.clone();
                } else if process.config.is_ok() {
                    (broker.config, broker.is_from_file) = (process.config.clone(), true);
                }
                process.largest_in_topics = largest_in_topics.clone();
            } else if let Ok(config) = &broker.config
                && place.has_folder(&self.host.root, config, |dir| Ok(dir.into()))
            {
                self.unseen.push(config.clone());
            } else {
                continue;
            }
            let process = found.and_then(|index| self.processes.as_ref().ok()?.get(index));
            broker.page_cache = self.page_cache(process).ok();
        }
    }
}

/// Tells whether a cluster's broker is on this host.
struct Place<'a> {
    cluster_id: Option<&'a str>,
    host: &'a Host,
    broker: &'a Broker,
}

impl Place<'_> {
    fn is_served_by(&self, process: &Process) -> bool {
        let (Ok(files), Ok(config)) = (&process.view.files, &process.config) else { return false };
        config.may_listen_on(self.broker.address.port())
            && self.has_folder(files, config, |dir| process.view.absolute(dir))
    }

    /// An address says little, as loopback may be a tunnel. A log folder names its broker, and since
    /// Kafka 2.4 its cluster.
    fn has_folder(
        &self,
        files: &Root,
        config: &Config,
        absolute: impl Fn(&str) -> Fact<std::path::PathBuf>,
    ) -> bool {
        let owner =
            |dir: &str| Config::parse(&files.read(absolute(dir)?.join("meta.properties"))?, &[]);
        let mut owners = config.log_dirs().unwrap_or_default().into_iter().flat_map(owner);
        owners.any(|owner| {
            let is_same_cluster = match owner.text("cluster.id").zip(self.cluster_id) {
                Some((theirs, ours)) => theirs == ours,
                None => self.has_our_name(),
            };
            is_same_cluster && owner.id() == Some(self.broker.id.0)
        })
    }

    fn has_our_name(&self) -> bool {
        let name = self.broker.address.host();
        let is_ours = |ours: &str| name.split('.').next() == ours.split('.').next();
        match name.parse::<IpAddr>() {
            Ok(address) => address.is_loopback(),
            Err(_) => name == "localhost" || self.host.name.as_deref().is_some_and(is_ours),
        }
    }
}
