//! Finding the Java that a Kafka version needs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{cache, conda};
use crate::paths;

/// Java 17 or later, from `JAVA_HOME`, the `PATH` or the usual folders.
pub(super) fn modern() -> Result<PathBuf> {
    let home = paths::from_variable("JAVA_HOME").map(|home| home.join("bin/java"));
    let mut candidates = home.into_iter().chain(installed());
    candidates.find(|java| major_version(java).is_some_and(|major| major >= 17)).context(
        "Kafka needs Java 17 or later, and none was found: install it \
         (`apt-get install default-jdk-headless`, `brew install openjdk`) or set JAVA_HOME",
    )
}

/// Java 8, from `JAVA8_HOME`, the usual folders or conda-forge.
pub(super) fn eight() -> Result<PathBuf> {
    if let Some(home) = paths::from_variable("JAVA8_HOME") {
        let java = home.join("bin/java");
        ensure!(major_version(&java) == Some(8), "JAVA8_HOME: {} is not Java 8", java.display());
        return Ok(java);
    }
    if let Some(java) = installed().find(|java| major_version(java) == Some(8)) {
        return Ok(java);
    }
    let prefix = cache::entry("java-8", install_eight).context("Java 8 is missing")?;
    Ok(prefix.join("bin/java"))
}

fn install_eight(prefix: &Path) -> Result<()> {
    eprintln!("Installing Java 8 from conda-forge");
    conda::install(
        prefix,
        "openjdk=8",
        "install it, or install Java 8 (such as Temurin 8) and set JAVA8_HOME",
    )
}

/// The `java` on the `PATH`, then those where package managers put them.
fn installed() -> impl Iterator<Item = PathBuf> {
    let system = ["/usr/lib/jvm", "/usr/java", "/Library/Java/JavaVirtualMachines"];
    let sdkman = env::home_dir().map(|home| home.join(".sdkman/candidates/java"));
    let parents = system.map(PathBuf::from).into_iter().chain(sdkman);
    let homes = parents.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let javas = homes.flat_map(|home| [home.join("bin/java"), home.join("Contents/Home/bin/java")]);
    [PathBuf::from("java")].into_iter().chain(javas)
}

fn major_version(java: &Path) -> Option<u32> {
    let output = Command::new(java).arg("-version").output().ok()?;
    parse_major_version(&String::from_utf8_lossy(&output.stderr))
}

fn parse_major_version(banner: &str) -> Option<u32> {
    let (_, version) = banner.split_once(" version \"")?;
    // Up to 8, Java called itself 1.8.
    let version = version.strip_prefix("1.").unwrap_or(version);
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_numbering_schemes() {
        assert_eq!(parse_major_version("openjdk version \"1.8.0_412\""), Some(8));
        assert_eq!(parse_major_version("Picked up X\nopenjdk version \"17.0.15\" 2025"), Some(17));
        assert_eq!(parse_major_version("java version \"25-ea\""), Some(25));
        assert_eq!(parse_major_version("Unable to locate a Java Runtime."), None);
    }
}
