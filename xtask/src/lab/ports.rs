//! Loopback ports that stay free while a JVM starts or restarts.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;
use std::process;

use anyhow::{Context, Result, bail};

/// Below the ephemeral range, where any outgoing connection could take a port meanwhile.
const RANGE: Range<u16> = 25_000..32_000;

pub(super) fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

pub(super) fn check_free(port: u16) -> Result<()> {
    TcpListener::bind(loopback(port)).map(drop).with_context(|| {
        format!("port {port} is not free: stop what listens there, or choose another with --port")
    })
}

/// TCP ports that no other lab will pick until this is dropped.
///
/// The claim is the UDP port of the same number: it is not in Kafka's way, other processes see it,
/// and it cannot outlive us.
#[derive(Debug, Default)]
pub(super) struct Claims(Vec<UdpSocket>);

impl Claims {
    pub(super) fn claim(&mut self) -> Result<u16> {
        // Each process starts elsewhere, so a stray client of one run rarely meets the next.
        let skip = process::id() as usize * 16 % RANGE.len();
        for port in RANGE.cycle().skip(skip).take(RANGE.len()) {
            if let Ok(claim) = UdpSocket::bind(loopback(port))
                && check_free(port).is_ok()
            {
                self.0.push(claim);
                return Ok(port);
            }
        }
        bail!("no loopback port in {RANGE:?} is free")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claimed_port_is_not_given_out_again() {
        let (mut first, mut second) = (Claims::default(), Claims::default());
        assert_ne!(first.claim().unwrap(), second.claim().unwrap());
    }

    #[test]
    fn a_busy_port_is_named() {
        let listener = TcpListener::bind(loopback(0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        assert!(check_free(port).unwrap_err().to_string().starts_with(&format!("port {port} ")));
    }
}
