//! Answering the requests of one connection.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::net::TcpStream;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use super::http::Request;
use super::{S3_BUCKET, S3_KEY_ID, S3Download, S3Fault, Script, bucket};
use crate::lab::sockets::{Meter, lock};

const REGION: &str = "us-east-1";

pub(super) struct Session<'a> {
    pub(super) folder: &'a Path,
    pub(super) script: &'a Mutex<Script>,
    pub(super) client: &'a TcpStream,
    pub(super) meter: &'a Meter,
}

struct Answer {
    status: u16,
    headers: String,
    len: u64,
    body: Box<dyn Read>,
}

/// A status and an S3 error code.
type Refusal = (u16, &'static str);

impl Session<'_> {
    pub(super) fn serve(&self) -> io::Result<()> {
        let mut reader = BufReader::new(self.client);
        while let Some(request) = Request::read(&mut reader)? {
            self.meter.count_request();
            let path = request.path.trim_start_matches('/');
            let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
            let fault = match key {
                "" => lock(self.script).list_faults.pop_front(),
                _ => lock(self.script).get_faults.pop_front(),
            };
            let limit = match fault {
                Some(S3Fault::Raw(bytes)) => return self.meter.send(self.client, &bytes),
                Some(S3Fault::CutAfter(limit) | S3Fault::StallAfter(limit)) => limit,
                _ => u64::MAX,
            };
            let answer = self.admit(&request, bucket).and_then(|()| match fault {
                Some(S3Fault::Refuse(status, code)) => Err((status, code)),
                _ if key.is_empty() => Ok(self.list(&request)),
                _ => self.get(&request, key, limit, fault != Some(S3Fault::IgnoreIfMatch)),
            });
            self.send(answer.unwrap_or_else(|refusal| refuse(refusal, &request)), limit)?;
            match fault {
                Some(S3Fault::CutAfter(_)) => break,
                Some(S3Fault::StallAfter(_)) => _ = io::copy(&mut reader, &mut io::sink())?,
                _ => {}
            }
        }
        Ok(())
    }

    fn admit(&self, request: &Request, bucket: &str) -> Result<(), Refusal> {
        let credential =
            request.header("authorization").and_then(|it| it.split_once("Credential="));
        let scope: Vec<_> = credential.iter().flat_map(|(_, scope)| scope.split('/')).collect();
        match scope[..] {
            _ if request.method != "GET" => Err((405, "MethodNotAllowed")),
            [] if !lock(self.script).is_public => Err((403, "AccessDenied")),
            [key_id, ..] if key_id != S3_KEY_ID => Err((403, "InvalidAccessKeyId")),
            [_, _, region, ..] if region != REGION => Err((400, "AuthorizationHeaderMalformed")),
            _ if bucket != S3_BUCKET => Err((404, "NoSuchBucket")),
            _ => Ok(()),
        }
    }

    fn list(&self, request: &Request) -> Answer {
        let prefix = request.parameter("prefix").unwrap_or("");
        let recursive = request.parameter("delimiter").is_none();
        let mut entries = Vec::from_iter(bucket::list(self.folder, prefix, recursive));
        let Script { page_len, is_reversed, .. } = *lock(self.script);
        if is_reversed {
            entries.reverse();
        }
        if let Some(last) = request.parameter("continuation-token") {
            entries.retain(|(key, _)| if is_reversed { **key < *last } else { **key > *last });
        }
        let (page, rest) = entries.split_at(entries.len().min(page_len.unwrap_or(1000)));
        let next = page.last().filter(|_| !rest.is_empty()).map(|(key, _)| key.as_str());
        xml(200, bucket::page_xml(page, next))
    }

    fn get(
        &self,
        request: &Request,
        key: &str,
        limit: u64,
        heeds_if_match: bool,
    ) -> Result<Answer, Refusal> {
        const GONE: Refusal = (404, "NoSuchKey");
        let file = bucket::path(self.folder, key).and_then(|path| File::open(path).ok());
        let mut file = file.ok_or(GONE)?;
        let found = file.metadata().ok().filter(|found| found.is_file()).ok_or(GONE)?;
        let (etag, size) = (bucket::etag(&found), found.len());
        if heeds_if_match && request.header("if-match").is_some_and(|wanted| wanted != etag) {
            return Err((412, "PreconditionFailed"));
        }

        let (mut status, mut headers, mut range) = (200, format!("ETag: {etag}\r\n"), 0..size);
        if let Some(wanted) = request.header("range") {
            (status, range) = (206, parse_range(wanted, size).ok_or((416, "InvalidRange"))?);
            headers +=
                &format!("Content-Range: bytes {}-{}/{size}\r\n", range.start, range.end - 1);
        }
        let len = range.end - range.start;
        file.seek(SeekFrom::Start(range.start)).map_err(|_| (500, "InternalError"))?;
        let range = range.start..range.start + len.min(limit);
        lock(self.script).downloads.push(S3Download { key: key.to_owned(), range });
        Ok(Answer { status, headers, len, body: Box::new(file) })
    }

    fn send(&self, Answer { status, headers, len, body }: Answer, limit: u64) -> io::Result<()> {
        let head = format!("HTTP/1.1 {status} S3\r\n{headers}Content-Length: {len}\r\n\r\n");
        self.meter.send(self.client, head.as_bytes())?;
        let (mut body, mut left) = (body, len.min(limit));
        let mut buffer = vec![0; left.min(256 << 10) as usize];
        while left > 0 {
            let piece = &mut buffer[..left.min(256 << 10) as usize];
            body.read_exact(piece)?;
            self.meter.send(self.client, piece)?;
            left -= piece.len() as u64;
        }
        Ok(())
    }
}

fn parse_range(header: &str, size: u64) -> Option<Range<u64>> {
    let range = match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", len) => size.saturating_sub(len.parse().ok()?)..size,
        (first, "") => first.parse().ok()?..size,
        (first, last) => first.parse().ok()?..size.min(last.parse::<u64>().ok()?.saturating_add(1)),
    };
    (!range.is_empty()).then_some(range)
}

/// Like Amazon's, the message quotes the request's credentials, which a client must not repeat.
fn refuse((status, code): Refusal, request: &Request) -> Answer {
    let quoted =
        ["authorization", "x-amz-security-token"].map(|it| request.header(it).unwrap_or(""));
    let message = format!("<Message>{}</Message>", quoted.join("\n"));
    xml(status, format!("<Error><Code>{code}</Code>{message}<Region>{REGION}</Region></Error>"))
}

fn xml(status: u16, text: String) -> Answer {
    let (headers, len) = ("Content-Type: application/xml\r\n".to_owned(), text.len() as u64);
    Answer { status, headers, len, body: Box::new(io::Cursor::new(text)) }
}
