//! Brokers that keep running, with their topics, from one race to the next.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::background::Instance;
use super::ports::loopback;
use super::{Certificates, LongLink, Version, probe, wait};

/// How far each port is from the broker's own.
const CONTROLLER: u16 = 1;
const TLS: u16 = 2;
const BEHIND_LINK: u16 = 3;
const LINK: u16 = 4;

/// A day less than certificates last.
const CERTIFICATES_EXPIRE: Duration = Duration::from_secs(29 * 24 * 3600);

/// A broker that `cargo xtask kafka down` stops. It takes its port and the next four.
///
/// Only one that is not [legacy](Version::is_legacy) has TLS and a long link.
#[derive(Debug)]
pub struct StandingBroker(Instance);

impl StandingBroker {
    /// Where in its [folder](Self::dir) the authority is that signed its certificate.
    pub const CA: &str = "certificates/ca.crt";

    /// Starts it on the data that it had, unless it is running.
    pub fn up(version: Version, port: u16) -> Result<Self> {
        let broker = Self(Instance::new(version, port)?);
        let mut settings = vec![
            ("auto.create.topics.enable", "false".into()),
            ("log.segment.delete.delay.ms", "1000".into()),
        ];
        if !version.is_legacy() {
            broker.renew_certificates()?;
            settings.extend(broker.listeners());
        }
        let settings: Vec<_> = settings.into_iter().map(|(name, it)| (name.into(), it)).collect();
        broker.0.up(&settings, false).with_context(|| format!("Kafka {version} on port {port}"))?;
        Ok(broker)
    }

    /// The Kafka that it runs.
    pub fn version(&self) -> Version {
        self.0.version()
    }

    /// The folder with `kafka.log` and `data/`, which goes when the broker is wiped.
    pub fn dir(&self) -> &Path {
        self.0.dir()
    }

    /// Where it listens in plain text.
    pub fn address(&self) -> SocketAddr {
        self.0.address()
    }

    /// Where it listens with TLS.
    pub fn tls_address(&self) -> SocketAddr {
        self.beside(TLS)
    }

    /// Starts a link to a listener that advertises the link's address, so that no client bypasses it.
    pub fn long_link(&self, round_trip: Duration) -> Result<LongLink> {
        LongLink::start(self.beside(LINK).port(), self.beside(BEHIND_LINK), round_trip)
    }

    /// Creates an empty topic, in place of any of that name, and waits until it is served.
    pub fn create_topic(&self, name: &str, partitions: u32) -> Result<()> {
        let (address, version) = (self.address(), self.version());
        self.delete_topic(name)?;
        wait::until(&format!("the old topic {name} to go"), wait::STARTUP, || {
            probe::create_topic(address, version, name, partitions)
        })?;
        let mut served = 0;
        wait::until(&format!("the topic {name} to be served"), wait::STARTUP, || {
            let mut known = probe::request_topics(address, &[name.into()])?;
            known.sort_by_key(|partition| partition.index);
            for partition in known.iter().skip(served) {
                if probe::end_offset(address, partition)? != Some(0) {
                    break;
                }
                served += 1;
            }
            Ok(served == partitions as usize)
        })
    }

    /// Deletes the topic, if there is one.
    pub fn delete_topic(&self, name: &str) -> Result<()> {
        probe::delete_topic(self.address(), self.version(), name).map(drop)
    }

    fn beside(&self, distance: u16) -> SocketAddr {
        loopback(self.address().port() + distance)
    }

    fn certificates(&self) -> PathBuf {
        self.dir().join("certificates")
    }

    fn keystore(&self) -> PathBuf {
        self.certificates().join("broker.pem")
    }

    fn renew_certificates(&self) -> Result<()> {
        let made = fs::metadata(self.keystore()).and_then(|file| file.modified());
        if !made.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < CERTIFICATES_EXPIRE)) {
            self.0.down()?;
            Certificates::generate(&self.certificates())?;
        }
        Ok(())
    }

    fn listeners(&self) -> [(&'static str, String); 5] {
        let direct = format!("PLAINTEXT://{},SSL://{}", self.address(), self.tls_address());
        let [controller, behind, link] = [CONTROLLER, BEHIND_LINK, LINK].map(|it| self.beside(it));
        let protocols = "PLAINTEXT:PLAINTEXT,SSL:SSL,FAR:PLAINTEXT,CONTROLLER:PLAINTEXT";
        [
            ("listeners", format!("{direct},FAR://{behind},CONTROLLER://{controller}")),
            ("advertised.listeners", format!("{direct},FAR://{link}")),
            ("listener.security.protocol.map", protocols.into()),
            ("ssl.keystore.type", "PEM".into()),
            ("ssl.keystore.location", self.keystore().display().to_string()),
        ]
    }
}
