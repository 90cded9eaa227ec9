//! [`Sockets`]: a server on UDP and WebSocket, in real time.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use qs_network::wire::{Connection, Endpoint, Host};
use socket2::{Domain, Socket, Type};
use tracing::{debug, info};

use super::policy::Policy;
use super::server::{SHORTEST_STEP, Server};
use super::websocket::{Heard, WebSockets};
use crate::game::Levels;

/// The longest sleep, and so the longest that the console and the order to stop wait.
const MAX_SLEEP: Duration = Duration::from_millis(100);
/// Waking costs more than reading. So while every client waits for ticks, datagrams wait up to
/// this long for the next frame, as in those clients' own engines. Pings grow by as much.
const MAX_UNHEARD: Duration = Duration::from_millis(20);
/// How many datagrams are read from a socket before the game gets its turn.
const MAX_BATCH: usize = 512;
/// Room for a burst from every player while a level loads. The system may give less.
const SOCKET_BUFFER: usize = 4 << 20;
/// At this many routes, those of addresses with no connection are forgotten.
const MAX_ROUTES: usize = 4096;

/// A secret for [`Server::new`], from the system's generator.
pub fn random_secret() -> u128 {
    // The standard library draws its hash keys from there.
    let half = || u128::from(RandomState::new().hash_one(()));
    half() << 64 | half()
}

/// A listener that never blocks. One for IPv6 leaves its port free for IPv4.
///
/// # Errors
///
/// The address is in use, or cannot be bound.
pub fn tcp_listener(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let socket = socket(address, Type::STREAM)?;
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(128)?;
    Ok(socket.into())
}

fn waits_for_ticks(endpoint: &Endpoint) -> bool {
    let mut connections = endpoint.connections().peekable();
    connections.peek().is_some() && connections.all(Connection::waits_for_ticks)
}

fn socket(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    socket.set_nonblocking(true).map(|()| socket)
}

/// Sockets and a clock for a [`Server`].
#[derive(Debug)]
pub struct Sockets {
    poll: Poll,
    listeners: Vec<Listener>,
    /// The socket that an address last spoke to, where that is not the first of its family.
    routes: HashMap<SocketAddr, usize>,
    web: WebSockets,
}

#[derive(Debug)]
struct Listener {
    socket: UdpSocket,
    is_ipv6: bool,
    /// Whether it may hold a datagram.
    is_ready: bool,
}

impl Sockets {
    /// Sockets that listen nowhere yet.
    ///
    /// # Errors
    ///
    /// The system cannot wait on sockets.
    pub fn new() -> io::Result<Self> {
        let (listeners, routes, web) = Default::default();
        Ok(Self { poll: Poll::new()?, listeners, routes, web })
    }

