//! Reading a request that has no body.

use std::collections::HashMap;
use std::io::{self, BufRead};

use percent_encoding::percent_decode_str;

#[derive(Debug)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) path: String,
    query: HashMap<String, String>,
    headers: HashMap<String, String>,
}

impl Request {
    /// The next request, unless the client has hung up.
    pub(super) fn read(from: &mut impl BufRead) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        loop {
            if from.read_until(b'\n', &mut head)? == 0 {
                return Ok(None);
            }
            let mut headers = [httparse::EMPTY_HEADER; 32];
            let mut request = httparse::Request::new(&mut headers);
            if request.parse(&head).map_err(io::Error::other)?.is_complete() {
                return Ok(Some(Self::new(&request)));
            }
        }
    }

    fn new(request: &httparse::Request<'_, '_>) -> Self {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let target = request.path.unwrap_or("");
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = query.replace('+', " ");
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let header = |header: &httparse::Header<'_>| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        Self {
            method: request.method.unwrap_or("").to_owned(),
            path: decode(path),
            query: pairs.map(|(name, value)| (decode(name), decode(value))).collect(),
            headers: request.headers.iter().map(header).collect(),
        }
    }

    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}
