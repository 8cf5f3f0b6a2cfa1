//! What a crate promises, read from rustdoc's JSON of its public items.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// The keys that list the parts of a type, a variant, a trait or an impl.
const PARTS: [&str; 6] = ["fields", "tuple", "variants", "impls", "implementations", "items"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Promise {
    /// A name in a module, even one that comes from another crate.
    Name(String),
    /// The types and bounds of an item, in a form that is only fit for comparing.
    Signature {
        path: String,
        shape: String,
    },
    Feature(String),
    DefaultFeature(String),
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(path) => write!(f, "the name {path}"),
            Self::Signature { path, .. } => write!(f, "the signature of {path}"),
            Self::Feature(name) => write!(f, "the feature {name}"),
            Self::DefaultFeature(name) => write!(f, "the default feature {name}"),
        }
    }
}

pub(super) fn read(json: &Path) -> Result<BTreeSet<Promise>> {
    let doc: Value = serde_json::from_slice(&fs::read(json)?)?;
    let mut walk = Walk { index: &doc["index"], promises: BTreeSet::new() };
    let root = &walk.item(&doc["root"])["inner"]["module"];
    walk.module(root, "")
        .with_context(|| format!("{} has a form that is not known", json.display()))?;
    Ok(walk.promises)
}

struct Walk<'a> {
    index: &'a Value,
    promises: BTreeSet<Promise>,
}

impl<'a> Walk<'a> {
    /// Null for an item that is private, hidden or another crate's.
    fn item(&self, id: &Value) -> &'a Value {
        &self.index[id.to_string()]
    }

    fn module(&mut self, module: &Value, prefix: &str) -> Option<()> {
        for id in module["items"].as_array()? {
            let member = self.item(id);
            let import = &member["inner"]["use"];
            let item = if import.is_null() { member } else { self.item(&import["id"]) };
            let name = member["name"].as_str().or(import["name"].as_str())?;
            let (path, inner) = (format!("{prefix}{name}"), &item["inner"]["module"]);
            if inner.is_null() {
                self.signatures(item, &path);
            } else if import["is_glob"] == true {
                self.module(inner, prefix)?;
                continue;
            } else {
                self.module(inner, &format!("{path}::"))?;
            }
            self.promises.insert(Promise::Name(path));
        }
        Some(())
    }

    fn signatures(&mut self, item: &Value, path: &str) {
        let Some((kind, inner)) = item["inner"].as_object().and_then(|it| it.iter().next()) else {
            return;
        };
        let mut path = path.to_owned();
        let types = match kind.as_str() {
            "function" => {
                let (sig, is_async) = (&inner["sig"], &inner["header"]["is_async"]);
                let inputs = sig["inputs"].as_array().into_iter().flatten();
                let inputs = Value::from_iter(inputs.map(|named| named[1].clone()));
                json!([is_async, inner["generics"], inputs, sig["output"]])
            }
            "struct_field" => inner.clone(),
            // A blanket impl follows from the others, and cargo-semver-checks sees `Send` and `Sync`.
            "impl" if inner["is_synthetic"] == true || !inner["blanket_impl"].is_null() => return,
            "impl" => {
                if let Some(name) = inner["trait"]["path"].as_str().map(last_segment) {
                    // Only the trait lists its impls for the types of other crates.
                    let owner = if last_segment(&path) == name { "_" } else { &path };
                    path = format!("<{owner} as {name}>");
                }
                json!([inner["generics"], inner["trait"], inner["for"]])
            }
            _ => json!([inner["type"], inner["bounds"]]),
        };
        for part in parts(inner).into_iter().map(|id| self.item(id)).collect::<Vec<_>>() {
            // The trait sets these signatures, and an impl may leave one to the trait's default.
            if inner["trait"].is_object() && part["inner"]["function"].is_object() {
                continue;
            }
            let name = part["name"].as_str();
            self.signatures(part, &name.map_or(path.clone(), |name| format!("{path}::{name}")));
        }
        self.promises.insert(Promise::Signature { path, shape: shape(&types).to_string() });
    }
}

