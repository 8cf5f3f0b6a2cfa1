//! HTTP for `object_store`, with never more connections than there were requests at once.
//!
//! The pools of hyper and reqwest race a new connection against the return of a busy one and keep
//! both, so they cannot promise that.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{fmt, mem};

use bytes::Bytes;
use http::header::{CONTENT_RANGE, CONTENT_TYPE, HOST, RANGE, USER_AGENT};
use http::{HeaderValue, Response, Uri};
use hyper::body::{Body, Frame, Incoming};
use object_store::ClientOptions;
use object_store::client::{HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpService};
use object_store::client::{HttpRequest, HttpResponse, HttpResponseBody};
use tokio::time::Instant;

use super::connection::Connection;
use super::fault;
use super::tls::Tls;
use crate::store::StoreError;

/// Amazon closes an idle connection after about 20 s, and a firewall may forget it in silence.
const MAX_IDLE: Duration = Duration::from_secs(15);
/// `object_store` gathers a listing in memory. A page of 1,000 of the longest keys has 2 MiB.
const MAX_LISTING_LEN: u64 = 8 << 20;
const MAX_REFUSAL_LEN: u64 = 64 << 10;
const AGENT: &str = concat!("klamm/", env!("CARGO_PKG_VERSION"));

/// `object_store` asks for one client for each server that it talks to.
#[derive(Debug)]
pub(super) struct Connector(pub(super) Option<Tls>);

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Transport { tls: self.0.clone(), idle: Idle::default() }))
    }
}

#[derive(Debug)]
struct Transport {
    tls: Option<Tls>,
    idle: Idle,
}

#[async_trait::async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_download = request.headers().contains_key(RANGE);
        let (connection, response) = self.send(request).await.map_err(wrap)?;
        let (head, body) = response.into_parts();
        let (connection, idle) = (Some(connection), self.idle.clone());
        let mut body = Streaming { body, connection, idle, allowance: MAX_REFUSAL_LEN };
        if !head.status.is_success() {
            return Err(wrap(fault::refusal(&head, &body.text().await)));
        }
        let kind = head.headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        if !is_download && kind.is_some_and(|kind| kind.starts_with(b"text/html")) {
            return Err(wrap(fault::not_s3("a web page")));
        }
        // `object_store` adds to the numbers in it unchecked.
        let range = head.headers.get(CONTENT_RANGE).map_or(&[][..], HeaderValue::as_bytes);
        if range.split(|byte| !byte.is_ascii_digit()).any(|number| number.len() > 18) {
            return Err(wrap(fault::unusable("its range is absurd")));
        }
        body.allowance = if is_download { u64::MAX } else { MAX_LISTING_LEN };
        Ok(Response::from_parts(head, HttpResponseBody::new(body)))
    }
}

impl Transport {
    async fn send(
        &self,
        mut request: HttpRequest,
    ) -> Result<(Connection, Response<Incoming>), StoreError> {
        let uri = request.uri().clone();
        address_directly(&mut request);

        // The server may have closed an idle connection just now, which is no fault.
        if let Some(mut connection) = self.idle.take()
            && let Ok(response) = connection.send(request.clone()).await
        {
            return Ok((connection, response));
        }
        let mut connection = Connection::open(&uri, self.tls.as_ref()).await?;
        let response = connection.send(request).await.map_err(|error| fault::broken(&error))?;
        Ok((connection, response))
    }
}

/// Moves the host from the request's target to its header, as a server that is no proxy expects.
fn address_directly(request: &mut HttpRequest) {
    let uri = mem::take(request.uri_mut());
    *request.uri_mut() = uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
    // A signed request has the header already, in the form that was signed.
    if let Some(host) = uri.authority().and_then(|it| HeaderValue::from_str(it.as_str()).ok()) {
        request.headers_mut().entry(HOST).or_insert(host);
    }
    request.headers_mut().insert(USER_AGENT, HeaderValue::from_static(AGENT));
}

/// The connections that wait for a request, each with the time when it began to.
#[derive(Clone, Default)]
struct Idle(Arc<Mutex<Vec<(Connection, Instant)>>>);

impl Idle {
    fn take(&self) -> Option<Connection> {
        let mut idle = self.lock();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }

    fn put(&self, mut connection: Connection) {
        if connection.rest() {
            self.lock().push((connection, Instant::now()));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(Connection, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Idle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Idle").field(&self.lock().len()).finish()
    }
}

/// A body with its connection, which is used again only if the body was read to its end.
///
/// It gives no size hint, so nothing is allocated on the word of a `Content-Length`.
struct Streaming {
    body: Incoming,
    connection: Option<Connection>,
    idle: Idle,
    /// How many more bytes it may have.
    allowance: u64,
}

impl Streaming {
    /// As much as can be read.
    async fn text(mut self) -> String {
        let mut bytes = Vec::new();
        while let Some(Ok(frame)) = poll_fn(|cx| Pin::new(&mut self).poll_frame(cx)).await {
            bytes.extend(frame.into_data().unwrap_or_default());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Body for Streaming {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        let this = &mut *self;
        let Some(connection) = &mut this.connection else { return Poll::Ready(None) };
        // The socket is read only when the last piece is gone, so its buffer can be used again.
        let mut frame = Pin::new(&mut this.body).poll_frame(cx);
        if frame.is_pending() {
            connection.drive(cx);
            frame = Pin::new(&mut this.body).poll_frame(cx);
        }
        let Some(frame) = ready!(frame) else {
            this.connection.take().into_iter().for_each(|connection| this.idle.put(connection));
            return Poll::Ready(None);
        };
        let frame = frame.map_err(|error| fault::broken(&error)).and_then(|frame| {
            let len = frame.data_ref().map_or(0, Bytes::len) as u64;
            let too_long = || fault::unusable("it is too long");
            this.allowance = this.allowance.checked_sub(len).ok_or_else(too_long)?;
            Ok(frame)
        });
        Poll::Ready(Some(frame.map_err(wrap)))
    }
}

/// Carries our error through `object_store`, for [`fault::explain`] to find.
fn wrap(error: StoreError) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_in_the_host_name_is_listed_at_the_root() {
        let request = http::Request::get("https://tier.s3.test?list-type=2");
        let mut request = request.body(Vec::new().into()).unwrap();
        address_directly(&mut request);
        assert_eq!(request.uri().to_string(), "/?list-type=2");
        assert_eq!(request.headers()[HOST], "tier.s3.test");
    }
}
