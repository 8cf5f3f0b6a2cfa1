//! A long network between a client and a server on loopback.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::sockets::Acceptor;

const READ_BYTES: usize = 256 << 10;

/// With [`READ_BYTES`], this bounds what is in flight each way, as TCP's window does.
const READS_IN_FLIGHT: usize = 1024;

/// A TCP proxy that delivers every byte half a round trip late, in both directions.
///
/// Unlike [`DelayProxy`](super::DelayProxy), it goes on reading while bytes wait, so requests and
/// replies overlap as on a network. It loses nothing, and has no slow start.
#[derive(Debug)]
pub struct LongLink(Acceptor);

impl LongLink {
    /// Starts one on `port`, or with 0 on a free one, in front of the loopback address `server`.
    pub fn start(port: u16, server: SocketAddr, round_trip: Duration) -> Result<Self> {
        ensure!(server.ip().is_loopback(), "{server} is not a loopback address");
        Acceptor::start_on(port, move |client, _| relay(client, server, round_trip)).map(Self)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.0.address
    }
}

fn relay(client: &TcpStream, server: SocketAddr, round_trip: Duration) -> io::Result<()> {
    // TCP's handshake.
    thread::sleep(round_trip);
    let server = &TcpStream::connect(server)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| carry(server, client, round_trip / 2));
        carry(client, server, round_trip / 2);
    });
    Ok(())
}

/// Passes on what `from` says, and then ends `to`, which stops the other direction.
fn carry(mut from: &TcpStream, mut to: &TcpStream, delay: Duration) {
    let (depart, arrivals) = mpsc::sync_channel::<(Instant, Vec<u8>, usize)>(READS_IN_FLIGHT);
    let (recycle, spare) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, buffer, len) in arrivals {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if to.write_all(&buffer[..len]).is_err() {
                    break;
                }
                _ = recycle.send(buffer);
            }
            _ = to.shutdown(Shutdown::Both);
        });
        loop {
            let mut buffer = spare.try_recv().unwrap_or_else(|_| vec![0; READ_BYTES]);
            let Ok(len @ 1..) = from.read(&mut buffer) else { break };
            if depart.send((Instant::now() + delay, buffer, len)).is_err() {
                break;
            }
        }
        drop(depart);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_in_flight_share_their_delay() {
        let echo = Acceptor::start(|client, _| io::copy(&mut &*client, &mut &*client).map(drop));
        let (echo, round_trip) = (echo.unwrap(), Duration::from_millis(200));
        let link = LongLink::start(0, echo.address, round_trip).unwrap();
        let mut client = TcpStream::connect(link.address()).unwrap();
        let mut echo = |sent: &[u8]| {
            let (start, mut received) = (Instant::now(), vec![0; sent.len()]);
            client.write_all(sent).unwrap();
            client.read_exact(&mut received).unwrap();
            assert!(received == sent);
            start.elapsed()
        };
        echo(b"ends the handshake");
        assert!(echo(b"ping") >= round_trip);

        // Delayed one read after the other, these would take 32 round trips or more.
        let many: Vec<_> = (0..64 * READ_BYTES).map(|index| (index % 251) as u8).collect();
        assert!((round_trip..16 * round_trip).contains(&echo(&many)));
    }
}
