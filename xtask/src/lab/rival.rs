//! Building the other clients' programs in `benches/peers`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::distribution::Distribution;
use super::{Version, cache, command, conda};
use crate::paths;

const LIBRDKAFKA: &str = "2.14.1";

/// The fastest collector, and a young generation large enough to be collected seldom.
const PRODUCING_JVM: [&str; 5] =
    ["-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-Xmn1g", "-XX:+AlwaysPreTouch"];

/// A consumer keeps next to nothing, so a small heap costs it no time, and its memory is compared.
const CONSUMING_JVM: [&str; 3] = ["-XX:+UseSerialGC", "-Xmn128m", "-Xmx1g"];

/// Another Kafka client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Rival {
    /// Apache Kafka's own client
    Java,
    /// librdkafka, called from C
    Librdkafka,
    /// franz-go
    Franz,
    /// Sarama
    Sarama,
    /// barnabas
    Barnabas,
    /// kacrab
    Kacrab,
    /// krafka
    Krafka,
    /// librdkafka, through rust-rdkafka
    Rdkafka,
    /// No client, but the least that a consumer can do.
    #[value(skip)]
    Bare,
}

impl Rival {
    /// The client's usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "Java",
            Self::Librdkafka => "librdkafka",
            Self::Franz => "franz-go",
            Self::Sarama => "Sarama",
            Self::Barnabas => "barnabas",
            Self::Kacrab => "kacrab",
            Self::Krafka => "krafka",
            Self::Rdkafka => "rust-rdkafka",
            Self::Bare => "bare",
        }
    }

    /// Whether its peer has the modes `produce` and `latency`.
    pub fn produces(self) -> bool {
        matches!(self, Self::Java | Self::Librdkafka | Self::Franz)
    }

    /// The command that starts its peer, which is built on first use and when its sources change.
    pub fn consumer(self) -> Result<Command> {
        match self {
            Self::Java => java(Version::V4_3, &CONSUMING_JVM),
            Self::Librdkafka => librdkafka(),
            Self::Franz => go("franz"),
            Self::Sarama => go("sarama"),
            Self::Barnabas => rust("barnabas"),
            Self::Kacrab => rust("kacrab"),
            Self::Krafka => rust("krafka"),
            Self::Rdkafka => rust("rdkafka"),
            Self::Bare => rust("bare"),
        }
    }

    /// As [`consumer`](Self::consumer), for a peer that is to produce.
    pub fn producer(self) -> Result<Command> {
        ensure!(self.produces(), "the peer for {} only consumes", self.name());
        if self == Self::Java { java(Version::V4_3, &PRODUCING_JVM) } else { self.consumer() }
    }
}

/// The Java peer on the client of `version`, which writes that version's format in the mode `fill`.
pub fn filler(version: Version) -> Result<Command> {
    java(version, &["-XX:+UseSerialGC", "-Xmn256m", "-Xmx2g"])
}

fn java(client: Version, options: &[&str]) -> Result<Command> {
    let kafka = Distribution::fetch(Version::V4_3)?;
    let classes = build("java", Version::V4_3.release(), &["java"], |peers, out| {
        let mut javac = kafka.java("WARN");
        javac.args(["--module", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"]);
        javac.arg("-d").arg(out);
        command::run(javac.args(files(&peers.join("java"), "java")?))
    })?;
    let (mut java, class_path) = (kafka.java("ERROR"), Distribution::fetch(client)?.class_path());
    // The last class path wins.
    java.arg("-cp").arg(format!("{}:{class_path}", classes.display())).args(options).arg("Peer");
    Ok(java)
}

fn librdkafka() -> Result<Command> {
    let prefix = cache::entry(&format!("librdkafka-{LIBRDKAFKA}"), |prefix| {
        eprintln!("Installing librdkafka {LIBRDKAFKA} from conda-forge");
        let package = format!("librdkafka={LIBRDKAFKA}");
        conda::install(prefix, &package, "install it, or leave librdkafka out with --rivals")
    })?;
    let out = build("librdkafka", LIBRDKAFKA, &["librdkafka"], |peers, out| {
        let mut cc = Command::new("cc");
        cc.args(["-O3", "-flto", "-Wall", "-Wextra", "-pthread", "-o"]).arg(out.join("peer"));
        cc.args(files(&peers.join("librdkafka"), "c")?).arg("-I").arg(prefix.join("include"));
        cc.arg("-L").arg(prefix.join("lib")).args(["-lrdkafka", "-Xlinker", "-rpath", "-Xlinker"]);
        command::run_or(cc.arg(prefix.join("lib")), "install a C compiler")
    })?;
    Ok(Command::new(out.join("peer")))
}

fn go(name: &str) -> Result<Command> {
    let out = build(name, "", &["go", "go/peer", &format!("go/{name}")], |peers, out| {
        let mut go = Command::new("go");
        go.current_dir(peers.join("go")).args(["build", "-trimpath", "-buildvcs=false", "-o"]);
        go.arg(out.join("peer")).arg(format!("./{name}"));
        command::run_or(&mut go, &format!("install Go, or leave {name} out with --rivals"))
    })?;
    Ok(Command::new(out.join("peer")))
}

fn rust(name: &str) -> Result<Command> {
    let sources = ["rust", "rust/src", &format!("rust/src/bin/{name}.rs")];
    let out = build(name, "", &sources, |peers, out| {
        let (mut cargo, target) =
            (Command::new("cargo"), paths::lab_cache().join("peer-rust-target"));
        cargo.current_dir(peers.join("rust")).args(["build", "--release", "--locked"]);
        command::run(cargo.args(["--bin", name, "--features", name, "--target-dir"]).arg(&target))?;
        fs::copy(target.join("release").join(name), out.join("peer"))?;
        Ok(())
    })?;
    Ok(Command::new(out.join("peer")))
}

/// The folder that `compile` fills from `benches/peers`, for this `library` version. `sources` are
/// the files and folders there that it depends on.
fn build(
    name: &str,
    library: &str,
    sources: &[&str],
    compile: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let (peers, mut hasher) = (paths::root().join("benches/peers"), DefaultHasher::new());
    library.hash(&mut hasher);
    for source in sources.iter().map(|source| peers.join(source)) {
        if source.is_file() {
            fs::read(source)?.hash(&mut hasher);
            continue;
        }
        for extension in ["java", "c", "h", "go", "mod", "rs", "toml", "lock"] {
            for file in files(&source, extension)? {
                fs::read(file)?.hash(&mut hasher);
            }
        }
    }
    cache::entry(&format!("peer-{name}-{:016x}", hasher.finish()), |out| {
        eprintln!("Building the {name} peer");
        fs::create_dir(out)?;
        compile(&peers, out)
    })
}

/// In the order of their names.
fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()));
    let all = entries?.map(|entry| Ok(entry?.path()));
    let mut paths = all.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    Ok(paths)
}
