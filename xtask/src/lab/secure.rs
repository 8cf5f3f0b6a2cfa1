//! Brokers with TLS and SASL.

use std::fs;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};

use super::ports::loopback;
use super::properties::Properties;
use super::{Broker, Certificates, Version, command};

/// The user for PLAIN and SCRAM.
pub const USER: &str = "alice";
/// The password of [`USER`].
pub const PASSWORD: &str = "alice-secret";

const SCRAM: [&str; 2] = ["SCRAM-SHA-256", "SCRAM-SHA-512"];
const SECURITY: &str = "org.apache.kafka.common.security";

/// A way into a [`SecureBroker`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listener {
    /// No security.
    Plaintext,
    /// TLS, with a certificate for `127.0.0.1` and `localhost`.
    Ssl,
    /// TLS that demands a client certificate.
    MutualTls,
    /// TLS with a trusted certificate for another host, which a client must refuse.
    WrongHostName,
    /// SASL without TLS.
    SaslPlaintext,
    /// SASL inside TLS.
    SaslSsl,
}

impl Listener {
    /// Every listener.
    pub const ALL: [Self; 6] = [
        Self::Plaintext,
        Self::Ssl,
        Self::MutualTls,
        Self::WrongHostName,
        Self::SaslPlaintext,
        Self::SaslSsl,
    ];

    /// The `security.protocol` that a client needs here.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::Plaintext => "PLAINTEXT",
            Self::Ssl | Self::MutualTls | Self::WrongHostName => "SSL",
            Self::SaslPlaintext => "SASL_PLAINTEXT",
            Self::SaslSsl => "SASL_SSL",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::MutualTls => "MUTUAL_TLS",
            Self::WrongHostName => "WRONG_HOST_NAME",
            _ => self.protocol(),
        }
    }

    /// The name of a broker property that applies to this listener alone.
    fn property(self, name: &str) -> String {
        format!("listener.name.{}.{name}", self.name()).to_lowercase()
    }
}

/// Kafka 4.3 with every [`Listener`].
///
/// Both SASL listeners take PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512 from [`USER`], and OAUTHBEARER
/// with any unsigned JWT (`"alg":"none"`) that has `sub`, `iat` and `exp`.
#[derive(Debug)]
pub struct SecureBroker {
    _broker: Broker,
    addresses: Vec<SocketAddr>,
    certificates: Certificates,
}

impl SecureBroker {
    /// After this long, the broker drops a SASL connection that has not authenticated again.
    pub const SESSION_LIFETIME: Duration = Duration::from_secs(5);

    /// Makes new certificates and starts the broker.
    pub fn start() -> Result<Self> {
        let mut broker = Broker::prepare(Version::V4_3)?;
        let certificates = Certificates::generate(&broker.dir().join("certificates"))?;
        let mut addresses = vec![broker.address()];
        for _ in &Listener::ALL[1..] {
            addresses.push(loopback(broker.ports.claim()?));
        }

        let node = &mut broker.node;
        listen(&mut node.properties, &addresses, node.coordinator);
        enable_tls(&mut node.properties, &certificates);
        enable_sasl(&mut node.properties);
        node.format_arguments =
            SCRAM.map(|it| format!("--add-scram={it}=[name={USER},password={PASSWORD}]")).into();
        node.start()?;
        Ok(Self { _broker: broker, addresses, certificates })
    }

    /// Where `listener` is.
    pub fn address(&self, listener: Listener) -> SocketAddr {
        self.addresses[listener as usize]
    }

    /// The files that a TLS client needs.
    pub fn certificates(&self) -> &Certificates {
        &self.certificates
    }
}

fn listen(properties: &mut Properties, addresses: &[SocketAddr], controller: SocketAddr) {
    let listeners = Listener::ALL.map(|it| format!("{}://{}", it.name(), addresses[it as usize]));
    let protocols = Listener::ALL.map(|it| format!("{}:{}", it.name(), it.protocol()));
    let (listeners, protocols) = (listeners.join(","), protocols.join(","));
    properties
        .set("advertised.listeners", &listeners)
        .set("listeners", format!("{listeners},CONTROLLER://{controller}"))
        .set("listener.security.protocol.map", format!("{protocols},CONTROLLER:PLAINTEXT"));
}

