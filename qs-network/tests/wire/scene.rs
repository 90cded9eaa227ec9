//! A server of the test game, in a harness with its clients.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use qs_network::protocol::{Clc, Dialect, Refusal, Svc, UserCommand};
use qs_network::wire::{
    Action, Client, ClientError, ClientOptions, ClientState, Connection, Endpoint, Event, Frame,
    Harness, Host, Link, Signon,
};
use qs_network::{EntityId, Network, ViewerId};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use crate::csqc::Csqc;
use crate::game::Game;

pub const TICK: Duration = Duration::from_millis(13);
pub const ONE: ViewerId = ViewerId::new(1).unwrap();
pub const CONNECTIONLESS: &[u8] = &[255; 4];
pub const SERVER: SocketAddr = Harness::<Server, Csqc>::SERVER;

/// Where the harness puts its client of this number.
pub fn address(number: u16) -> SocketAddr {
    SocketAddr::from(([192, 0, 2, number as u8], 27000 + number))
}

pub fn id(number: u32) -> EntityId {
    EntityId::new(number).unwrap()
}

pub fn options(number: u16) -> ClientOptions {
    ClientOptions::new(number, format!("\\name\\p{number}"))
}

pub fn print(text: &str) -> Vec<u8> {
    Svc::Print { level: 2, text: text.as_bytes() }.to_bytes(Dialect::FTE)
}

/// It gives client `n` slot `n`.
pub struct Server {
    pub endpoint: Endpoint,
    pub network: Network,
    pub game: Game,
    pub signon: Signon,
    pub files: BTreeMap<Vec<u8>, Arc<[u8]>>,
    /// What clients did, but for acknowledgements.
    pub actions: Vec<(ViewerId, Action)>,
    /// The length of each datagram that it sent.
    pub sizes: Vec<usize>,
}

impl Host for Server {
    fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.endpoint.handle(now, from, datagram);
        self.take_events(now);
    }

    fn step(&mut self, now: Duration) {
        self.endpoint.tick();
        let connections = self.endpoint.connections();
        let due: Vec<_> =
            connections.filter_map(|it| Some((it.player(), it.terms(now)?))).collect();
        due.iter().for_each(|&(player, terms)| self.network.set_terms(player, terms));
        let Ok(()) = self.network.frame(&mut self.game, due.iter().map(|it| it.0));
        for (player, _) in due {
            let (entities, updates) = (&self.game.ordinary[&player], self.network.updates(player));
            self.endpoint.send_frame(
                now,
                player,
                Frame::new(0.0, entities, updates, [].into_iter()),
            );
        }
        self.endpoint.flush(now);
        self.take_events(now);
    }

    fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.endpoint.poll_transmit().inspect(|(_, datagram)| self.sizes.push(datagram.len()))
    }
}

impl Server {
    fn take_events(&mut self, now: Duration) {
        while let Some(event) = self.endpoint.poll_event() {
            match event {
                Event::Join(request) => {
                    let player = ViewerId::new(u32::from(request.address.port()) - 27000).unwrap();
                    self.endpoint.accept(now, &request, player).start_level(self.signon.clone());
                }
                Event::Player(player, Action::Acknowledge(sequence)) => {
                    self.network.acknowledge(player, sequence)
                }
                Event::Player(player, action) => {
                    match (&action, self.endpoint.connection_mut(player)) {
                        (Action::Begin { .. }, _) => {
                            self.game.spawn(player.get(), 0, 1);
                            self.network.watch(player);
                        }
                        (Action::Leave(_), _) => self.network.unwatch(player),
                        (Action::Download(name), Some(connection)) => match self.files.get(name) {
                            Some(file) => connection.offer(now, name, file.clone()),
                            None => connection.refuse_download(name, Refusal::Missing),
                        },
                        _ => {}
                    }
                    self.actions.push((player, action));
                }
                _ => {}
            }
        }
    }
}

/// A harness, with shorthand for its first client.
pub struct Scene {
    harness: Harness<Server, Csqc>,
    dice: Pcg32,
}

impl Deref for Scene {
    type Target = Harness<Server, Csqc>;

    fn deref(&self) -> &Self::Target {
        &self.harness
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.harness
    }
}

