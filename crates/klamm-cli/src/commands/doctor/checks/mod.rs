//! From facts to findings. Nothing here reads a file or a socket.

mod client;
mod cluster;
mod host;
mod jvm;
mod lag;

pub(super) use self::client::section as client;
use super::facts::{Cluster, Config, Fact, Local, Process};
use super::finding::Section;
use super::size::Size;

const NO_PROCESS: &str = "no process that this user can see runs kafka.Kafka; run this on a \
     broker's host, or mount that and give --root";
const NO_FOLDER: &str = "no broker on this host names a log folder; give one with --log-dir";

pub(super) fn local(local: &Fact<Local>) -> Vec<Section> {
    let local = match local {
        Ok(local) => local,
        Err(why) => {
            let checks = ["host", "log-folder", "broker-process"].into_iter();
            return vec![
                checks.fold(Section::new("host"), |it, name| it.with(name, Err(why.clone()))),
            ];
        }
    };
    let mut top = Section::new("host")
        .with("swappiness", host::swappiness(&local.host))
        .with("max-map-count", host::max_map_count(&local.host));
    let processes = local.processes.as_deref().unwrap_or_default();
    if processes.iter().all(is_controller) {
        let segment = local.unseen.first().map_or(Ok(Config::DEFAULT_SEGMENT), Config::segment);
        top = top
            .with("open-files", host::inherited_files(&local.host))
            .with("page-cache", host::page_cache(local, None, segment));
    }
    if processes.is_empty() {
        let why = local.processes.as_ref().err().map_or(NO_PROCESS, String::as_str);
        top = top.with("broker-process", Err(why.to_owned()));
    }
    let (folders, mut sections) = (local.folders(), Vec::new());
    if folders.is_empty() {
        top = top.with("log-folder", Err(NO_FOLDER.to_owned()));
    }
    for folder in folders {
        match folder {
            Ok(folder) => sections.push(host::folder(&folder)),
            Err(why) => top = top.with("log-folder", Err(why)),
        }
    }
    sections.insert(0, top);
    sections.extend(processes.iter().map(|it| process(local, it)));
    sections
}

/// `cluster` is `None` if no broker was named.
pub(super) fn cluster(
    cluster: Option<&Result<Cluster, klamm::Error>>,
    page_cache: Option<Size>,
) -> Vec<Section> {
    let why = match cluster {
        Some(Ok(it)) => {
            return vec![cluster::brokers(it), cluster::topics(it), lag::section(it, page_cache)];
        }
        Some(Err(error)) => error.to_string(),
        None => "name a broker with -b to check brokers, topics and groups".to_owned(),
    };
    vec![Section::new("cluster").with("cluster", Err(why))]
}

fn process(local: &Local, process: &Process) -> Section {
    let java = process.java.as_ref().map(|it| format!(", on Java {it}")).unwrap_or_default();
    let section = Section::new(format_args!("broker process {}{java}", process.pid));
    if is_controller(process) {
        let why = "it is only a controller, and the advice is for brokers";
        return section.with("broker-process", Err(why.to_owned()));
    }
    let unseen = |why| Err(format!("it may have options that are not taken into account: {why}"));
    let section = process.gaps.iter().fold(section, |it, why| it.with("jvm-options", unseen(why)));
    let segment = process.config.as_ref().map_err(String::clone).and_then(Config::segment);
    section
        .with("heap", jvm::heap(&process.jvm))
        .with("collector", jvm::collector(&process.jvm))
        .with("region-size", jvm::region(process))
        .with("full-gc", jvm::full_gcs(&process.gc_log))
        .with("open-files", host::open_files(process))
        .with("page-cache", host::page_cache(local, Some(process), segment))
}

fn is_controller(process: &Process) -> bool {
    process.config.as_ref().is_ok_and(Config::is_only_controller)
}
