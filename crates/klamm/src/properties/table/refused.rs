//! Settings that klamm cannot honour. To ignore one could leave a user, or their data, less safe than
//! they think.

pub(in crate::properties) const KERBEROS: &str = "klamm does not speak Kerberos (GSSAPI); remove \
    its settings, and use a listener with SCRAM, PLAIN, OAUTHBEARER or client certificates";
pub(in crate::properties) const OIDC: &str = "klamm does not get or check OAuth tokens itself; \
    use SCRAM, PLAIN or a client certificate, or in a program set security.protocol=SSL and give \
    Sasl::oauth_bearer to the builder";

pub(in crate::properties) struct Refused {
    pub(in crate::properties) scope: Scope,
    pub(in crate::properties) advice: &'static str,
    /// Separated by spaces. A `*` at the end of one stands for anything.
    pub(in crate::properties) names: &'static str,
    /// The values that ask for nothing but what klamm does anyway.
    pub(in crate::properties) harmless: &'static [&'static str],
}

/// What must be in use for a group to ask for anything.
#[derive(Clone, Copy)]
pub(in crate::properties) enum Scope {
    Always,
    Producer,
    Tls,
    Sasl,
    Mechanism(&'static str),
}

impl Refused {
    pub(in crate::properties) fn allows(&self, value: &str) -> bool {
        value.is_empty() || self.harmless.iter().any(|word| word.eq_ignore_ascii_case(value))
    }
}

pub(in crate::properties) const REFUSED: &[Refused] = &[
    Refused {
        scope: Scope::Mechanism("GSSAPI"),
        advice: KERBEROS,
        names: "sasl.kerberos.*",
        harmless: &[],
    },
    Refused {
        scope: Scope::Mechanism("OAUTHBEARER"),
        advice: OIDC,
        names: "sasl.oauthbearer.method",
        harmless: &["default"],
    },
    Refused {
        scope: Scope::Mechanism("OAUTHBEARER"),
        advice: OIDC,
        names: "sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.client.* \
            sasl.oauthbearer.scope sasl.oauthbearer.extensions sasl.oauthbearer.grant.type \
            sasl.oauthbearer.assertion.* sasl.oauthbearer.metadata.authentication.type \
            sasl.oauthbearer.header.urlencode sasl.oauthbearer.jwt.* sasl.oauthbearer.jwks.* \
            sasl.oauthbearer.expected.* sasl.oauthbearer.clock.skew.seconds \
            sasl.oauthbearer.scope.claim.name sasl.oauthbearer.sub.claim.name \
            oauthbearer_token_refresh_cb https.ca.location https.ca.pem",
        harmless: &[],
    },
    Refused {
        scope: Scope::Sasl,
        advice: "klamm cannot run a Java login class, such as those for AWS IAM and OIDC; use \
            SCRAM, PLAIN or a client certificate, or in a program set security.protocol=SSL and \
            give Sasl::oauth_bearer to the builder",
        names: "sasl.client.callback.handler.class sasl.login.callback.handler.class \
            sasl.login.class",
        harmless: &[],
    },
    Refused {
        scope: Scope::Tls,
        advice: "klamm does not check revocation lists; remove this if it is enough to trust \
            the CA",
        names: "ssl.crl.location",
        harmless: &[],
    },
    Refused {
        scope: Scope::Tls,
        advice: "klamm always offers the same modern ciphers (ECDHE with AES-GCM or ChaCha20); \
            remove this, and restrict them on the broker",
        names: "ssl.cipher.suites ssl.curves.list ssl.sigalgs.list",
        harmless: &[],
    },
    Refused {
        scope: Scope::Tls,
        advice: "klamm's TLS is rustls, which takes no Java or OpenSSL provider, engine or \
            callback; remove this, and give certificates and keys as PEM",
        names: "security.providers ssl.provider ssl.providers ssl.engine.factory.class \
            ssl.engine.location ssl.engine.id ssl_engine_callback_data \
            ssl.secure.random.implementation ssl.keymanager.algorithm ssl.trustmanager.algorithm \
            ssl.certificate.verify_cb ssl_key ssl_certificate ssl_ca",
        harmless: &["default", "dynamic", "PKIX", "SunX509"],
    },
    Refused {
        scope: Scope::Tls,
        advice: "klamm cannot choose among Windows certificate stores; export the CAs as PEM, \
            and set ssl.ca.location",
        names: "ssl.ca.certificate.stores",
        harmless: &["Root"],
    },
    Refused {
        scope: Scope::Always,
        advice: "klamm does not expand variables, and would take one for the password itself; \
            remove this, and write the values in place",
        names: "config.providers config.providers.*",
        harmless: &[],
    },
    Refused {
        scope: Scope::Producer,
        advice: "klamm has no transactions; remove this if it is enough that each record is \
            written once and in order",
        names: "transactional.id",
        harmless: &[],
    },
    Refused {
        scope: Scope::Producer,
        advice: "klamm has no transactions, and goes on after a record that has failed; remove \
            this, and stop at the first delivery that fails",
        names: "transaction.two.phase.commit.enable enable.gapless.guarantee",
        harmless: &["false", "f", "0"],
    },
    Refused {
        scope: Scope::Producer,
        advice: "klamm cannot run a Java partitioner, so keys would land elsewhere; remove this, \
            and set partitioner or give each record its partition",
        names: "partitioner.class",
        harmless: &["org.apache.kafka.clients.producer.internals.DefaultPartitioner"],
    },
    Refused {
        scope: Scope::Always,
        advice: "klamm cannot hide topics, so a pattern would read those that this excludes; remove \
            this, and narrow the subscription",
        names: "topic.blacklist",
        harmless: &[],
    },
];
