use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;

use super::*;
use crate::lab::wait;

/// Broker 1, which echoes, behind its proxy.
struct Scene {
    network: Network,
    proxy: Acceptor,
    broker: Acceptor,
}

impl Scene {
    fn new() -> Self {
        let broker = Acceptor::start(|mut client, meter| {
            let mut byte = [0];
            loop {
                client.read_exact(&mut byte)?;
                meter.send(client, &byte)?;
            }
        });
        let (broker, network) = (broker.unwrap(), Network::default());
        Self { proxy: network.proxy(0, 1, broker.address).unwrap(), network, broker }
    }

    fn connect(&self, client_id: &str) -> io::Result<TcpStream> {
        let mut socket = TcpStream::connect(self.proxy.address)?;
        let header = [&[0; 13][..], &[client_id.len() as u8], client_id.as_bytes()].concat();
        socket.write_all(&header)?;
        socket.read_exact(&mut vec![0; header.len()])?;
        Ok(socket)
    }
}

#[test]
fn a_reset_reaches_only_its_party_and_ends_when_healed() {
    let callers = ["app", "other", "raft-client-2", "broker-2-fetcher-0", "3"];
    for (party, victims) in [
        (Party::Client("app".into()), &callers[..1]),
        (Party::ClientsOf(1), &callers[..2]),
        (Party::Broker(1), &callers[..]),
        (Party::Broker(2), &callers[2..4]),
        (Party::Broker(3), &callers[4..]),
    ] {
        let scene = Scene::new();
        scene.network.cut(&party, Cut::Reset);
        for caller in callers {
            assert_eq!(scene.connect(caller).is_err(), victims.contains(&caller), "{party:?}");
        }
        assert_eq!(scene.network.heal(&party), victims.len());
        assert!(callers.iter().all(|caller| scene.connect(caller).is_ok()));
    }
}

#[test]
fn a_silent_connection_gives_nothing_before_its_reset() {
    for (cut, arrives) in [(Cut::BlackHole, 0), (Cut::LostReplies, 1)] {
        let (scene, party) = (Scene::new(), Party::ClientsOf(1));
        let mut socket = scene.connect("app").unwrap();
        let echoed = || scene.broker.meter.traffic().bytes;
        let expected = echoed() + arrives;

        scene.network.cut(&party, cut);
        socket.write_all(b"x").unwrap();
        wait::until("the request", wait::STARTUP, || Ok(echoed() >= expected)).unwrap();
        assert_eq!(scene.network.heal(&party), 1);
        assert_eq!(socket.read(&mut [0]).unwrap_err().kind(), ErrorKind::ConnectionReset);
        assert_eq!(echoed(), expected);
    }
}

#[test]
fn a_healed_client_gets_no_word_on_its_old_connection() {
    let (scene, party) = (Scene::new(), Party::Client("app".into()));
    let mut old = scene.connect("app").unwrap();
    scene.network.cut(&party, Cut::BlackHole);
    scene.network.heal(&party);
    scene.connect("app").unwrap();
    old.set_nonblocking(true).unwrap();
    assert_eq!(old.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
}