fn enable_tls(properties: &mut Properties, certificates: &Certificates) {
    let misnamed = certificates.misnamed_broker.keystore.display();
    properties
        .set("ssl.keystore.type", "PEM")
        .set("ssl.keystore.location", certificates.broker.keystore.display())
        .set("ssl.truststore.type", "PEM")
        .set("ssl.truststore.location", certificates.ca.display())
        .set(&Listener::MutualTls.property("ssl.client.auth"), "required")
        .set(&Listener::WrongHostName.property("ssl.keystore.location"), misnamed);
}

fn enable_sasl(properties: &mut Properties) {
    // The broker logs in with this module too, which fails without a subject.
    let oauth = format!(
        "{SECURITY}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=lab;"
    );
    let modules = [
        ("PLAIN", plain_module()),
        (SCRAM[0], scram_module()),
        (SCRAM[1], scram_module()),
        ("OAUTHBEARER", oauth),
    ];
    for listener in [Listener::SaslPlaintext, Listener::SaslSsl] {
        for (mechanism, module) in &modules {
            properties.set(&listener.property(&format!("{mechanism}.sasl.jaas.config")), module);
        }
    }
    properties
        .set("sasl.enabled.mechanisms", modules.map(|(mechanism, _)| mechanism).join(","))
        .set("connections.max.reauth.ms", SecureBroker::SESSION_LIFETIME.as_millis());
}

/// Kafka 0.10.2 with PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512 for [`USER`], without TLS.
///
/// It predates the SaslAuthenticate request, so tokens travel as bare frames.
#[derive(Debug)]
pub struct LegacySaslBroker {
    broker: Broker,
    sasl: SocketAddr,
}

impl LegacySaslBroker {
    /// Starts ZooKeeper and the broker.
    pub fn start() -> Result<Self> {
        let mut broker = Broker::prepare(Version::V0_10_2)?;
        let sasl = loopback(broker.ports.claim()?);
        let node = &mut broker.node;

        let listeners = format!("PLAINTEXT://{},SASL_PLAINTEXT://{sasl}", node.address);
        node.properties
            .set("listeners", &listeners)
            .set("advertised.listeners", &listeners)
            .set("sasl.enabled.mechanisms", format!("PLAIN,{}", SCRAM.join(",")));

        // A broker this old reads its login modules only from a file.
        let jaas = node.dir.join("jaas.conf");
        fs::write(&jaas, format!("KafkaServer {{ {} {} }};", plain_module(), scram_module()))?;
        node.jvm_options.push(format!("-Djava.security.auth.login.config={}", jaas.display()));
        node.jvm_options.push("-Dzookeeper.sasl.client=false".to_owned());

        node.start_zookeeper()?;
        let credentials = SCRAM.map(|it| format!("{it}=[password={PASSWORD}]")).join(",");
        let mut tool = node.kafka.tool("kafka.admin.ConfigCommand");
        tool.args(["--zookeeper", &node.coordinator.to_string(), "--alter"]);
        tool.args(["--entity-type", "users", "--entity-name", USER, "--add-config", &credentials]);
        command::run(&mut tool).context("cannot store the SCRAM credentials")?;

        node.start()?;
        Ok(Self { broker, sasl })
    }

    /// The listener without security.
    pub fn plaintext_address(&self) -> SocketAddr {
        self.broker.address()
    }

    /// The `SASL_PLAINTEXT` listener.
    pub fn sasl_address(&self) -> SocketAddr {
        self.sasl
    }
}

fn plain_module() -> String {
    format!("{SECURITY}.plain.PlainLoginModule required user_{USER}=\"{PASSWORD}\";")
}

fn scram_module() -> String {
    format!("{SECURITY}.scram.ScramLoginModule required;")
}
