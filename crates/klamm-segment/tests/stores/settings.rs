//! The S3 builder. A store without static credentials is only ever built here, never used.

use klamm_segment::ErrorKind;
use klamm_segment::store::{S3, S3Builder};
use xtask::lab::{S3_KEY_ID, S3_SECRET, S3Mock};

use super::*;

const ENDPOINT: &str = "http://127.0.0.1:1";
const KEY_VARIABLES: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", S3_KEY_ID), ("AWS_SECRET_ACCESS_KEY", S3_SECRET)];

#[track_caller]
fn assert_refused(builder: S3Builder, words: &str) {
    let debug = format!("{builder:?}");
    let error = builder.build().unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Settings);
    assert!(message.contains(words) && !message.contains('\n'), "{words:?} in {message}");
    assert!(!format!("{debug}{error:?}").contains(S3_SECRET), "{debug}{error:?}");
}

#[test]
fn missing_credentials_are_refused_before_any_request() {
    let store = || S3::builder("s3://tier/k").endpoint(ENDPOINT);
    assert_refused(store(), "no credentials for s3://tier/k: give an access key");
    assert_refused(store().variables([("AWS_ACCESS_KEY_ID", "")]), "set AWS_ACCESS_KEY_ID and");
    assert_refused(store().variables([KEY_VARIABLES[1]]), "set both");

    let inherited = [("AWS_ENDPOINT_URL", "https://127.0.0.1:1")];
    assert_refused(S3::builder("s3://tier").variables(inherited), "no credentials");
    assert_refused(S3::builder("s3://tier"), "no credentials");
    let no_role = [("AWS_EC2_METADATA_DISABLED", "true")];
    assert_refused(S3::builder("s3://tier").variables(no_role), "no credentials");
    let half_a_role = [("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:1/role")];
    assert_refused(S3::builder("s3://tier").variables(half_a_role), "TOKEN_FILE: set that");
}

#[test]
fn settings_that_cannot_make_a_request_are_refused() {
    let at = |url: &str| S3::builder(url).endpoint(ENDPOINT).credentials(S3_KEY_ID, S3_SECRET);
    for url in
        ["tier", "s3://", "s3:///k", "s3://a b", "s3://..", &format!("s3://id:{S3_SECRET}@tier")]
    {
        assert_refused(at(url), "s3://bucket/prefix");
    }
    for url in ["s3://tier//k", "s3://tier/a//b", "s3://tier/a/../b"] {
        assert_refused(at(url), "unusable folder name");
    }
    let with_password = format!("http://id:{S3_SECRET}@127.0.0.1:1");
    for endpoint in ["", "127.0.0.1:1", "ftp://127.0.0.1", "http://127.0.0.1:99999", &with_password]
    {
        assert_refused(at("s3://tier").endpoint(endpoint), "https://host:port");
    }
    assert_refused(at("s3://tier").region("eu west"), "\"eu west\" is not a region");
    assert_refused(at("s3://tier").credentials("id\n", S3_SECRET), "line break");
    assert_refused(at("s3://tier").session_token("token\n"), "line break");

    let secure = || at("s3://tier").endpoint("https://127.0.0.1:1");
    assert_refused(secure().ca_file("no/such.pem"), "no/such.pem: ");
    assert_refused(secure().ca_file("Cargo.toml"), "holds no valid certificate");
}

#[test]
fn debug_shows_no_credential() {
    let builder = s3::builder(ENDPOINT.into()).session_token("a-token").variables(KEY_VARIABLES);
    let text = format!("{builder:?} {:?}", builder.clone().build().unwrap());
    assert!(text.contains("s3://tier/") && text.contains(ENDPOINT), "{text}");
    assert!([S3_KEY_ID, S3_SECRET, "a-token"].iter().all(|it| !text.contains(it)), "{text}");
}

#[tokio::test]
async fn variables_fill_in_only_what_is_not_set() {
    let root = tree();
    let [given, inherited] = [(); 2].map(|()| S3Mock::start(root.path()).unwrap());
    let endpoint = inherited.endpoint();
    let mut variables = KEY_VARIABLES.to_vec();
    variables.extend([("AWS_ENDPOINT_URL_S3", &*endpoint), ("AWS_REGION", "eu-west-1")]);
    assert_refused(S3::builder("s3://tier").variables(variables.clone()), "AWS_ALLOW_HTTP");

    variables.push(("AWS_ALLOW_HTTP", "true"));
    let builder = S3::builder("s3://tier").variables(variables);
    let store = builder.clone().build().unwrap();
    assert_fails(list(&store, "", false).await, StoreErrorKind::Settings, "region us-east-1");

    let builder = builder.endpoint(given.endpoint()).region("us-east-1");
    list(&builder.clone().build().unwrap(), "", false).await.unwrap();
    let store = builder.credentials("another", "key").build().unwrap();
    assert_fails(list(&store, "", false).await, StoreErrorKind::Denied, "access key");
    assert_eq!((given.traffic().requests, inherited.traffic().requests), (2, 1));
}
