//! No slip puts a secret in an error, a note or `Debug`.

use klamm::Properties;

use crate::support::{PLAIN_MODULE, from, producer_from, warnings};

const SECRET: &str = "hunter2";

#[track_caller]
fn assert_hidden(properties: Result<Properties, klamm::Error>) {
    let built = properties.as_ref().ok().map(from);
    let shown = format!("{properties:?} {built:?} {:?}", warnings());
    assert!(!shown.contains(SECRET), "{shown}");
    let Ok(properties) = properties else { return };
    let effective = producer_from(&properties).map(|builder| builder.effective());
    let pairs: Vec<_> =
        properties.iter().chain(effective.iter().flat_map(Properties::iter)).collect();
    let password = properties.get("sasl.password");
    let shown = format!("{effective:?} {pairs:?} {password:?} {:?}", warnings());
    assert!(!shown.contains(SECRET), "{shown}");
}

#[test]
fn a_file_does_not_give_one_away() {
    let cases = [
        "sasl.password=hunter2",
        "consumer.ssl.key.password=hunter2\nssl.keystore.password=hunter2",
        "ssl.truststore.password=hunter2\nbasic.auth.user.info=a:hunter2",
        "sasl.oauthbearer.client.secret=hunter2",
        "sasl.pasword=hunter2",
        "producer.sasl.password=hunter2\nproducer.billing.key=hunter2",
        "ssl.keystore.key=hunter2",
        r"sasl.password=hunter2\u12",
        // A separator or a continuation is lost.
        "sasl.passwordhunter2",
        "sasl.passwordhunter2==",
        "schema.registry.ssl.key.passwordhunter2==",
        "sasl.password=\nhunter2",
        "sasl.password=\nhunter2.a",
        "ssl.keystore.key=-----BEGIN PRIVATE KEY-----\nMIIhunter2==",
        "hunter2 is the password",
        // A stray backslash joins two lines.
        "fetch.min.bytes=1\\\nsasl.password=hunter2",
        "check.crcs=true\\\nsasl.password hunter2",
        "bootstrap.servers=a:1\\\nsasl.password=hunter2",
        "ssl.ca.location=certs\\\nssl.key.password:hunter2",
        // It is in the wrong property.
        "bootstrap.servers=a:hunter2@b:1",
        "ssl.keystore.location=-----BEGIN PRIVATE KEY----- hunter2",
        "ssl.certificate.location=.\nssl.key.location=MC4CAQAwBQYDK2VwBCIEIhunter2/Qx+Zk3Rb9TnV0pLw/8YcHs5GdJ1mEaU7oXf",
        "ssl.ca.location=hunter2=",
        "client.id=a\\\nsasl.password=hunter2",
        "client.id=a\\\n# sasl.password=hunter2",
        "sasl.jaas.config=hunter2 required;",
        "sasl.jaas.config=MODULE hunter2;",
        "sasl.jaas.config=MODULE required username=a password=\"hunter2;",
        "sasl.jaas.config=MODULE required username=a password=\"a\"hunter2\";",
        "sasl.jaas.config=MODULE required username=a password=a;hunter2;",
        "sasl.mechanism=OAUTHBEARER\nenable.sasl.oauthbearer.unsecure.jwt=true\n\
         sasl.oauthbearer.config=principal=a hunter2",
    ];
    for protocol in ["SASL_SSL", "PLAINTEXT"] {
        let start = format!(
            "bootstrap.servers=a\nsecurity.protocol={protocol}\nsasl.mechanism=PLAIN\n\
             sasl.username=a\nsasl.password=b"
        );
        for case in cases {
            assert_hidden(format!("{start}\n{}", case.replace("MODULE", PLAIN_MODULE)).parse());
        }
    }
}

#[test]
fn nor_does_a_name_that_holds_its_value() {
    for name in ["sasl.password:hunter2", "sasl.password hunter2", "sasl.password=hunter2"] {
        for value in ["", "a"] {
            assert_hidden(Ok(Properties::from_iter([(name, value)])));
        }
    }
}

#[test]
fn nor_does_a_property_in_the_place_of_a_file() {
    let load = |path| Properties::new().load(path).unwrap_err().to_string();
    for path in ["sasl.password=hunter2", "sasl.password:hunter2"] {
        assert!(!load(path).contains(SECRET));
    }
    let long = "/Users/Alice/Library/Containers/kafka/secrets/production/client.properties";
    assert!(load(long).contains(long));
}

#[test]
fn debug_shows_the_rest() {
    let pairs = [("client.id", "a"), ("sasl.password", "b"), ("billing.key", "c")];
    assert_eq!(
        format!("{:?}", Properties::from_iter(pairs)),
        r#"{"client.id": "a", "sasl.password": "[hidden]", "billing.key": "[hidden]"}"#
    );
}
