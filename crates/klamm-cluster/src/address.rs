//! Where a broker listens.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use crate::{Error, ErrorKind};

const DEFAULT_PORT: u16 = 9092;

/// A host name or IP address, and a port. The name is resolved anew for each connection.
///
/// It parses from `host:port`, `[::1]:port` or a bare host, which means port 9092. A listener name
/// in front, such as `SASL_SSL://`, is ignored, as the Java client ignores it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    /// An address from its parts. An IPv6 host has no brackets.
    pub fn new(host: impl Into<String>, port: u16) -> Self {
        Self { host: host.into(), port }
    }

    /// One or more addresses, separated by commas or white space.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, Error> {
        // A password can hold a separator, and the piece before that would be quoted as an address.
        if list.contains('@') {
            return list.parse().map(|address| vec![address]);
        }
        let items = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|s| !s.is_empty());
        let addresses = items.map(str::parse).collect::<Result<Vec<_>, _>>()?;
        if addresses.is_empty() {
            return Err(Error::new(
                ErrorKind::Settings,
                "no broker is given; name one as HOST:PORT",
            ));
        }
        Ok(addresses)
    }

    /// The host name or IP address.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bad = |why| {
            // What stands before an `@` is likely a password.
            let shown = text.rsplit('@').next().unwrap_or(text);
            Error::new(ErrorKind::Settings, format_args!("bad broker address \"{shown}\": {why}"))
        };
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
        if text.contains('@') {
            return Err(bad("credentials do not belong in an address"));
        }
        let (host, port) = match rest.rsplit_once(':') {
            Some((host, port)) if !rest.ends_with(']') && rest.parse::<Ipv6Addr>().is_err() => {
                let port = port.parse().ok().filter(|port| *port != 0);
                (host, port.ok_or_else(|| bad("the port must be a number from 1 to 65535"))?)
            }
            _ => (rest, DEFAULT_PORT),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        if host.is_empty() || !host.chars().all(|c| c.is_alphanumeric() || "-._:%".contains(c)) {
            return Err(bad("expected HOST:PORT"));
        }
        Ok(Self::new(host, port))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_parse_as_people_write_them() {
        let list = "a:1, b ,SASL_SSL://c.example:3/\t[::1]:4,[::1],::1,";
        let shown: Vec<_> =
            Address::parse_list(list).unwrap().iter().map(Address::to_string).collect();
        assert_eq!(shown, ["a:1", "b:9092", "c.example:3", "[::1]:4", "[::1]:9092", "[::1]:9092"]);
    }

    #[test]
    fn bad_addresses_are_refused_without_showing_a_password() {
        for bad in ["", " , ", "a:", "a:0", "a:65536", ":1", "a/b:1", "[::1:2", "me:hunter2@a:1"] {
            let error = Address::parse_list(bad).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Settings, "{bad}");
            assert!(!error.to_string().contains("hunter2"));
        }
    }

    #[test]
    fn a_password_is_not_shown_whatever_it_holds() {
        for rest in [",b", " b", "@b", "://b", "/"] {
            let error = Address::parse_list(&format!("me:hunter2{rest}@a:1")).unwrap_err();
            let expected = "bad broker address \"a:1\": credentials do not belong in an address";
            assert_eq!(error.to_string(), expected);
        }
        assert!("me:hunter2@ssl://a:1".parse::<Address>().is_err());
    }
}