impl Scene {
    /// Clients that have yet to send anything.
    pub fn new(clients: u16, seed: u64) -> Self {
        let mut signon = Signon::default();
        (signon.level, signon.slots, signon.models) = (1, 255, vec!["maps/row.bsp".into()]);
        let (endpoint, (network, game, files, actions, sizes)) =
            (Endpoint::new(seed.into()), Default::default());
        let server = Server { endpoint, network, game, signon, files, actions, sizes };
        let mut harness = Harness::new(server, seed);
        harness.now = Duration::from_secs(100);
        (1..=clients).for_each(|number| _ = harness.add(options(number), Csqc::default()));
        Self { harness, dice: Pcg32::new(seed, 1) }
    }

    /// One such client, with other options.
    pub fn with(change: impl FnOnce(&mut ClientOptions)) -> Self {
        let (mut scene, mut options) = (Self::new(0, 1), options(1));
        change(&mut options);
        scene.add(options, Csqc::default());
        scene
    }

    pub fn playing(clients: u16) -> Self {
        let mut scene = Self::new(clients, 1);
        scene.join();
        scene
    }

    pub fn join(&mut self) {
        self.run_until(|scene| {
            let playing = scene.server.endpoint.connections().filter(|it| it.is_playing());
            playing.count() == scene.peers.len()
        });
        self.run(3);
        self.server.actions.clear();
        self.server.sizes.clear();
    }

    pub fn roll(&mut self, sides: u32) -> u32 {
        self.dice.next_u32() % sides
    }

    pub fn connection(&mut self) -> &mut Connection {
        self.server.endpoint.connection_mut(ONE).unwrap()
    }

    pub fn client(&mut self) -> &mut Client<Csqc> {
        &mut self.peers[0].client
    }

    pub fn state(&self) -> &ClientState {
        self.peers[0].client.state()
    }

    pub fn csqc(&self) -> &Csqc {
        self.peers[0].client.handler()
    }

    pub fn is_dropped(&self) -> bool {
        self.peers[0].client.error() == Some(&ClientError::Dropped)
    }

    /// Whether the client at this index has the answer to its last packet.
    pub fn is_answered(&self, index: usize) -> bool {
        self.peers[index].client.received() == self.peers[index].client.sent()
    }

    /// Cuts or mends the ways to and from the server.
    pub fn cut(&mut self, ways: [bool; 2]) {
        let [up, down] = ways.map(|is_cut| if is_cut { Link::CUT } else { Link::default() });
        (self.peers[0].up, self.peers[0].down) = (up, down);
    }

    pub fn commands(&self) -> impl Iterator<Item = UserCommand> {
        (self.server.actions.iter())
            .filter_map(|it| if let Action::Command(command) = it.1 { Some(command) } else { None })
    }

    /// Whether every client holds just what it should.
    pub fn has_converged(&self) -> bool {
        (1..).zip(&self.peers).all(|(slot, peer)| {
            let (sent, ordinary) = self.server.game.seen_by(ViewerId::new(slot).unwrap());
            peer.client.handler().entities == sent && peer.client.state().entities == ordinary
        })
    }

    #[track_caller]
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let is_done = (0..4000).any(|_| done(self) || (self.tick(), false).1);
        assert!(is_done, "it had not happened after 52 seconds: {:?}", self.peers[0].client);
    }

    /// A tick in which these bytes lead the client's unreliable messages.
    pub fn tick_with(&mut self, bytes: &[u8]) {
        self.client().send_unreliable(Clc::Opaque { bytes });
        self.tick();
    }

    /// Takes such a packet from the client, before any link has it.
    pub fn packet(&mut self, bytes: &[u8]) -> Vec<u8> {
        let (now, client) = (self.now, self.client());
        client.send_unreliable(Clc::Opaque { bytes });
        client.send_packet(now);
        client.poll_transmit().unwrap_or_default().into()
    }

    /// Hands the server such a packet at once, in however many fragments.
    pub fn send(&mut self, bytes: &[u8]) {
        let mut datagram = Some(self.packet(bytes));
        while let Some(bytes) = datagram {
            self.inject(address(1), &bytes);
            datagram = self.client().poll_transmit().map(Vec::from);
        }
    }

    /// Hands the server a datagram at once.
    pub fn inject(&mut self, from: SocketAddr, datagram: &[u8]) {
        self.harness.server.handle(self.harness.now, from, datagram);
    }
}
