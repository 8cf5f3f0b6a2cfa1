//! The buffer between a socket and rustls.
//!
//! rustls shrinks its own buffer whenever a read ends where a record does, and grows it back in
//! three steps. A client that keeps up with its broker drains the socket at just such places. So
//! while more is sure to come, the last byte is held back until it has.

use std::io::{self, IoSlice};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// rustls asks its socket for as little as 4 KiB at a time, which is four system calls for each
/// record. One more copy costs less than they do. 64 KiB and more measured slower.
const CAPACITY: usize = 32 << 10;
/// The most plain text in one TLS record.
const MAX_RECORD_BYTES: usize = 16 << 10;

pub(crate) struct ReadAhead<S> {
    socket: S,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    more_is_due: bool,
}

impl<S> ReadAhead<S> {
    pub(super) fn new(socket: S) -> Self {
        Self { socket, buffer: vec![0; CAPACITY].into(), unread: 0..0, more_is_due: false }
    }

    /// Says how much plain text the peer still owes. One byte completes at most one record, so
    /// holding it back is safe while more than a record is owed.
    pub(super) fn await_bytes(&mut self, owed: usize) {
        self.more_is_due = owed > MAX_RECORD_BYTES;
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for ReadAhead<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { socket, buffer, unread, more_is_due } = self.get_mut();
        let mut held = usize::from(*more_is_due);
        while unread.len() <= held {
            buffer.copy_within(unread.clone(), 0);
            *unread = 0..unread.len();
            let mut room = ReadBuf::new(&mut buffer[unread.end..]);
            ready!(Pin::new(&mut *socket).poll_read(cx, &mut room))?;
            if room.filled().is_empty() {
                held = 0;
                break;
            }
            unread.end += room.filled().len();
        }
        let len = out.remaining().min(unread.len() - held);
        out.put_slice(&buffer[unread.start..][..len]);
        unread.start += len;
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for ReadAhead<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn the_last_byte_waits_only_while_more_is_sure_to_come() {
        let (many, few) = (MAX_RECORD_BYTES + 1, MAX_RECORD_BYTES);
        let mut reader =
            ReadAhead::new(b"abc".chain(&b"def"[..]).chain(&b"g"[..]).chain(&b"h"[..]));
        for (owed, expected) in
            [(many, "ab"), (many, "cde"), (few, "f"), (many, "g"), (many, "h"), (many, "")]
        {
            let mut read = [0; 8];
            reader.await_bytes(owed);
            let len = reader.read(&mut read).await.unwrap();
            assert_eq!(&read[..len], expected.as_bytes());
        }
    }
}
