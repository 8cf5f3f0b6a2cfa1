//! What reaches the builder, which `Debug` hides from the integration tests.

use crate::{ConsumerBuilder, Error, Pem, Properties, Sasl, Tls};

const PACKAGE: &str = "org.apache.kafka.common.security";

fn settings(text: &str) -> Result<klamm_cluster::Settings, Error> {
    let properties = format!("bootstrap.servers=a\n{text}").parse()?;
    Ok(ConsumerBuilder::from_properties(&properties)?.cluster)
}

fn sasl(text: &str) -> Result<Sasl, Error> {
    Ok(settings(&format!("security.protocol=SASL_SSL\n{text}"))?.sasl.unwrap())
}

/// From a map, so that only JAAS's own escapes apply.
fn plain(options: &str) -> Result<Sasl, Error> {
    let jaas = format!("{PACKAGE}.plain.PlainLoginModule REQUIRED username=a {options}");
    let pairs = [("bootstrap.servers", "SASL_SSL://a"), ("sasl.jaas.config", &jaas)];
    Ok(ConsumerBuilder::from_properties(&Properties::from_iter(pairs))?.cluster.sasl.unwrap())
}

#[test]
fn jaas_values_are_those_that_java_reads() {
    let cases = [
        (r#"password="b c;=/#'";"#, "b c;=/#'"),
        (r#"password = 'b"c' ;"#, "b\"c"),
        (r#"password="\"\\\t\q\101\477\18";"#, "\"\\\tqA'7\x018"),
        ("password=$b-1_é.c;", "$b-1_é.c"),
        ("/* password=x; */ password=b // c\n user_a=d; / e", "b"),
        ("password=x password=b;", "b"),
    ];
    for (options, password) in cases {
        assert!(plain(options).unwrap() == Sasl::plain("a", password), "{options}");
    }
}

#[test]
fn jaas_that_could_be_misread_is_refused() {
    let cases = [
        ("password=\"b\"", "semicolon"),
        ("password=b/c;", "semicolon"),
        ("password=\"b;", "not closed"),
        ("password=\"b\nc\";", "not closed"),
        ("password=b+c;", "needs quotes"),
        ("password=“b”;", "typographic"),
        ("password=b; a.Module required;", "follows the semicolon"),
        ("password=;", "an option is not"),
        (";", "need password"),
    ];
    for (options, why) in cases {
        assert!(plain(options).unwrap_err().to_string().contains(why), "{options}");
    }
}

#[test]
fn a_credential_comes_from_whichever_property_is_later() {
    let jaas = format!(
        "sasl.mechanism=scram-sha-256\nsasl.jaas.config=shaded.{PACKAGE}.scram.ScramLoginModule \
         required username=a password=b tokenauth=\"true\";"
    );
    let token = |password| Ok(Sasl::scram_sha_256("a", password).delegation_token(true));
    assert_eq!(sasl(&format!("sasl.password=c\n{jaas}")), token("b"));
    assert_eq!(sasl(&format!("{jaas}\nsasl.password=c \t")), token("c"));
}

#[test]
fn a_password_never_loses_a_backslash_in_silence() {
    let login = |password| sasl(&format!("sasl.mechanism=PLAIN\nsasl.username=a\n{password}"));
    assert_eq!(login(r"sasl.password=b\\c\="), Ok(Sasl::plain("a", r"b\c=")));
    assert!(login(r"sasl.password=b\c").unwrap_err().to_string().contains("twice"));
}

#[test]
fn unsigned_tokens_are_made_only_when_they_are_asked_for() {
    let java = |options| {
        sasl(&format!(
            "sasl.jaas.config={PACKAGE}.oauthbearer.OAuthBearerLoginModule required {options};"
        ))
    };
    let librdkafka = |options| {
        let start = "sasl.mechanism=OAUTHBEARER\nenable.sasl.oauthbearer.unsecure.jwt=true";
        sasl(&format!("{start}\nsasl.oauthbearer.config={options}"))
    };
    assert_eq!(java("unsecuredLoginStringClaim_sub=a").unwrap().mechanism(), "OAUTHBEARER");
    assert!(librdkafka("principal=a lifeSeconds=9 extension_b=c principalClaimName=sub").is_ok());
    for options in ["", "clientId=a clientSecret=b", "unsecuredLoginStringClaim_sub=a clientId=b"] {
        assert!(java(options).unwrap_err().to_string().contains("Sasl::oauth_bearer"), "{options}");
    }
    for options in ["lifeSeconds=9", "principal=a lifeSeconds=0", "principal=a scope=b"] {
        assert!(librdkafka(options).is_err(), "{options}");
    }
}

#[test]
fn inline_pem_and_key_passwords_arrive_in_both_dialects() {
    let pem = |body, gap| format!("-----BEGIN X-----{gap}{body}{gap}-----END X-----");
    let java = ["truststore.certificates", "keystore.certificate.chain", "keystore.key"];
    let dialects = [
        (java, " \\\n    ", " ", "ssl.keystore.password=p"),
        (
            ["ca.pem", "certificate.pem", "key.pem"],
            "\\n",
            "\n",
            "ssl.key.password=p\nssl.keystore.password=q",
        ),
    ];
    for (names, written, read, password) in dialects {
        let lines = names.map(|name| format!("ssl.{name}={}\n", pem(name, written))).concat();
        let [ca, chain, key] = names.map(|name| Pem::text(pem(name, read)));
        let expected = Tls::new().trust(ca).client_certificate(chain, key).key_password("p");
        let text = format!("security.protocol=SSL\n{lines}{password}");
        assert_eq!(settings(&text).unwrap().tls, Some(expected));
    }
}
