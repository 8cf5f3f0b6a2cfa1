//! A slow network between a client and a server on loopback.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::sockets::{Acceptor, Meter, Traffic};

/// A TCP proxy that holds back each request for a fixed time, and counts what passes.
///
/// A request is whatever a client says before the server answers, which suits HTTP/1.1.
#[derive(Debug)]
pub struct DelayProxy(Acceptor);

impl DelayProxy {
    /// Starts one on a free port, in front of the loopback address `server`.
    pub fn start(server: SocketAddr, delay: Duration) -> Result<Self> {
        ensure!(server.ip().is_loopback(), "{server} is not a loopback address");
        Acceptor::start(move |client, meter| relay(client, server, delay, meter)).map(Self)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    /// Its address as an S3 endpoint.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address())
    }

    /// What has passed so far.
    pub fn traffic(&self) -> Traffic {
        self.0.meter.traffic()
    }
}

fn relay(client: &TcpStream, server: SocketAddr, delay: Duration, meter: &Meter) -> io::Result<()> {
    let server = &TcpStream::connect(server)?;
    server.set_nodelay(true)?;
    let is_answered = AtomicBool::new(true);
    thread::scope(|scope| {
        scope.spawn(|| {
            pump(server, client, |bytes| {
                is_answered.store(true, Ordering::SeqCst);
                meter.send(client, bytes)
            })
        });
        pump(client, server, |bytes| {
            if is_answered.swap(false, Ordering::SeqCst) {
                meter.count_request();
                thread::sleep(delay);
            }
            (&*server).write_all(bytes)
        });
    });
    Ok(())
}

/// Passes on what `from` says, and then ends `to`, which stops the other direction.
fn pump(mut from: &TcpStream, to: &TcpStream, mut pass: impl FnMut(&[u8]) -> io::Result<()>) {
    let mut buffer = vec![0; 256 << 10];
    while let Ok(len @ 1..) = from.read(&mut buffer)
        && pass(&buffer[..len]).is_ok()
    {}
    _ = to.shutdown(Shutdown::Both);
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    #[test]
    fn delays_and_counts_each_request() {
        let echo = Acceptor::start(|client, _| io::copy(&mut &*client, &mut &*client).map(drop));
        let (echo, delay) = (echo.unwrap(), Duration::from_millis(5));
        let proxy = DelayProxy::start(echo.address, delay).unwrap();
        let ask = |mut client: &TcpStream| {
            let (start, mut answer) = (Instant::now(), [0; 4]);
            client.write_all(b"ping").unwrap();
            client.read_exact(&mut answer).unwrap();
            assert!(&answer == b"ping" && start.elapsed() >= delay);
        };
        let connect = || TcpStream::connect(proxy.address()).unwrap();

        let (first, second) = (connect(), connect());
        [&first, &first, &second].into_iter().for_each(ask);
        drop(first);
        ask(&connect());
        let expected = Traffic { requests: 4, bytes: 16, connections: 3, peak_connections: 2 };
        assert_eq!(proxy.traffic(), expected);
    }
}
