//! One connection to one broker, with several requests in flight.

use std::collections::VecDeque;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use klamm_protocol::{ApiVersion, Message, Request};
use tokio::time::{Instant, Sleep, sleep};

use crate::channel::{check_correlation, out_of_step};
use crate::transport::silence;
use crate::{Connection, Error, Outbox};

const SIZE_LEN: usize = 4;
/// Room for the replies to five requests about a few dozen partitions. It grows for longer ones.
const INBOX_BYTES: usize = 8 << 10;

/// A connection that sends requests without waiting for the replies to earlier ones.
///
/// Requests that are pushed together leave in one write, and replies that arrive together take one
/// read. Once its buffers have grown it allocates nothing outside rustls. After an error, drop it.
#[derive(Debug)]
pub struct Pipeline {
    connection: Connection,
    /// How much of the outbox the socket has taken.
    written: usize,
    /// The correlation ids of the replies to come.
    awaited: VecDeque<i32>,
    inbox: Vec<u8>,
    unread: Range<usize>,
    /// Whether bytes have moved, or something has come to be owed, since `timer` was set.
    is_alive: bool,
    timer: Pin<Box<Sleep>>,
}

/// What happened on a [`Pipeline`].
#[derive(Debug)]
pub enum Progress<'a> {
    /// The socket has taken every request that was pushed.
    Written,
    /// The reply to the oldest request that awaits one, as `decode_response` takes it.
    Reply(&'a [u8]),
}

impl Pipeline {
    /// Takes over a connection. It must run on a tokio runtime with time enabled.
    pub fn new(mut connection: Connection) -> Self {
        connection.outbox.clear();
        let timer = Box::pin(sleep(connection.channel.settings().request_timeout));
        let (awaited, inbox) = (VecDeque::new(), vec![0; INBOX_BYTES]);
        Self { connection, written: 0, awaited, inbox, unread: 0..0, is_alive: true, timer }
    }

    /// The broker's versions, and the requests that the socket has not wholly taken.
    pub fn outbox(&self) -> &Outbox {
        &self.connection.outbox
    }

    /// Whether nothing is left to write or to wait for.
    pub fn is_idle(&self) -> bool {
        self.awaited.is_empty() && self.outbox().frame().is_empty()
    }

    /// Whether the SASL session nears its end. Push no more then, and [`renew`](Self::renew) once
    /// the pipeline is idle.
    pub fn is_renewal_due(&self) -> bool {
        self.connection.is_renewal_due()
    }

    /// Authenticates again (KIP-368), if that is due and the pipeline is idle. Not cancel safe.
    pub async fn renew(&mut self) -> Result<(), Error> {
        if self.is_idle() { self.connection.renew_if_due().await } else { Ok(()) }
    }

    /// Queues a request. A Produce without acknowledgement is the one that `gets_reply` is false for.
    pub fn push<'a, R>(
        &mut self,
        version: ApiVersion,
        request: &R,
        gets_reply: bool,
    ) -> Result<(), Error>
    where
        R: Request + Message<'a>,
    {
        self.is_alive |= self.is_idle();
        let appended = self.connection.outbox.append(version, request);
        appended.map_err(|error| error.at(self.connection.address()))?;
        if gets_reply {
            self.awaited.push_back(self.outbox().correlation_id());
        }
        Ok(())
    }

    /// Writes and reads. It fails if the broker hangs up, even on an idle pipeline, or if something
    /// is owed and no byte moves for the request timeout.
    pub fn poll_progress(&mut self, cx: &mut Context<'_>) -> Poll<Result<Progress<'_>, Error>> {
        Poll::Ready(match ready!(self.poll_io(cx)) {
            Ok(Some(reply)) => Ok(Progress::Reply(&self.inbox[reply])),
            Ok(None) => Ok(Progress::Written),
            Err(error) => Err(error.at(self.connection.address())),
        })
    }

    /// Replies go first, so that those before a hang-up are not lost to a write that fails.
    fn poll_io(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Range<usize>>, Error>> {
        if let Poll::Ready(reply) = self.poll_reply(cx) {
            return Poll::Ready(reply.map(Some));
        }
        let Connection { channel, outbox, .. } = &mut self.connection;
        if !outbox.frame().is_empty() {
            let before = self.written;
            let done = channel.transport().poll_write(cx, outbox.frame(), &mut self.written)?;
            // A socket takes bytes for a dead peer too, so only replies count while one is awaited.
            self.is_alive |= self.written > before && self.awaited.len() <= 1;
            if done.is_ready() {
                outbox.clear();
                self.written = 0;
                return Poll::Ready(Ok(None));
            }
        }
        if self.is_idle() {
            return Poll::Pending;
        }
        let patience = self.connection.channel.settings().request_timeout;
        if std::mem::take(&mut self.is_alive) {
            let Some(deadline) = Instant::now().checked_add(patience) else { return Poll::Pending };
            self.timer.as_mut().reset(deadline);
        }
        self.timer.as_mut().poll(cx).map(|()| Err(silence(patience)))
    }

    fn poll_reply(&mut self, cx: &mut Context<'_>) -> Poll<Result<Range<usize>, Error>> {
        loop {
            let mut needed = SIZE_LEN;
            if let Some(size) = self.inbox[self.unread.clone()].first_chunk() {
                needed += self.connection.channel.check_size(*size)?;
                if needed <= self.unread.len() {
                    let reply = self.unread.start + SIZE_LEN..self.unread.start + needed;
                    let id = self.awaited.pop_front().ok_or_else(out_of_step)?;
                    check_correlation(id, &self.inbox[reply.clone()])?;
                    self.unread.start = reply.end;
                    return Poll::Ready(Ok(reply));
                }
            }
            self.inbox.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            // By what has arrived, not by what the size claims.
            if self.unread.end == self.inbox.len() {
                self.inbox.resize(2 * self.unread.end, 0);
            }
            let room = &mut self.inbox[self.unread.end..];
            self.unread.end += ready!(self.connection.channel.transport().poll_read(cx, room))?;
            self.is_alive = true;
        }
    }
}
