//! Security is what was asked for, or an error.

use klamm::{Pem, Sasl, Tls, TlsVersion};

use crate::names::upstream_names;
use crate::support::{
    PEM, PLAIN_MODULE, assert_refused, assert_same, build, escaped, file, typed, warnings,
};

const LOGIN: &str = "sasl.mechanisms=plain\nsasl.username=alice\nsasl.password=hunter2";

#[track_caller]
fn assert_tls(text: &str, expected: Tls) {
    assert_same(build(&format!("security.protocol=SSL\n{text}")), typed().tls(expected));
}

#[track_caller]
fn assert_refused_under_tls(text: &str, part: &str) {
    assert_refused(build(&format!("security.protocol=SSL\n{text}")), part);
}

fn login() -> Sasl {
    Sasl::plain("alice", "hunter2")
}

#[test]
fn security_settings_without_a_protocol_are_an_error() {
    let jaas = format!("sasl.jaas.config={PLAIN_MODULE} required username=a password=b;");
    let behind_prefix = format!("bootstrap.servers=SSL://broker.example\n{LOGIN}");
    for text in [LOGIN, &jaas, "ssl.ca.location=ca.pem", "consumer.ssl.key.pem=a", &behind_prefix] {
        assert_refused(build(text), "security.protocol is not set");
    }
    assert_refused(build("security.protocol="), "but it is empty");
}

#[test]
fn a_named_protocol_is_obeyed_with_a_note_of_what_it_leaves_unused() {
    let text = format!("security.protocol=sasl_plaintext\nssl.ca.location=ca.pem\n{LOGIN}");
    assert_same(build(&text), typed().sasl(login()));
    assert_eq!(warnings(), ["ignoring properties: ssl.ca.location (security.protocol has no TLS)"]);
}

#[test]
fn a_tls_prefix_never_leads_to_plain_text() {
    for prefix in ["SSL", "ssl", "kafka+ssl", "https"] {
        let brokers = format!("bootstrap.servers={prefix}://broker.example");
        assert_same(build(&brokers), typed().tls(Tls::new()));
        assert_refused(build(&format!("{brokers}\nsecurity.protocol=PLAINTEXT")), "asks for TLS");
    }
    let text = format!("bootstrap.servers=SASL_SSL://broker.example\n{LOGIN}");
    assert_same(build(&text), typed().tls(Tls::new()).sasl(login()));
    assert_refused(build(&text.replace("SASL_SSL", "SASL")), "security.protocol is not set");
    let mixed = build("bootstrap.servers=SSL://a,PLAINTEXT://b");
    assert_same(mixed, klamm::Consumer::builder("a,b").tls(Tls::new()));
}

#[test]
fn no_upstream_security_setting_is_passed_over_unless_it_protects_nothing() {
    let is_security = |name: &&str| ["ssl", "sasl", "security"].iter().any(|w| name.contains(w));
    let harmless =
        ["sasl.login.refresh.", "sasl.login.retry.", ".timeout.ms", "truststore.password"];
    for name in upstream_names().filter(is_security).chain(["ssl.new.idea", "sasl.new.idea"]) {
        let passes = build(&format!("{name}=x")).is_ok();
        assert_eq!(passes, harmless.iter().any(|part| name.contains(part)), "{name}");
    }
}

#[test]
fn what_cannot_be_honoured_says_what_to_use() {
    let cases = [
        ("sasl.mechanism=GSSAPI", "Kerberos"),
        ("sasl.mechanism=AWS_MSK_IAM", "one of PLAIN, SCRAM-SHA-256"),
        ("sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required;", "Kerberos"),
        ("sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;", "AWS IAM"),
        ("sasl.login.callback.handler.class=a.B", "Sasl::oauth_bearer"),
        ("sasl.oauthbearer.method=oidc", "Sasl::oauth_bearer"),
        ("sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.config=principal=a", "unsecure.jwt=true"),
        ("sasl.username=a\nsasl.password=b", "needs sasl.mechanism"),
        ("sasl.mechanism=PLAIN\nsasl.username=a", "set sasl.password"),
        ("ssl.cipher.suites=A", "on the broker"),
        ("ssl.keystore.type=PKCS11", "PEM"),
        ("config.providers=file", "write the values in place"),
    ];
    for (text, advice) in cases {
        assert_refused(build(&format!("security.protocol=SASL_SSL\n{text}")), advice);
    }
    assert_tls("ssl.crl.location=a\nssl.crl.location=\nssl.keymanager.algorithm=PKIX", Tls::new());
}

