//! Turns each Rust block of the README and the manual into a function. As doctests, the blocks would
//! need hidden lines, which a Markdown viewer shows.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=..");
    let mut pages = vec![PathBuf::from("../../README.md"), PathBuf::from("../../CONTRIBUTING.md")];
    pages.iter().for_each(|page| println!("cargo::rerun-if-changed={}", page.display()));
    for entry in fs::read_dir("..")? {
        pages.extend(Some(entry?.path()).filter(|it| it.extension().is_some_and(|it| it == "md")));
    }

    let mut code = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        let text = fs::read_to_string(&page)?;
        let mut lines = text.lines().zip(1..);
        while let Some((_, number)) = lines.find(|(line, _)| line.trim().starts_with("```rust")) {
            let (name, given) = (
                name.to_lowercase(),
                "Given { consumer, error, event, database, identity, password }: Given",
            );
            writeln!(code, "async fn {name}_line_{number}({given}) -> Outcome {{")?;
            for (line, _) in lines.by_ref().take_while(|(line, _)| line.trim() != "```") {
                writeln!(code, "{line}")?;
            }
            code.push_str("Ok(())\n}\n");
        }
    }
    assert!(!code.is_empty(), "no example was found");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("examples.rs"), code)?)
}
