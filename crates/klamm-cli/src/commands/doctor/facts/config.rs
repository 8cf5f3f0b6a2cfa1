//! The few settings of a broker or a topic that the checks use. No other is kept, so none can leak.

use std::collections::BTreeMap;

use klamm::Properties;

use super::Fact;
use crate::commands::doctor::size::Size;

const KEPT: [&str; 17] = [
    "advertised.listeners",
    "broker.id",
    "cluster.id",
    "inter.broker.protocol.version",
    "listeners",
    "log.dir",
    "log.dirs",
    "log.message.downconversion.enable",
    "log.message.format.version",
    "log.segment.bytes",
    "max.message.bytes",
    "message.format.version",
    "message.max.bytes",
    "node.id",
    "num.replica.fetchers",
    "process.roles",
    "segment.bytes",
];

#[derive(Debug, Clone, Default)]
pub(crate) struct Config(BTreeMap<&'static str, String>);

/// The first two numbers of a Kafka version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release(pub(crate) u16, pub(crate) u16);

impl Config {
    pub(crate) const DEFAULT_SEGMENT: Size = Size::gib(1);
    /// Releases before 2.5 have a little less.
    const DEFAULT_MESSAGE: Size = Size(1_048_588);

    pub(super) fn new<'a>(get: impl Fn(&str) -> Option<&'a str>) -> Self {
        Self(
            KEPT.into_iter()
                .filter_map(|name| Some((name, get(name)?.trim().to_owned())))
                .collect(),
        )
    }

    /// The text of a properties file, under the pairs that override it.
    pub(super) fn parse(text: &str, overrides: &[(&str, &str)]) -> Fact<Self> {
        let mut all = text.parse::<Properties>().map_err(|error| error.to_string())?;
        all.extend(overrides.iter().copied());
        Ok(Self::new(|name| all.expose(name)))
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        debug_assert!(KEPT.contains(&name), "{name}");
        self.0.get(name).map(String::as_str).filter(|it| !it.is_empty())
    }

    pub(crate) fn number(&self, name: &str) -> Fact<Option<u64>> {
        let number = |text: &str| text.parse().map_err(|_| format!("{name} is not a plain number"));
        self.text(name).map(number).transpose()
    }

    pub(crate) fn release(&self, name: &str) -> Fact<Option<Release>> {
        let release = |text: &str| {
            let mut numbers = text.split(['.', '-']).map_while(|it| it.parse().ok());
            let pair = numbers.next().zip(numbers.next());
            pair.map(|(a, b)| Release(a, b)).ok_or_else(|| format!("{name} is not a version"))
        };
        self.text(name).map(release).transpose()
    }

    pub(crate) fn segment(&self) -> Fact<Size> {
        Ok(self.number("log.segment.bytes")?.map_or(Self::DEFAULT_SEGMENT, Size))
    }

    pub(crate) fn largest_message(&self) -> Fact<Size> {
        Ok(self.number("message.max.bytes")?.map_or(Self::DEFAULT_MESSAGE, Size))
    }

    pub(super) fn id(&self) -> Option<i32> {
        self.text("node.id").or(self.text("broker.id"))?.parse().ok()
    }

    pub(super) fn log_dirs(&self) -> Fact<Vec<&str>> {
        let dirs = self.text("log.dirs").or(self.text("log.dir")).unwrap_or("/tmp/kafka-logs");
        // A stray backslash joins the next line to a value, and that line could be a password.
        if ["${", "=", "password"].iter().any(|sign| dirs.contains(sign)) {
            return Err(
                "log.dirs is not a plain list of paths; name them with --log-dir".to_owned()
            );
        }
        Ok(dirs.split(',').map(str::trim).filter(|it| !it.is_empty()).collect())
    }

    /// Whether it could be the broker that clients reach on this port.
    pub(super) fn may_listen_on(&self, port: u16) -> bool {
        let listeners = self.text("advertised.listeners").or(self.text("listeners"));
        let ports =
            listeners.unwrap_or("").split(',').map(|it| it.rsplit(':').next()?.trim().parse().ok());
        ports.collect::<Option<Vec<u16>>>().is_none_or(|it| it.contains(&port) || it.contains(&0))
    }

    pub(crate) fn is_only_controller(&self) -> bool {
        self.text("process.roles") == Some("controller")
    }
}

impl std::fmt::Display for Release {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_the_broker_reads_it() {
        let text = "log.dirs=/old\r\n# node.id=9\\\nlog.dirs : /a\\ b, \\\r\n  /c\nnode.id 3\n\
                    sasl.jaas.config=x \\\n log.dirs=/d\nmessage.max.bytes=1\\";
        let config = Config::parse(text, &[("message.max.bytes", "2")]).unwrap();
        assert_eq!((config.log_dirs(), config.id()), (Ok(vec!["/a b", "/c"]), Some(3)));
        assert_eq!(config.largest_message(), Ok(Size(2)));
        assert_eq!(config.0.len(), 3);
    }

    #[test]
    fn escapes_mean_what_they_mean_to_java() {
        let config = Config::parse(r"log\u002edirs=/donn\u00e9es,/a\tb\\n,/\ud83d\ude00", &[]);
        assert_eq!(config.unwrap().log_dirs(), Ok(vec!["/données", "/a\tb\\n", "/😀"]));
    }

    #[test]
    fn a_line_that_a_stray_backslash_has_joined_is_no_folder() {
        for name in ["ssl.key.password", "some.plugin.key"] {
            let config = Config::parse(&format!("log.dirs=/a\\\n{name}=hunter2"), &[]);
            let why = config.and_then(|it| it.log_dirs().map(drop)).unwrap_err();
            assert!(!why.contains("hunter2"), "{why}");
        }
    }
}
