//! [`Harness`]: a server and its clients on a pretend network, with a pretend clock.

use std::net::SocketAddr;
use std::time::Duration;

use super::client::{Client, ClientOptions, Handler};
use super::links::{Flight, Link, Links};

/// A whole server, as a [`Harness`] drives it.
pub trait Host {
    /// Takes a datagram.
    fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]);

    /// Runs a frame, and answers the clients.
    fn step(&mut self, now: Duration);

    /// The next datagram to send, and where to.
    fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])>;
}

/// A client of a [`Harness`], with its way to the server.
#[derive(Debug)]
#[non_exhaustive]
pub struct Peer<H = ()> {
    /// The client.
    pub client: Client<H>,
    /// Where the server sees it.
    pub address: SocketAddr,
    /// The way to the server.
    pub up: Link,
    /// The way back.
    pub down: Link,
}

/// A server and its clients, joined in memory by links that lose, double and reorder datagrams. The
/// same seed gives the same run.
///
/// ```
/// use std::{net::SocketAddr, time::Duration};
/// use qs_network::ViewerId;
/// use qs_network::wire::{ClientOptions, Endpoint, Event, Harness, Host, Link, Phase, Signon};
///
/// struct Lobby(Endpoint);
///
/// impl Host for Lobby {
///     fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
///         self.0.handle(now, from, datagram);
///         while let Some(event) = self.0.poll_event() {
///             let Event::Join(request) = event else { continue };
///             let mut signon = Signon::default();
///             signon.models.push("maps/lobby.bsp".into());
///             self.0.accept(now, &request, ViewerId::new(1).unwrap()).start_level(signon);
///         }
///     }
///     fn step(&mut self, now: Duration) {
///         self.0.flush(now);
///     }
///     fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
///         self.0.poll_transmit()
///     }
/// }
///
/// let mut harness = Harness::new(Lobby(Endpoint::new(7)), 1996);
/// harness.add(ClientOptions::new(1, r"\name\ranger"), ());
/// harness.set_links(Link::faulty(30));
/// let is_in = |it: &Harness<Lobby>| it.peers[0].client.phase() == Phase::Active;
/// assert!(harness.run_until(Duration::from_secs(30), is_in));
/// assert_eq!(harness.peers[0].client.state().models[&1], b"maps/lobby.bsp");
/// ```
#[derive(Debug)]
pub struct Harness<S, H = ()> {
    /// The server.
    pub server: S,
    /// The clients, in the order in which they were added.
    pub peers: Vec<Peer<H>>,
    /// The clock. It starts at 0.
    pub now: Duration,
    /// How far each tick moves it: at first 13 milliseconds.
    pub tick: Duration,
    links: Links,
}

impl<S: Host, H: Handler> Harness<S, H> {
    /// Where the clients see the server. No real host has such an address.
    pub const SERVER: SocketAddr = Links::SERVER;

    /// A server with no clients.
    pub fn new(server: S, seed: u64) -> Self {
        Self {
            server,
            peers: Vec::new(),
            now: Duration::ZERO,
            tick: Duration::from_millis(13),
            links: Links::new(seed),
        }
    }

    /// Adds a client on perfect links, whose commands last a tick. The `n`th is at
    /// `192.0.2.n:27000 + n`.
    pub fn add(&mut self, options: ClientOptions, handler: H) -> &mut Peer<H> {
        let address = Links::client(self.peers.len() as u16 + 1);
        let mut client = Client::new(Self::SERVER, options, handler);
        client.command_mut().msec = self.tick.as_millis().try_into().unwrap_or(u8::MAX);
        self.peers.push_mut(Peer { client, address, up: Link::default(), down: Link::default() })
    }

    /// Sets both ways of every client.
    pub fn set_links(&mut self, link: Link) {
        self.peers.iter_mut().for_each(|peer| (peer.up, peer.down) = (link, link));
    }

    /// Moves the clock on. Each client sends a packet, and the server runs a frame. On a perfect link
    /// each then has its answer.
    pub fn tick(&mut self) {
        self.now += self.tick;
        for index in 0..self.peers.len() {
            self.peers[index].client.send_packet(self.now);
            while let Some(bytes) = self.peers[index].client.poll_transmit().map(<[u8]>::to_vec) {
                let Peer { address, up, .. } = self.peers[index];
                self.launch(up, Flight { from: address, to: Self::SERVER, bytes });
            }
        }
        self.land();
        self.server.step(self.now);
        while let Some((to, bytes)) = self.server.poll_transmit().map(|it| (it.0, it.1.to_vec())) {
            if let Some(peer) = self.peers.iter().find(|peer| peer.address == to) {
                self.launch(peer.down, Flight { from: Self::SERVER, to, bytes });
            }
        }
        self.land();
    }

    /// Runs this many ticks.
    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Ticks until `is_done`, and gives whether that came within `limit` by its clock.
    #[must_use]
    pub fn run_until(&mut self, limit: Duration, mut is_done: impl FnMut(&Self) -> bool) -> bool {
        let ticks = limit.as_nanos().checked_div(self.tick.as_nanos()).unwrap_or(0);
        for _ in 0..ticks {
            if is_done(self) {
                return true;
            }
            self.tick();
        }
        is_done(self)
    }

    fn launch(&mut self, link: Link, flight: Flight) {
        self.links.launch(link, (self.now, self.tick), flight);
    }

    fn land(&mut self) {
        while let Some(Flight { from, to, bytes }) = self.links.land(self.now) {
            if to == Self::SERVER {
                self.server.handle(self.now, from, &bytes);
            } else if let Some(peer) = self.peers.iter_mut().find(|peer| peer.address == to) {
                peer.client.handle(self.now, from, &bytes);
            }
        }
    }
}
