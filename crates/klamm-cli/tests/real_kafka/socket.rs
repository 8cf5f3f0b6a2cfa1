//! Requests over a plain socket, with none of the client in between.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse};
use klamm_protocol::metadata::{MetadataRequest, MetadataResponseTopic};
use klamm_protocol::{ApiVersion, Message, Request, decode_response, encode_request};

pub(crate) struct Socket {
    stream: TcpStream,
    correlation_id: i32,
    reply: Vec<u8>,
    offered: ApiVersionsResponse,
}

impl Socket {
    pub(crate) fn connect() -> Self {
        let stream = TcpStream::connect(crate::broker()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let offered = ApiVersionsResponse::default();
        let mut socket = Self { stream, correlation_id: 0, reply: Vec::new(), offered };
        socket.offered = socket.call(0, &ApiVersionsRequest::default());
        socket
    }

    /// Every version that the broker offers, all of which klamm must have.
    pub(crate) fn versions<R: Request>(&self) -> Vec<ApiVersion> {
        let offered = self.offered.versions(R::KEY).unwrap();
        assert!(R::VERSIONS.contains(offered.min) && R::VERSIONS.contains(offered.max));
        (offered.min..=offered.max).collect()
    }

    pub(crate) fn newest<R: Request>(&self) -> ApiVersion {
        self.versions::<R>().pop().unwrap()
    }

    pub(crate) fn call<'a, R: Request + Message<'a>>(
        &mut self,
        version: ApiVersion,
        request: &R,
    ) -> R::Response<'_> {
        self.correlation_id += 1;
        let (mut frame, mut size) = (Vec::new(), [0; 4]);
        encode_request(&mut frame, version, self.correlation_id, Some("test"), request).unwrap();
        self.stream.write_all(&frame).unwrap();
        let answered = self.stream.read_exact(&mut size);
        answered.unwrap_or_else(|error| panic!("{} v{version} has no answer: {error}", R::KEY));
        self.reply.resize(u32::from_be_bytes(size) as usize, 0);
        self.stream.read_exact(&mut self.reply).unwrap();

        let (header, response) = decode_response::<R>(&self.reply, version).unwrap();
        assert_eq!(header.correlation_id, self.correlation_id);
        // Decoding ignores bytes after the end, which would hide a field that the schema lacks.
        let mut body = Vec::new();
        response.encode(version, &mut body).unwrap();
        let header_len = self.reply.len().checked_sub(body.len());
        assert!(matches!(header_len, Some(4 | 5)), "{} v{version} changes size", R::KEY);
        response
    }

    /// Asks for all topics, which creates none.
    pub(crate) fn find_topic(&mut self, name: &str) -> Option<MetadataResponseTopic> {
        let request = MetadataRequest::default().topics(None);
        let topics = self.call(self.newest::<MetadataRequest>(), &request).topics;
        topics.into_iter().find(|topic| topic.name.as_deref() == Some(name))
    }
}