/// Fields lie below `kind`, at a depth that depends on the kind.
fn parts(inner: &Value) -> Vec<&Value> {
    let holders = [inner, &inner["kind"], &inner["kind"]["plain"], &inner["kind"]["struct"]];
    let lists = holders.into_iter().flat_map(|holder| PARTS.map(|key| &holder[key]));
    lists.filter_map(Value::as_array).flatten().collect()
}

/// Leaves out what changes when a type only moves, or is imported in another way.
fn shape(types: &Value) -> Value {
    match types {
        Value::Array(members) => members.iter().map(shape).collect(),
        Value::Object(members) => {
            let members = members.iter().filter(|(key, _)| *key != "id");
            Value::from_iter(members.map(|(key, value)| match value.as_str() {
                Some(path) if key == "path" => (key, last_segment(path).into()),
                _ => (key, shape(value)),
            }))
        }
        other => other.clone(),
    }
}

fn last_segment(path: &str) -> &str {
    path.rsplit_once("::").map_or(path, |(_, last)| last)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const RELEASED: &str = "
        pub use std::time::Duration;
        pub use inner::{Client, Event};
        pub const LIMIT: u32 = 1;
        pub type Id = i16;
        pub trait Source { fn poll(&mut self, wait: Duration) -> bool; }
        impl Source for f64 { fn poll(&mut self, _: Duration) -> bool { true } }
        pub mod store { pub struct Range { pub start: u64 } }
        #[doc(hidden)] pub fn internal(secret: u8) {}
        mod inner {
            pub enum Event { Reset(i64), Lost { count: usize } }
            pub struct Client { retries: i8 }
            impl Client {
                pub fn seek<T: Copy>(&self, offset: i32, wait: std::time::Duration) -> Option<T> { None }
                fn private(&self, flag: char) {}
            }
            impl Iterator for Client { type Item = f32; fn next(&mut self) -> Option<f32> { None } }
            impl From<u16> for Client { fn from(_: u16) -> Self { Self { retries: 0 } } }
        }";

    fn promises(source: &str) -> BTreeSet<Promise> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("sample.rs"), source).unwrap();
        let mut rustdoc = Command::new(Path::new(env!("CARGO")).with_file_name("rustdoc"));
        rustdoc
            .current_dir(&folder)
            .env("RUSTC_BOOTSTRAP", "1")
            .args(super::super::JSON.split(' '));
        assert!(rustdoc.args(["--edition=2024", "sample.rs"]).status().unwrap().success());
        read(&folder.path().join("doc/sample.json")).unwrap()
    }

    fn lost(edits: &[(&str, &str)]) -> Vec<String> {
        let edited = edits.iter().fold(RELEASED.to_owned(), |source, (from, to)| {
            assert!(source.contains(from), "{from}");
            source.replace(from, to)
        });
        promises(RELEASED).difference(&promises(&edited)).map(Promise::to_string).collect()
    }

    #[test]
    fn a_changed_type_is_seen_in_every_kind_of_item() {
        let types = ["u32", "i16", "bool", "u64", "i64", "usize", "i32", "f32", "f64", "u16"];
        let paths = [
            "<Client as From>",
            "<Client as Iterator>::Item",
            "<_ as Source>",
            "Client::seek",
            "Event::Lost::count",
            "Event::Reset::0",
            "Id",
            "LIMIT",
            "Source::poll",
            "store::Range::start",
        ];
        assert_eq!(
            lost(&types.map(|it| (it, "u128"))),
            paths.map(|path| format!("the signature of {path}"))
        );
    }

    #[test]
    fn a_tighter_bound_and_a_lost_re_export_are_seen() {
        assert_eq!(
            lost(&[("T: Copy", "T: Copy + Send"), ("pub use std", "use std")]),
            ["the name Duration", "the signature of Client::seek"]
        );
    }

    #[test]
    fn what_a_program_cannot_see_may_change() {
        let edits = [
            ("inner", "moved"),
            ("offset", "position"),
            ("wait: std::time::", "wait: crate::"),
            ("= 1", "= 2"),
            ("u8", "u128"),
            ("i8", "u128"),
            ("char", "u128"),
            ("fn private", "pub fn added"),
        ];
        assert_eq!(lost(&edits), [""; 0]);
    }
}
