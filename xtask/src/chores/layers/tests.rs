use serde_json::json;

use super::check::violations;
use super::graph::{Graph, Member};
use super::table::{LAYERS, height};

/// A workspace with every edge that the table allows.
fn sound() -> Graph {
    let mut graph = Graph::default();
    for layer in LAYERS {
        let member = Member {
            is_layer: true,
            is_published: true,
            has_readme: true,
            has_example: true,
            ..Member::default()
        };
        graph.members.insert(layer.name.to_owned(), member);
        for used in layer.uses.iter().chain((!layer.sans_io).then_some(&"tokio")) {
            graph.add_edge(layer.name, used);
        }
    }
    graph.members.extend(["xtask", "klamm-fuzz"].map(|name| (name.into(), Member::default())));
    graph
}

fn with_edges(edges: &[(&str, &str)]) -> Vec<String> {
    let mut graph = sound();
    edges.iter().for_each(|(from, to)| graph.add_edge(from, to));
    violations(&graph)
}

fn with_change(name: &str, change: impl FnOnce(&mut Member)) -> Vec<String> {
    let mut graph = sound();
    change(graph.members.entry(name.to_owned()).or_default());
    violations(&graph)
}

fn with_dev_edge(from: &str, to: &str) -> Vec<String> {
    with_change(from, |member| member.dev_dependencies.extend([to.to_owned()]))
}

#[test]
fn this_workspace_keeps_its_layers() {
    super::run().unwrap();
}

#[test]
fn the_table_is_sound_and_points_downward() {
    assert_eq!(violations(&sound()), [""; 0]);
    for (own, layer) in LAYERS.iter().enumerate() {
        assert!(layer.uses.iter().all(|used| height(used).unwrap() < own), "{layer:?}");
    }
}

#[test]
fn refuses_edges_outside_the_table() {
    for (from, to) in [
        ("klamm-wire", "klamm-pool"),
        ("klamm-pool", "klamm-wire"),
        ("klamm-compress", "klamm-pool"),
        ("klamm-records", "klamm-pool"),
        ("klamm-protocol", "klamm-records"),
        ("klamm-testkit", "klamm-fetch"),
        ("klamm-cluster", "klamm-records"),
        ("klamm-cluster", "klamm-chunk"),
        ("klamm-cluster", "klamm-fetch"),
        ("klamm", "klamm-testkit"),
        ("klamm", "klamm-fuzz"),
        ("klamm-cli", "klamm-wire"),
    ] {
        assert_eq!(with_edges(&[(from, to)]), [format!("{from} may not depend on {to}")]);
    }
}

#[test]
fn finds_tokio_behind_other_crates() {
    assert_eq!(
        with_edges(&[("klamm-chunk", "a"), ("a", "b"), ("b", "a"), ("b", "tokio")]),
        ["klamm-chunk may not reach tokio: klamm-chunk -> a -> b -> tokio"]
    );
    for name in ["wire", "pool", "compress", "records", "protocol"].map(|it| format!("klamm-{it}"))
    {
        let expected = format!("{name} may not reach tokio: {name} -> tokio");
        assert!(with_edges(&[(&name, "tokio")]).contains(&expected));
    }
}

#[test]
fn keeps_dev_only_crates_out_of_builds() {
    for (from, to) in [("klamm-fuzz", "klamm-malloc-count"), ("klamm-cli", "xtask")] {
        let expected = format!("{from} may have {to} only as a dev-dependency");
        assert_eq!(with_edges(&[(from, to)]), [expected]);
    }
}

#[test]
fn lets_tests_look_down_or_at_helpers() {
    for to in
        ["klamm-pool", "klamm-records", "klamm-testkit", "klamm-malloc-count", "xtask", "tokio"]
    {
        assert_eq!(with_dev_edge("klamm-records", to), [""; 0]);
    }
    for to in ["klamm-protocol", "klamm", "klamm-fuzz"] {
        let expected =
            format!("the tests of klamm-records may not use {to}, which is not below it");
        assert_eq!(with_dev_edge("klamm-records", to), [expected]);
    }
}

#[test]
fn refuses_an_unlisted_crate() {
    assert_eq!(
        with_change("klamm-new", |member| member.is_layer = true),
        ["klamm-new is missing from xtask/src/chores/layers/table.rs"]
    );
}

#[test]
fn wants_a_readme_and_an_example_where_published() {
    let strip = |member: &mut Member| (member.has_readme, member.has_example) = (false, false);
    assert_eq!(with_change("klamm", strip), ["klamm has no README.md", "klamm has no example"]);
    assert_eq!(with_change("klamm-cli", strip), ["klamm-cli has no README.md"]);
    assert_eq!(with_change("klamm-malloc-count", |member| *member = Member::default()), [""; 0]);
}

#[test]
fn reads_edges_by_kind_from_metadata() {
    let edge = |to, kind: Option<&str>| json!({ "pkg": to, "dep_kinds": [{ "kind": kind }] });
    let graph = Graph::from_metadata(&json!({
        "workspace_root": "/w",
        "workspace_members": ["#a"],
        "packages": [
            {
                "id": "#a", "name": "a", "manifest_path": "/w/crates/a/Cargo.toml", "publish": [],
                "targets": [{ "kind": ["lib"] }, { "kind": ["example"] }],
                "dependencies": [{ "name": "b", "kind": "build" }, { "name": "d", "kind": "dev" }],
            },
            { "id": "#b", "name": "b" },
            { "id": "#c", "name": "c" },
            { "id": "#d", "name": "d" },
        ],
        "resolve": { "nodes": [
            { "id": "#a", "deps": [edge("#b", Some("build")), edge("#d", Some("dev"))] },
            { "id": "#b", "deps": [edge("#c", None)] },
        ] },
    }));
    let graph = graph.unwrap();
    assert_eq!(graph.path("a", "c"), Some(vec!["a", "b", "c"]));
    assert_eq!(graph.path("a", "d"), None);
    let member = &graph.members["a"];
    assert!(member.is_layer && member.has_example && !member.is_published && !member.has_readme);
    assert!(member.dev_dependencies.contains("d"));
}
