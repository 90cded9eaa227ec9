//! Looks the masters' names up, off the game's thread, and has each sent its heartbeat.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use crossbeam_channel::{Receiver, TryRecvError};
use tracing::warn;

use crate::Game;
use crate::serve::masters::Kind;
use crate::serve::server::Inner;

/// While a round of look-ups runs: what it has found.
#[derive(Default)]
pub(super) struct Heartbeats(Option<Receiver<(Kind, SocketAddr)>>);

impl Heartbeats {
    pub(super) fn attend(&mut self, now: Duration, server: &mut Inner) {
        let (runner, policy, endpoint) = server.parts_mut();
        let shared = Game::shared_of(runner);
        while let Some(found) = &self.0 {
            match found.try_recv() {
                Ok(master) => policy.masters.beat(master, shared, endpoint),
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => self.0 = None,
            }
        }
        let names = policy.masters.due(now, shared, endpoint);
        if names.is_empty() {
            return;
        }
        let (sender, found) = crossbeam_channel::unbounded();
        let look_up = move || {
            for (kind, name) in names {
                match addresses(&name, kind.usual_port()) {
                    Ok(all) => all.into_iter().for_each(|address| _ = sender.send((kind, address))),
                    Err(error) => warn!(master = name, %error, "a master is not found"),
                }
            }
        };
        match std::thread::Builder::new().name("qs-masters".into()).spawn(look_up) {
            Ok(_) => self.0 = Some(found),
            Err(error) => warn!(%error, "no master is looked up"),
        }
    }
}

/// One of each family, so that the server is listed under both.
fn addresses(name: &str, port: u16) -> std::io::Result<Vec<SocketAddr>> {
    let all: Vec<_> = match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => vec![(address, port).into()],
        Err(_) if name.contains(':') => name.to_socket_addrs()?.collect(),
        Err(_) => (name, port).to_socket_addrs()?.collect(),
    };
    Ok([true, false]
        .into_iter()
        .filter_map(|is_v4| all.iter().copied().find(|it| it.is_ipv4() == is_v4))
        .collect())
}
