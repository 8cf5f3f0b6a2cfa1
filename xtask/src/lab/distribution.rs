//! A Kafka release's jars, from Maven, and the Java that runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Version, cache, command, java};

/// These trade peak throughput for a quick start.
pub(super) const QUICK_START: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/// Kafka 0.10.2 calls log4j directly, which prints nothing without this.
const LOG4J: &str = "\
log4j.rootLogger=${klamm.log.level}, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{HH:mm:ss.SSS} %p %c - %m%n
";

/// A command that runs `class`, such as `org.apache.kafka.tools.TopicCommand`, from the jars of
/// `version`. They are downloaded on first use.
pub fn tool(version: Version, class: &str) -> Result<Command> {
    Ok(Distribution::fetch(version)?.tool(class))
}

#[derive(Debug, Clone)]
pub(super) struct Distribution {
    pub(super) version: Version,
    java: PathBuf,
    dir: PathBuf,
}

impl Distribution {
    pub(super) fn fetch(version: Version) -> Result<Self> {
        let java = if version.is_legacy() { java::eight()? } else { java::modern()? };
        let name = format!("kafka-{}", version.release());
        Ok(Self { version, java, dir: cache::entry(&name, |dir| download(version, dir))? })
    }

    pub(super) fn tool(&self, class: &str) -> Command {
        let mut command = self.java("WARN");
        command.args(QUICK_START).arg(class);
        command
    }

    pub(super) fn class_path(&self) -> String {
        format!("{0}:{0}/jars/*", self.dir.display())
    }

    /// `java` with the class path set, ready for more options and a class.
    pub(super) fn java(&self, log_level: &str) -> Command {
        let mut command = Command::new(&self.java);
        command
            .arg("-cp")
            .arg(self.class_path())
            .arg("-Djava.net.preferIPv4Stack=true")
            .arg(format!("-Dklamm.log.level={log_level}"))
            .arg(format!("-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}"))
            .arg("-Dorg.slf4j.simpleLogger.showDateTime=true")
            .arg("-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");
        command
    }
}

fn download(version: Version, dir: &Path) -> Result<()> {
    eprintln!("Fetching Kafka {} with Maven", version.release());
    fs::create_dir(dir)?;
    fs::write(dir.join("log4j.properties"), LOG4J)?;
    fs::write(dir.join("pom.xml"), pom(version))?;
    command::run_or(
        Command::new("mvn").current_dir(dir).args([
            "--batch-mode",
            "--quiet",
            "dependency:copy-dependencies",
            "-DoutputDirectory=jars",
            // A second SLF4J binding would make every tool print a warning.
            "-DexcludeArtifactIds=slf4j-reload4j,log4j-slf4j-impl",
        ]),
        "install Maven (`apt-get install maven`, `brew install maven`)",
    )
}

fn pom(version: Version) -> String {
    let kafka = |artifact| dependency("org.apache.kafka", artifact, version.release());
    let dependencies = if version.is_legacy() {
        kafka("kafka_2.11")
    } else {
        let logger = dependency("org.slf4j", "slf4j-simple", "1.7.36");
        [kafka("kafka_2.13"), kafka("kafka-tools"), logger].concat()
    };
    format!(
        "<project>
           <modelVersion>4.0.0</modelVersion>
           <groupId>klamm</groupId><artifactId>kafka-jars</artifactId><version>0</version>
           <dependencies>{dependencies}</dependencies>
         </project>"
    )
}

fn dependency(group: &str, artifact: &str, version: &str) -> String {
    format!(
        "<dependency>
           <groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>
         </dependency>"
    )
}
