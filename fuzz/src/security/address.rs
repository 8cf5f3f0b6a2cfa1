//! Lists of brokers.

use klamm_cluster::Address;

use crate::input::{secret, texts};

/// What parses is printed as something that parses the same.
pub(super) fn check(data: &[u8]) {
    let [list] = texts(data);
    for address in Address::parse_list(&list).unwrap_or_default() {
        assert!(address.port() > 0 && !address.host().is_empty());
        assert_eq!(Address::parse_list(&address.to_string()), Ok(vec![address]));
    }
}

/// A password in front of a host is refused and not shown, whatever else it has in it.
pub(super) fn credentials(data: &[u8]) {
    let ([before, after, host], secret) = (texts(data), secret(data));
    let text = format!("{before}:{secret}{after}@{host}");
    for error in [Address::parse_list(&text).unwrap_err(), text.parse::<Address>().unwrap_err()] {
        assert!(!error.to_string().contains(&secret), "{error}");
    }
}