    /// Takes players at `address`. Gives that with the port filled in, if it was 0.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let socket = socket(address, Type::DGRAM)?;
        socket.set_recv_buffer_size(SOCKET_BUFFER)?;
        socket.set_send_buffer_size(SOCKET_BUFFER)?;
        socket.bind(&address.into())?;
        let mut socket = UdpSocket::from_std(socket.into());
        let (token, bound) = (Token(self.listeners.len()), socket.local_addr()?);
        self.poll.registry().register(&mut socket, token, Interest::READABLE)?;
        self.listeners.push(Listener { socket, is_ipv6: bound.is_ipv6(), is_ready: true });
        info!(address = %bound, "listening");
        Ok(bound)
    }

    /// Takes players by WebSocket at a TCP `address`, as FTE's client in a browser needs. Gives that
    /// with the port filled in, if it was 0.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen_for_websockets(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let bound = self.web.listen(self.poll.registry(), tcp_listener(address)?)?;
        info!(address = %bound, "listening for WebSockets");
        Ok(bound)
    }

    /// Runs `server` until its game ends or `stop` is set, and tells the players.
    ///
    /// # Errors
    ///
    /// The system cannot wait on the sockets.
    pub fn serve<G: Levels, P: Policy<G>>(
        self,
        server: &mut Server<G, P>,
        stop: &AtomicBool,
    ) -> io::Result<()> {
        self.serve_with(server, stop, |_, _| {})
    }

    /// As [`serve`](Self::serve), and calls `between` before each wait, which lasts at most a tenth of
    /// a second. If the server has just stepped, it is told how long that took.
    ///
    /// # Errors
    ///
    /// The system cannot wait on the sockets.
    pub fn serve_with<G: Levels, P: Policy<G>>(
        mut self,
        server: &mut Server<G, P>,
        stop: &AtomicBool,
        mut between: impl FnMut(&mut Server<G, P>, Option<Duration>),
    ) -> io::Result<()> {
        let (start, mut events) = (Instant::now(), Events::with_capacity(64));
        let (mut buffer, mut outcome) = (vec![0; 1 << 16], Ok(()));
        while outcome.is_ok() && !stop.load(Ordering::Relaxed) {
            let has_heard = self.is_ready();
            self.receive(server, start, &mut buffer);
            self.receive_from_web(server, start);
            let now = start.elapsed();
            let is_running = (now >= server.next_step()).then(|| server.step(now));
            self.transmit(server);
            between(server, is_running.map(|_| start.elapsed() - now));
            if is_running == Some(false) {
                break;
            }
            let sleep = server.next_step().saturating_sub(start.elapsed());
            let deaf_for = match has_heard {
                _ if waits_for_ticks(server.endpoint()) => MAX_UNHEARD,
                // No datagram can be answered any sooner.
                true => SHORTEST_STEP,
                false => Duration::ZERO,
            };
            outcome = self.wait(sleep.min(MAX_SLEEP), deaf_for, &mut events);
        }
        info!("stopping");
        server.close();
        self.transmit(server);
        outcome
    }

    fn is_ready(&self) -> bool {
        self.listeners.iter().any(|it| it.is_ready) || self.web.is_ready()
    }

    /// Sleeps until a datagram comes. None cuts short a sleep of `deaf_for` or less.
    fn wait(
        &mut self,
        mut sleep: Duration,
        deaf_for: Duration,
        events: &mut Events,
    ) -> io::Result<()> {
        if self.is_ready() {
            sleep = Duration::ZERO;
        } else if sleep <= deaf_for {
            std::thread::sleep(std::mem::take(&mut sleep));
        }
        match self.poll.poll(events, Some(sleep)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => events.iter().for_each(|it| match self.listeners.get_mut(it.token().0) {
                Some(listener) => listener.is_ready = true,
                None => self.web.wake(it.token()),
            }),
        }
        Ok(())
    }

    fn receive<G: Levels, P: Policy<G>>(
        &mut self,
        server: &mut Server<G, P>,
        start: Instant,
        buffer: &mut [u8],
    ) {
        for index in 0..self.listeners.len() {
            if !self.listeners[index].is_ready {
                continue;
            }
            let has_more =
                (0..MAX_BATCH).all(|_| match self.listeners[index].socket.recv_from(buffer) {
                    // The two transports number their ports apart, so this is somebody else.
                    Ok((_, from)) if self.web.has(from) => true,
                    Ok((length, from)) => {
                        server.handle(start.elapsed(), from, &buffer[..length]);
                        self.note_route(from, index, server.endpoint());
                        self.transmit(server);
                        true
                    }
                    // Any other error is about one earlier datagram.
                    Err(error) => error.kind() != ErrorKind::WouldBlock,
                });
            self.listeners[index].is_ready = has_more;
        }
    }

    fn receive_from_web<G: Levels, P: Policy<G>>(
        &mut self,
        server: &mut Server<G, P>,
        start: Instant,
    ) {
        let is_taken = |address| server.endpoint().connections().any(|it| it.address() == address);
        for heard in self.web.receive(self.poll.registry(), is_taken) {
            match heard {
                Heard::Datagram(from, datagram) => server.handle(start.elapsed(), from, &datagram),
                Heard::Closed(from) => server.hang_up(start.elapsed(), from),
            }
            self.transmit(server);
        }
    }

    /// A reply must come from the address that was spoken to. That takes memory only where several
    /// sockets could send it.
    fn note_route(&mut self, from: SocketAddr, index: usize, endpoint: &Endpoint) {
        if Some(index) == self.first_listener_for(from) {
            self.routes.remove(&from);
            return;
        } else if self.routes.len() >= MAX_ROUTES {
            self.routes
                .retain(|address, _| endpoint.connections().any(|it| it.address() == *address));
        }
        self.routes.insert(from, index);
    }

    fn first_listener_for(&self, address: SocketAddr) -> Option<usize> {
        self.listeners.iter().position(|it| it.is_ipv6 == address.is_ipv6())
    }

    fn transmit(&mut self, server: &mut impl Host) {
        while let Some((to, datagram)) = server.poll_transmit() {
            if self.web.send(to, datagram) {
                continue;
            }
            let first = || self.first_listener_for(to);
            let Some(index) = self.routes.get(&to).copied().or_else(first) else { continue };
            // The protocol makes up for a datagram that the system will not take.
            if let Err(error) = self.listeners[index].socket.send_to(datagram, to) {
                debug!(address = %to, %error, "cannot send");
            }
        }
    }
}
