//! PLAIN and OAUTHBEARER: a broker finds in the messages what the client was given, and no more.

use std::collections::BTreeMap;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use klamm_cluster::internals::exchange;
use klamm_cluster::{Error, Sasl, Token};

use crate::input::{fields, secret, texts};

pub(super) fn plain(data: &[u8]) {
    let ([user, rest], secret) = (texts(data), secret(data));
    let password = format!("{secret}{rest}");
    match at_once(exchange(&Sasl::plain(&user, &password))) {
        Ok((first, _)) => assert!(text(&first).split('\0').eq(["", &user, &password])),
        Err(error) => assert_discreet(&error, &secret),
    }
}

pub(super) fn bearer(data: &[u8]) {
    let ([token, key, value, _], secret) = (texts(data), secret(data));
    let (token, value) = (format!("{secret}{token}"), format!("{secret}{value}"));
    let sasl = Sasl::oauth_bearer_token(Token::new(&token).extension(&key, &value));
    assert!(!format!("{sasl:?}").contains(&secret));
    let (first, mut handle) = match at_once(exchange(&sasl)) {
        Ok(exchange) => exchange,
        Err(error) => return assert_discreet(&error, &secret),
    };
    let auth = format!("Bearer {}", token.trim());
    assert_eq!(pairs(&first), BTreeMap::from([("auth", &*auth), (&key, &value)]));

    // Only silence is a success. A complaint is acknowledged once, and then it is the error.
    let [.., answer] = fields::<4>(data);
    assert_eq!(handle(answer), Ok((!answer.is_empty()).then(|| vec![1])));
    if !answer.is_empty() {
        assert_discreet(&handle(b"").unwrap_err(), &secret);
    }
}

/// The token's JSON is written without a library.
pub(super) fn unsecured(data: &[u8]) {
    let [principal] = texts(data);
    let sasl = Sasl::oauth_bearer_token(Token::unsecured(&principal, Duration::MAX));
    let (first, _) = at_once(exchange(&sasl)).unwrap();
    let claims = URL_SAFE_NO_PAD.decode(pairs(&first)["auth"].split('.').nth(1).unwrap()).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&claims).unwrap()["sub"], principal);
}

fn pairs(first: &[u8]) -> BTreeMap<&str, &str> {
    let pairs = text(first).strip_prefix("n,,\x01").unwrap().strip_suffix("\x01\x01").unwrap();
    pairs.split('\x01').map(|pair| pair.split_once('=').unwrap()).collect()
}

pub(super) fn text(message: &[u8]) -> &str {
    str::from_utf8(message).unwrap()
}

/// An error may quote the broker, but shows no secret and cannot drive a terminal.
pub(super) fn assert_discreet(error: &Error, secret: &str) {
    let message = error.to_string();
    assert!(!message.contains(secret) && !message.contains(char::is_control), "{message:?}");
}

pub(super) fn at_once<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(output) = pin!(future).poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("only a token provider may wait")
    };
    output
}