#[test]
fn a_store_is_judged_by_its_file() {
    let path = file("store.jks", format!("Bag Attributes\n{PEM}"));
    let (name, pem) = (escaped(&path), Pem::path(&path));
    let jks = escaped(&file("real.jks", b"\xfe\xed\xfe\xed\0\0\0\x02"));
    let pkcs12 = escaped(&file("real.p12", b"\x30\x82\x04\x00\x02\x01\x03"));

    let text = format!("ssl.truststore.type=JKS\nssl.truststore.location={name}");
    assert_tls(&text, Tls::new().trust(pem.clone()));
    let both = Tls::new().client_certificate(pem.clone(), pem.clone());
    assert_tls(&format!("ssl.keystore.location={name}"), both);
    assert_refused_under_tls(&format!("ssl.truststore.location={jks}"), "keytool -importkeystore");
    assert_refused_under_tls(&format!("ssl.keystore.location={pkcs12}"), "openssl pkcs12 -in");
    let text = format!("ssl.truststore.location={jks}\nssl.ca.location={name}\nssl.ca.pem=");
    assert_tls(&text, Tls::new().trust(pem));
}

#[test]
fn half_an_identity_or_a_missing_file_is_an_error() {
    assert_refused_under_tls(&format!("ssl.certificate.pem={PEM}"), "its key is missing");
    assert_refused_under_tls(&format!("ssl.key.pem={PEM}"), "its certificate is missing");
    assert_refused_under_tls("ssl.ca.location=/no/secrets/ca", "cannot read /no/secrets/ca");
    assert_refused_under_tls("ssl.ca.pem=-----BEGIN CERTIFICATE-----", "with a backslash");
}

#[test]
fn checks_are_turned_off_only_by_the_words_for_it() {
    let (host, any) =
        ("ssl.endpoint.identification.algorithm", "enable.ssl.certificate.verification");
    assert_tls(&format!("{host}=HTTPS\n{any}=true"), Tls::new());
    assert_tls(&format!("{host}="), Tls::new().verify_host_name(false));
    assert_tls(&format!("{host}=none"), Tls::new().verify_host_name(false));
    assert_tls(&format!("{any}=false"), Tls::new().danger_accept_any_certificate(true));
    assert_refused_under_tls(&format!("{host}=http"), "one of https, none");
    assert_refused_under_tls(&format!("{any}=ture"), "true or false");
}

#[test]
fn versions_are_those_that_both_properties_allow() {
    let only = |version| Tls::new().require_version(version);
    assert_tls("ssl.enabled.protocols=TLSv1.2, TLSv1.1,TLSv1", only(TlsVersion::V1_2));
    assert_tls("ssl.enabled.protocols=tlsv1.3\nssl.protocol=TLS", only(TlsVersion::V1_3));
    assert_tls("ssl.protocol=TLSv1.2", only(TlsVersion::V1_2));
    assert_refused_under_tls("ssl.enabled.protocols=TLSv1.1", "TLSv1.2, TLSv1.3 or both");
    assert_refused_under_tls("ssl.enabled.protocols=TLSv1.3\nssl.protocol=TLSv1.2", "rules");
}

