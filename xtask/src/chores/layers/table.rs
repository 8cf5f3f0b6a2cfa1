//! The layering itself. A new edge here is a change of design.

/// What one crate under `crates/` may use.
#[derive(Debug)]
pub(super) struct Layer {
    pub(super) name: &'static str,
    /// The workspace crates that it may depend on.
    pub(super) uses: &'static [&'static str],
    /// Whether it must not reach tokio, even through other crates.
    pub(super) sans_io: bool,
}

const WIRE: &str = "klamm-wire";
const POOL: &str = "klamm-pool";
const COMPRESS: &str = "klamm-compress";
const RECORDS: &str = "klamm-records";
const PROTOCOL: &str = "klamm-protocol";
const TESTKIT: &str = "klamm-testkit";
const CHUNK: &str = "klamm-chunk";
const CLUSTER: &str = "klamm-cluster";
const FETCH: &str = "klamm-fetch";
const GROUP: &str = "klamm-group";
const PRODUCE: &str = "klamm-produce";
const SEGMENT: &str = "klamm-segment";
const KLAMM: &str = "klamm";
pub(super) const CLI: &str = "klamm-cli";
const MALLOC_COUNT: &str = "klamm-malloc-count";
const XTASK: &str = "xtask";

/// Lowest first.
pub(super) const LAYERS: &[Layer] = &[
    sans_io(MALLOC_COUNT, &[]),
    sans_io(WIRE, &[]),
    sans_io(POOL, &[]),
    sans_io(COMPRESS, &[]),
    sans_io(RECORDS, &[WIRE, COMPRESS]),
    sans_io(PROTOCOL, &[WIRE]),
    with_io(TESTKIT, &[RECORDS, PROTOCOL]),
    sans_io(CHUNK, &[WIRE, POOL, RECORDS]),
    with_io(CLUSTER, &[PROTOCOL]),
    with_io(FETCH, &[POOL, RECORDS, PROTOCOL, CHUNK, CLUSTER]),
    with_io(GROUP, &[PROTOCOL, CHUNK, CLUSTER]),
    with_io(PRODUCE, &[POOL, RECORDS, PROTOCOL, CLUSTER]),
    with_io(SEGMENT, &[WIRE, POOL, RECORDS, CHUNK]),
    with_io(KLAMM, &[COMPRESS, PROTOCOL, CHUNK, CLUSTER, FETCH, GROUP, PRODUCE, SEGMENT]),
    with_io(CLI, &[KLAMM, TESTKIT]),
];

/// The tests of any layer may use these.
pub(super) const TEST_HELPERS: [&str; 3] = [TESTKIT, MALLOC_COUNT, XTASK];

/// These may be dev-dependencies only, anywhere in the workspace.
pub(super) const DEV_ONLY: [&str; 2] = [MALLOC_COUNT, XTASK];

/// The place of `name` in [`LAYERS`].
pub(super) fn height(name: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.name == name)
}

const fn sans_io(name: &'static str, uses: &'static [&'static str]) -> Layer {
    Layer { name, uses, sans_io: true }
}

const fn with_io(name: &'static str, uses: &'static [&'static str]) -> Layer {
    Layer { name, uses, sans_io: false }
}
