//! One connection through the network.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use rustix::net::sockopt::set_socket_linger;

use super::Cut;

/// A request's length, API key, version, correlation id, and the length of its client id.
const FIXED_HEADER: usize = 14;

#[derive(Debug)]
pub(super) struct Link {
    pub(super) client_id: String,
    pub(super) broker_id: i32,
    client: TcpStream,
    broker: TcpStream,
    /// What was read to learn the client id.
    opening: Vec<u8>,
    /// It is for good, since a stream with a hole cannot be used again.
    cut: OnceLock<Cut>,
}

impl Link {
    /// Waits for the start of the first request, which says who is calling.
    pub(super) fn open(mut client: &TcpStream, broker_id: i32, to: SocketAddr) -> io::Result<Self> {
        let mut opening = vec![0; FIXED_HEADER];
        client.read_exact(&mut opening)?;
        let len = i16::from_be_bytes([opening[FIXED_HEADER - 2], opening[FIXED_HEADER - 1]]);
        opening.resize(FIXED_HEADER + usize::try_from(len).unwrap_or(0), 0);
        client.read_exact(&mut opening[FIXED_HEADER..])?;
        let client_id = String::from_utf8_lossy(&opening[FIXED_HEADER..]).into_owned();

        let (client, broker) = (client.try_clone()?, TcpStream::connect(to)?);
        broker.set_nodelay(true)?;
        Ok(Self { client_id, broker_id, client, broker, opening, cut: OnceLock::new() })
    }

    /// Returns when the connection is over.
    pub(super) fn relay(&self) {
        thread::scope(|scope| {
            scope.spawn(|| {
                self.carry(&self.broker, &self.client, |cut| cut.is_none());
                // A client that hears nothing does not hear of the broker's hanging up either.
                if self.cut.get().is_none() {
                    self.hang_up();
                }
            });
            let requests = self.opening.as_slice().chain(&self.client);
            self.carry(requests, &self.broker, |cut| matches!(cut, None | Some(Cut::LostReplies)));
            self.hang_up();
        });
    }

    pub(super) fn cut(&self, cut: Cut) {
        _ = self.cut.set(cut);
        if cut == Cut::Reset {
            self.reset();
        }
    }

    pub(super) fn reset(&self) {
        for socket in [&self.client, &self.broker] {
            _ = set_socket_linger(socket, Some(Duration::ZERO));
        }
        self.hang_up();
    }

    /// Wakes the readers, after which the sockets close. Ending the writing side here would send a
    /// FIN ahead of a reset.
    fn hang_up(&self) {
        for socket in [&self.client, &self.broker] {
            _ = socket.shutdown(Shutdown::Read);
        }
    }

    fn carry(&self, mut from: impl Read, mut to: &TcpStream, passes: fn(Option<Cut>) -> bool) {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(len @ 1..) = from.read(&mut buffer) {
            if passes(self.cut.get().copied()) && to.write_all(&buffer[..len]).is_err() {
                break;
            }
        }
    }
}