#[test]
fn a_leftover_is_refused_only_where_it_could_be_meant() {
    let (kerberos, oauth) = ("sasl.kerberos.service.name", "sasl.oauthbearer.token.endpoint.url");
    let plain = format!("security.protocol=SASL_SSL\n{LOGIN}");
    let jaas = format!(
        "security.protocol=SASL_SSL\nsasl.jaas.config={PLAIN_MODULE} required username=a password=b;"
    );
    let (open, scram) = ("security.protocol=PLAINTEXT", plain.replace("plain", "SCRAM-SHA-256"));
    for (text, name) in [
        (&*plain, kerberos),
        (&jaas, kerberos),
        (&scram, oauth),
        (open, kerberos),
        (open, oauth),
        (open, "sasl.login.class"),
        (open, "ssl.cipher.suites"),
        (open, "ssl.keystore.type"),
    ] {
        let expected = build(text).unwrap();
        assert_same(build(&format!("{text}\n{name}=x")), expected);
        assert!(warnings()[0].starts_with(&format!("ignoring properties: {name} (")));
    }
    for (text, name) in [
        ("", kerberos),
        ("sasl.mechanism=PLAIN", kerberos),
        ("", "ssl.cipher.suites"),
        ("security.protocol=SASL_SSL", kerberos),
        ("security.protocol=SASL_SSL", oauth),
        ("security.protocol=SASL_SSL\nsasl.mechanism=gssapi", kerberos),
        ("security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER", oauth),
        (&plain, "ssl.cipher.suites"),
        (&plain, "sasl.login.class"),
        (open, "config.providers"),
    ] {
        assert_refused(build(&format!("{text}\n{name}=x")), &format!("{name}: klamm"));
    }
}

#[test]
fn other_brokers_do_not_take_a_tls_prefix_away() {
    let text = "bootstrap.servers=SSL://a\nmetadata.broker.list=broker.example";
    assert_refused(build(text), "line 2: bootstrap.servers: its prefix asks for TLS");
    assert_refused(build(text), "set security.protocol");
    assert_tls(text, Tls::new());
    assert_same(build(&format!("{text}\nsecurity.protocol=PLAINTEXT")), typed());
    assert_same(build(&text.replace("list=", "list=SSL://")), typed().tls(Tls::new()));
}

#[test]
fn a_stray_backslash_does_not_swallow_a_security_setting() {
    for first in ["client.id=a", "group.id=", "ssl.truststore.password=a"] {
        for next in ["security.protocol=SSL", " sasl.password : b", "ssl.crl.location c"] {
            assert_refused(build(&format!("{first}\\\r\n{next}")), "setting on line 3");
        }
    }
    _ = build("bootstrap.servers=a:1,\\\n  ssl.example:2,\\\n  admin.ssl.example:3").unwrap();
    _ = build("sasl.jaas.config=a.B required \\\n  ssl.protocol=c;\nsecurity.protocol=SSL")
        .unwrap();
}

#[test]
fn a_password_with_an_escape_gets_a_warning() {
    let warned = |password: &str| {
        _ = build(&format!("security.protocol=SASL_SSL\n{LOGIN}{password}")).unwrap();
        warnings()
    };
    let warning = "line 5: sasl.password: a backslash was read as an escape; if it is part of the \
                   password, write it twice";
    for escape in [r"\:", r"\=", r"\#", r"\!", r"\ a", r"\u0041", "\\", "\\\n  a"] {
        assert_eq!(warned(escape), [warning], "{escape}");
    }
    assert_eq!(warned(r"\\:=#"), [""; 0]);
}

#[test]
fn a_bad_extension_is_found_before_connecting() {
    let text = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n\
                enable.sasl.oauthbearer.unsecure.jwt=true\nsasl.oauthbearer.config=principal=a";
    for (option, why) in
        [("extension_a1=b", "key"), ("extension_auth=b", "key"), ("extension_a=", "value")]
    {
        assert_refused(
            build(&format!("{text} {option}")),
            &format!("config: an extension's {why}"),
        );
    }
}

#[test]
fn a_quoted_store_type_is_told_only_of_its_quotes() {
    assert_refused_under_tls("ssl.truststore.type=\"PEM\"", "expected PEM, not `\"PEM\"`; quotes");
}
