//! Holding a graph against the table.

use super::graph::{Graph, Member};
use super::table::{self, CLI, DEV_ONLY, LAYERS, TEST_HELPERS};

/// A sentence for each broken rule.
pub(super) fn violations(graph: &Graph) -> Vec<String> {
    let mut found = Vec::new();
    for (name, member) in &graph.members {
        for helper in graph.dependencies_of(name).filter(|used| DEV_ONLY.contains(used)) {
            found.push(format!("{name} may have {helper} only as a dev-dependency"));
        }
        if let Some(height) = table::height(name) {
            check_dependencies(graph, height, &mut found);
            check_dev_dependencies(graph, height, member, &mut found);
        } else if member.is_layer {
            found.push(format!("{name} is missing from xtask/src/chores/layers/table.rs"));
        }
        if member.is_published && !member.has_readme {
            found.push(format!("{name} has no README.md"));
        }
        if member.is_published && !member.has_example && name != CLI {
            found.push(format!("{name} has no example"));
        }
    }
    found
}

fn check_dependencies(graph: &Graph, height: usize, found: &mut Vec<String>) {
    let layer = &LAYERS[height];
    for used in graph.dependencies_of(layer.name) {
        let is_judged_here = graph.members.contains_key(used) && !DEV_ONLY.contains(&used);
        if is_judged_here && !layer.uses.contains(&used) {
            found.push(format!("{} may not depend on {used}", layer.name));
        }
    }
    if layer.sans_io
        && let Some(path) = graph.path(layer.name, "tokio")
    {
        found.push(format!("{} may not reach tokio: {}", layer.name, path.join(" -> ")));
    }
}

fn check_dev_dependencies(graph: &Graph, height: usize, member: &Member, found: &mut Vec<String>) {
    for used in member.dev_dependencies.iter().filter(|used| graph.members.contains_key(*used)) {
        // A crate may name itself, which is how its tests switch a feature on.
        let is_below = table::height(used).is_some_and(|other| other <= height);
        if !is_below && !TEST_HELPERS.contains(&used.as_str()) {
            let name = LAYERS[height].name;
            found.push(format!("the tests of {name} may not use {used}, which is not below it"));
        }
    }
}
