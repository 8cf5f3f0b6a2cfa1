//! Building the other clients' programs in `benches/peers`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::distribution::Distribution;
use super::{Version, cache, command, conda};
use crate::paths;

const LIBRDKAFKA: &str = "2.14.1";

/// The fastest collector, and a young generation large enough to be collected seldom.
const JVM_OPTIONS: [&str; 5] =
    ["-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-Xmn1g", "-XX:+AlwaysPreTouch"];

/// Another Kafka client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Rival {
    /// Apache Kafka's own client
    Java,
    /// librdkafka, called from C
    Librdkafka,
    /// franz-go
    Franz,
}

impl Rival {
    /// The client's usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "Java",
            Self::Librdkafka => "librdkafka",
            Self::Franz => "franz-go",
        }
    }

    /// The command that starts its peer, which is built on first use and when its sources change.
    pub fn command(self) -> Result<Command> {
        match self {
            Self::Java => java(),
            Self::Librdkafka => librdkafka(),
            Self::Franz => franz(),
        }
    }
}

fn java() -> Result<Command> {
    let kafka = Distribution::fetch(Version::V4_3)?;
    let classes = build("java", Version::V4_3.release(), |sources, out| {
        let mut javac = kafka.java("WARN");
        javac.args(["--module", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"]);
        javac.arg("-d").arg(out);
        command::run(javac.args(files(sources, "java")?))
    })?;
    let (mut java, class_path) = (kafka.java("WARN"), kafka.class_path());
    // The last class path wins.
    java.arg("-cp")
        .arg(format!("{}:{class_path}", classes.display()))
        .args(JVM_OPTIONS)
        .arg("Peer");
    Ok(java)
}

fn librdkafka() -> Result<Command> {
    let prefix = cache::entry(&format!("librdkafka-{LIBRDKAFKA}"), |prefix| {
        eprintln!("Installing librdkafka {LIBRDKAFKA} from conda-forge");
        let package = format!("librdkafka={LIBRDKAFKA}");
        conda::install(prefix, &package, "install it, or leave librdkafka out with --rivals")
    })?;
    let out = build("librdkafka", LIBRDKAFKA, |sources, out| {
        let mut cc = Command::new("cc");
        cc.args(["-O3", "-flto", "-Wall", "-Wextra", "-pthread", "-o"]).arg(out.join("peer"));
        cc.args(files(sources, "c")?).arg("-I").arg(prefix.join("include"));
        cc.arg("-L").arg(prefix.join("lib")).args(["-lrdkafka", "-Xlinker", "-rpath", "-Xlinker"]);
        command::run_or(cc.arg(prefix.join("lib")), "install a C compiler")
    })?;
    Ok(Command::new(out.join("peer")))
}

fn franz() -> Result<Command> {
    let out = build("franz", "", |sources, out| {
        let mut go = Command::new("go");
        go.current_dir(sources).args(["build", "-trimpath", "-buildvcs=false", "-o"]);
        command::run_or(go.arg(out.join("peer")), "install Go, or leave franz out with --rivals")
    })?;
    Ok(Command::new(out.join("peer")))
}

/// The folder that `compile` fills from the sources in `benches/peers/{name}`, for this `library` version.
fn build(
    name: &str,
    library: &str,
    compile: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let (sources, mut hasher) =
        (paths::root().join("benches/peers").join(name), DefaultHasher::new());
    library.hash(&mut hasher);
    for extension in ["java", "c", "h", "go", "mod"] {
        for file in files(&sources, extension)? {
            fs::read(file)?.hash(&mut hasher);
        }
    }
    cache::entry(&format!("peer-{name}-{:016x}", hasher.finish()), |out| {
        eprintln!("Building the {name} peer");
        fs::create_dir(out)?;
        compile(&sources, out)
    })
}

/// In the order of their names.
fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let all = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = all.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    Ok(paths)
}
