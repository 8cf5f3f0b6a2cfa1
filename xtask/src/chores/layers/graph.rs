//! The dependency graph, from `cargo metadata`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::chores::cargo;

/// Packages by name. Two versions of one package count as one, which can only add edges.
#[derive(Debug, Default)]
pub(super) struct Graph {
    pub(super) members: BTreeMap<String, Member>,
    /// What each package needs in order to build, for members and outsiders alike.
    pub(super) dependencies: BTreeMap<String, BTreeSet<String>>,
}

/// A package of the workspace.
#[derive(Debug, Default)]
pub(super) struct Member {
    /// Whether it is under `crates/`.
    pub(super) is_layer: bool,
    pub(super) is_published: bool,
    pub(super) has_readme: bool,
    pub(super) has_example: bool,
    pub(super) dev_dependencies: BTreeSet<String>,
}

impl Graph {
    pub(super) fn load() -> Result<Self> {
        // Without a platform, Cargo would download the crates of every other one.
        let about = cargo::read(cargo::command().arg("-vV"))?;
        let host = about.lines().find_map(|line| line.strip_prefix("host: "));
        let mut command = cargo::command();
        command.args(["metadata", "--format-version=1", "--all-features", "--filter-platform"]);
        let json = cargo::read(command.arg(host.context("Cargo does not name its host")?))?;
        Self::from_metadata(&serde_json::from_str(&json)?).context("cannot read `cargo metadata`")
    }

    pub(super) fn from_metadata(metadata: &Value) -> Option<Self> {
        let mut graph = Self::default();
        let layers_dir = Path::new(metadata["workspace_root"].as_str()?).join("crates");
        let mut names = BTreeMap::new();
        for package in metadata["packages"].as_array()? {
            names.insert(package["id"].as_str()?, package["name"].as_str()?);
            if metadata["workspace_members"].as_array()?.contains(&package["id"]) {
                graph.add_member(package, &layers_dir)?;
            }
        }
        for node in metadata["resolve"]["nodes"].as_array()? {
            let from = names.get(node["id"].as_str()?)?;
            for edge in node["deps"].as_array()? {
                if edge["dep_kinds"].as_array()?.iter().any(|kind| kind["kind"] != "dev") {
                    graph.add_edge(from, names.get(edge["pkg"].as_str()?)?);
                }
            }
        }
        Some(graph)
    }

    /// Takes the edges as declared, so that those for other platforms count too.
    fn add_member(&mut self, package: &Value, layers_dir: &Path) -> Option<()> {
        let name = package["name"].as_str()?;
        let dir = Path::new(package["manifest_path"].as_str()?).parent()?;
        let mut member = Member {
            is_layer: dir.starts_with(layers_dir),
            is_published: package["publish"].as_array().is_none_or(|to| !to.is_empty()),
            has_readme: dir.join("README.md").is_file(),
            has_example: package["targets"].as_array()?.iter().any(|it| it["kind"][0] == "example"),
            dev_dependencies: BTreeSet::new(),
        };
        for dependency in package["dependencies"].as_array()? {
            let to = dependency["name"].as_str()?;
            if dependency["kind"] == "dev" {
                member.dev_dependencies.insert(to.to_owned());
            } else {
                self.add_edge(name, to);
            }
        }
        self.members.insert(name.to_owned(), member);
        Some(())
    }

    pub(super) fn add_edge(&mut self, from: &str, to: &str) {
        self.dependencies.entry(from.to_owned()).or_default().insert(to.to_owned());
    }

    pub(super) fn dependencies_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.dependencies.get(name).into_iter().flatten().map(String::as_str)
    }

    /// A shortest chain of dependencies, with both ends.
    pub(super) fn path<'a>(&'a self, from: &'a str, to: &str) -> Option<Vec<&'a str>> {
        let mut seen = BTreeSet::from([from]);
        let mut queue = VecDeque::from([(from, vec![from])]);
        while let Some((last, path)) = queue.pop_front() {
            if last == to {
                return Some(path);
            }
            for next in self.dependencies_of(last).filter(|next| seen.insert(next)) {
                queue.push_back((next, [&path[..], &[next]].concat()));
            }
        }
        None
    }
}
