//! `cargo xtask layers`.

mod check;
mod graph;
mod table;

use anyhow::{Result, ensure};

pub(crate) fn run() -> Result<()> {
    let violations = check::violations(&graph::Graph::load()?);
    ensure!(violations.is_empty(), "the layering is broken:\n  {}", violations.join("\n  "));
    println!("The layering holds");
    Ok(())
}

#[cfg(test)]
mod tests;
