//! S3, against the mock.

use klamm_segment::store::StoreErrorKind::{Changed, Denied, NotFound, Other, Settings, Transient};
use klamm_segment::store::{S3, S3Builder};
use xtask::lab::{S3_KEY_ID, S3_SECRET, S3Fault, S3Mock};

use super::*;

pub(crate) fn builder(endpoint: String) -> S3Builder {
    S3::builder("s3://tier").endpoint(endpoint).credentials(S3_KEY_ID, S3_SECRET)
}

fn ready() -> (TempDir, S3Mock, S3) {
    let root = tree();
    let mock = S3Mock::start(root.path()).unwrap();
    let store = builder(mock.endpoint()).build().unwrap();
    (root, mock, store)
}

#[tokio::test]
async fn keeps_the_contract() {
    let (root, mock, store) = ready();
    mock.set_page_len(2);
    contract::check(&store, root.path()).await;
}

#[tokio::test]
async fn another_version_is_refused_unsent_or_else_unread() {
    let (root, mock, store) = ready();
    let object = find(&store, KEYS[0]).await;
    fs::rename(root.path().join(KEYS[1]), root.path().join(KEYS[0])).unwrap();
    assert_fails(get(&store, &object, 0..7).await, Changed, "overwritten");
    assert_eq!(mock.downloads(), []);
    mock.on_next_get(S3Fault::IgnoreIfMatch);
    assert_fails(get(&store, &object, 0..7).await, Changed, "overwritten");
}

#[tokio::test]
async fn each_refusal_is_one_request_and_one_line_without_secrets() {
    let (_root, mock, _) = ready();
    let store = builder(mock.endpoint()).session_token("a-token").build().unwrap();
    let object = find(&store, KEYS[0]).await;
    let cases = [
        (403, "AccessDenied", Denied, "access is denied (HTTP 403 AccessDenied)"),
        (403, "SignatureDoesNotMatch", Denied, "secret does not fit"),
        (400, "ExpiredToken", Denied, "has expired"),
        (403, "InvalidObjectState", Other, "archived"),
        (404, "NoSuchKey", NotFound, "does not exist"),
        (301, "PermanentRedirect", Settings, "in the region us-east-1"),
        (503, "SlowDown", Transient, "busy"),
        (400, "IllegalLocationConstraintException", Settings, "region"),
        (307, "TemporaryRedirect", Transient, "check the region"),
        (400, "Throttling", Transient, "busy"),
        (429, "", Transient, "busy"),
        (501, "NotImplemented", Other, "HTTP 501 NotImplemented"),
    ];
    for (status, code, kind, words) in cases {
        mock.on_next_get(S3Fault::Refuse(status, code));
        let result = get(&store, &object, 0..1).await;
        let text = format!("{result:?}");
        assert!([S3_KEY_ID, S3_SECRET, "a-token"].iter().all(|it| !text.contains(it)), "{text}");
        assert_fails(result, kind, words);
    }
    let traffic = mock.traffic();
    assert_eq!((traffic.requests, traffic.connections), (1 + cases.len() as u64, 1));
}

#[tokio::test]
async fn a_server_that_is_not_s3_gets_a_plain_error() {
    let (_root, mock, store) = ready();
    let ok = |rest: &str| format!("HTTP/1.1 200 OK\r\n{rest}");
    let cases = [
        ("SSH-2.0-server\r\n".to_owned(), Settings, "other than HTTP"),
        (String::new(), Transient, "connection broke"),
        ("HTTP/1.1 404 Not Found\r\n\r\nno page".into(), Settings, "HTTP 404, not as S3"),
        (ok("Content-Type: text/html\r\n\r\n<html></html>"), Settings, "a web page"),
        (ok("\r\n{\n}"), Other, "cannot be used"),
        (ok("Content-Length: 9000000000000000\r\n\r\n<a>"), Transient, "connection broke"),
        (ok(&format!("\r\n{}", " ".repeat(9 << 20))), Other, "too long"),
    ];
    for (answer, kind, words) in cases {
        mock.on_next_list(S3Fault::Raw(answer.into()));
        assert_fails(list(&store, "", false).await, kind, words);
    }
}

#[tokio::test]
async fn bytes_from_another_place_are_never_passed_on() {
    let (_root, mock, store) = ready();
    let object = find(&store, KEYS[0]).await;
    let heads = [
        "200 OK",
        "206 Partial\r\nContent-Range: bytes 0-1/7",
        "206 Partial\r\nContent-Range: bytes 2-18446744073709551615/7",
    ];
    for head in heads {
        let answer = format!("HTTP/1.1 {head}\r\nContent-Length: 2\r\n\r\na/");
        mock.on_next_get(S3Fault::Raw(answer.into()));
        assert_fails(get(&store, &object, 2..4).await, Other, "cannot be used");
    }
}

#[tokio::test]
async fn a_dropped_download_closes_its_connection_at_once() {
    let (_root, mock, store) = ready();
    let object = find(&store, KEYS[0]).await;
    mock.on_next_get(S3Fault::StallAfter(3));
    let arrived = tokio::sync::Notify::new();
    let mut sink = |_: &[u8]| {
        arrived.notify_one();
        Ok(())
    };
    tokio::select! {
        result = store.get(&object, 0..7, &mut sink) => panic!("{result:?}"),
        () = arrived.notified() => {}
    }
    assert_eq!(get(&store, &object, 0..7).await.unwrap(), KEYS[0].as_bytes());
    let traffic = mock.traffic();
    assert_eq!((traffic.connections, traffic.peak_connections), (2, 1));
}

#[tokio::test]
async fn a_connection_that_was_closed_while_idle_is_no_fault() {
    let (_root, mock, store) = ready();
    let object = find(&store, KEYS[0]).await;
    mock.disconnect();
    assert_eq!(get(&store, &object, 0..1).await.unwrap(), b"a");
}

#[tokio::test]
async fn anonymous_requests_are_not_signed() {
    let (_root, mock, _) = ready();
    let store = builder(mock.endpoint()).anonymous().build().unwrap();
    assert_fails(list(&store, "", false).await, Denied, "AccessDenied");
    mock.make_public();
    assert_eq!(list(&store, "", false).await.unwrap().folders, ["a/"]);
}
