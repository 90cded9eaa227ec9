//! A server and its clients, joined by a pretend network on a pretend clock.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use qs_network::wire::{Action, Connection, Endpoint, Event, Frame, Refusal, Signon, UserCommand};
use qs_network::{Network, ViewerId};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use crate::client::{Client, address};
use crate::game::Game;

pub const TICK: Duration = Duration::from_millis(13);
pub const ONE: ViewerId = ViewerId::new(1).unwrap();

struct Flight {
    to_server: bool,
    client: usize,
    bytes: Vec<u8>,
}

pub struct Scene {
    pub now: Duration,
    pub endpoint: Endpoint,
    pub network: Network,
    pub game: Game,
    pub signon: Signon,
    pub files: BTreeMap<Vec<u8>, Arc<[u8]>>,
    /// Client `n` is at index `n - 1`, and gets slot `n`.
    pub clients: Vec<Client>,
    pub addresses: Vec<SocketAddr>,
    /// What clients did, but for acknowledgements.
    pub actions: Vec<(ViewerId, Action)>,
    /// The length of each datagram that the server sent.
    pub sizes: Vec<usize>,
    /// The percentages of datagrams that are lost, doubled and held back.
    pub faults: [u32; 3],
    /// Whether the clients, and the server, are cut off.
    pub is_cut: [bool; 2],
    dice: Pcg32,
    /// By time of arrival, then of departure.
    flights: BTreeMap<(Duration, u64), Flight>,
    launched: u64,
}

impl Scene {
    /// Clients that have yet to send anything.
    pub fn new(clients: u16, seed: u64) -> Self {
        let mut signon = Signon::default();
        (signon.level, signon.slots, signon.models) = (1, 255, vec!["maps/row.bsp".into()]);
        Self {
            now: Duration::from_secs(100),
            endpoint: Endpoint::new(seed.into()),
            network: Network::new(),
            game: Game::default(),
            signon,
            files: BTreeMap::new(),
            clients: (1..=clients).map(Client::new).collect(),
            addresses: (1..=clients).map(address).collect(),
            actions: Vec::new(),
            sizes: Vec::new(),
            faults: [0; 3],
            is_cut: [false; 2],
            dice: Pcg32::new(seed, 0),
            flights: BTreeMap::new(),
            launched: 0,
        }
    }

    pub fn playing(clients: u16) -> Self {
        let mut scene = Self::new(clients, 1);
        scene.join();
        scene
    }

    pub fn join(&mut self) {
        let count = self.clients.len();
        self.run_until(|scene| {
            scene.endpoint.connections().filter(|it| it.is_playing()).count() == count
        });
        self.run(3);
        self.actions.clear();
        self.sizes.clear();
    }

    pub fn roll(&mut self, sides: u32) -> u32 {
        self.dice.next_u32() % sides
    }

    pub fn connection(&mut self) -> &mut Connection {
        self.endpoint.connection_mut(ONE).unwrap()
    }

    pub fn commands(&self) -> impl Iterator<Item = UserCommand> {
        self.actions
            .iter()
            .filter_map(|it| if let Action::Command(command) = it.1 { Some(command) } else { None })
    }

    /// Whether every client holds just what it should.
    pub fn has_converged(&self) -> bool {
        (1..).zip(&self.clients).all(|(slot, client)| {
            let (sent, ordinary) = self.game.seen_by(ViewerId::new(slot).unwrap());
            client.sent_entities == sent && client.ordinary == ordinary
        })
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick(&[]));
    }

    #[track_caller]
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let is_done = (0..4000).any(|_| done(self) || (self.tick(&[]), false).1);
        assert!(is_done, "it had not happened after 52 seconds");
    }

    /// Each client sends a packet, with `extra` in it, and the server runs a frame.
    pub fn tick(&mut self, extra: &[u8]) {
        self.now += TICK;
        for client in 0..self.clients.len() {
            let bytes = self.clients[client].packet(extra);
            self.launch(true, client, bytes);
        }
        self.land();
        self.frame();
        self.land();
    }

    /// Hands the server a datagram at once.
    pub fn inject(&mut self, from: SocketAddr, datagram: &[u8]) {
        self.endpoint.handle(self.now, from, datagram);
        self.take_events();
    }

    fn frame(&mut self) {
        let due: Vec<_> = self
            .endpoint
            .connections()
            .filter_map(|it| Some((it.player(), it.terms(self.now)?)))
            .collect();
        due.iter().for_each(|&(player, terms)| self.network.set_terms(player, terms));
        let Ok(()) = self.network.frame(&mut self.game, due.iter().map(|it| it.0));
        for (player, _) in due {
            let frame = Frame::new(
                0.0,
                &self.game.shown[&player],
                self.network.updates(player),
                [].into_iter(),
            );
            self.endpoint.send_frame(self.now, player, frame);
        }
        self.endpoint.flush(self.now);
        self.take_events();
        while let Some((to, bytes)) = self.endpoint.poll_transmit() {
            let bytes = bytes.to_vec();
            self.sizes.push(bytes.len());
            if let Some(client) = self.addresses.iter().position(|&address| address == to) {
                self.launch(false, client, bytes);
            }
        }
    }

    fn take_events(&mut self) {
        while let Some(event) = self.endpoint.poll_event() {
            match event {
                Event::Join(applicant) => {
                    let index =
                        self.addresses.iter().position(|&it| it == applicant.address).unwrap();
                    let player = ViewerId::new(index as u32 + 1).unwrap();
                    self.endpoint
                        .accept(self.now, &applicant, player)
                        .start_level(self.signon.clone());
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
                            Some(file) => connection.offer(self.now, name, file.clone()),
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

    fn launch(&mut self, to_server: bool, client: usize, bytes: Vec<u8>) {
        let [lost, doubled, late] = self.faults;
        if self.roll(100) < lost || self.is_cut[usize::from(!to_server)] {
            return;
        }
        for _ in 0..1 + u32::from(self.roll(100) < doubled) {
            let delay =
                if self.roll(100) < late { TICK * (1 + self.roll(6)) } else { Duration::ZERO };
            self.launched += 1;
            self.flights.insert(
                (self.now + delay, self.launched),
                Flight { to_server, client, bytes: bytes.clone() },
            );
        }
    }

    fn land(&mut self) {
        while let Some(entry) = self.flights.first_entry().filter(|it| it.key().0 <= self.now) {
            match entry.remove() {
                Flight { to_server: true, client, bytes } => {
                    self.inject(self.addresses[client], &bytes)
                }
                Flight { client, bytes, .. } => self.clients[client].receive(&bytes),
            }
        }
    }
}

pub fn print(text: &str) -> Vec<u8> {
    [&[8, 2], text.as_bytes(), &[0]].concat()
}
