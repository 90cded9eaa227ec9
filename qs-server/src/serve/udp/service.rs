//! [`Service`]: a server on UDP sockets, in real time.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use socket2::{Domain, Socket, Type};
use tracing::{debug, info};

use super::metrics::Monitor;
use crate::serve::server::{SHORTEST_STEP, Server};
use crate::{Cause, Result};

/// The longest sleep, and so the longest that the console and the order to stop wait.
const MAX_SLEEP: Duration = Duration::from_millis(100);
/// How many datagrams are read from a socket before the game gets its turn.
const MAX_BATCH: usize = 512;
/// Room for a burst from every player while a level loads. The system may give less.
const SOCKET_BUFFER: usize = 4 << 20;
/// How many lines may wait for the console before a sender has to wait too.
const MAX_LINES: usize = 64;
/// At this many routes, those of addresses with no connection are forgotten.
const MAX_ROUTES: usize = 4096;

/// A [`Server`] with sockets and a clock. It sends only to those who have sent to it.
///
/// It needs the `udp` feature. Once it has [run](Self::run) or is dropped, no thread or socket of it
/// is left.
pub struct Service {
    server: Server,
    poll: Poll,
    sockets: Vec<Listener>,
    /// The socket that an address last spoke to, where that is not the first of its family.
    routes: HashMap<SocketAddr, usize>,
    console: (Sender<Vec<u8>>, Receiver<Vec<u8>>),
    monitor: Monitor,
}

/// Lets any thread type at a [`Service`]'s console.
#[derive(Clone, Debug)]
pub struct ConsoleSender(Sender<Vec<u8>>);

impl ConsoleSender {
    /// Queues a line, and gives whether the service is still there. This waits only while 64 others
    /// are queued.
    pub fn send(&self, line: impl Into<Vec<u8>>) -> bool {
        self.0.send(line.into()).is_ok()
    }
}

struct Listener {
    socket: UdpSocket,
    is_ipv6: bool,
    /// Whether it may hold a datagram.
    is_ready: bool,
}

impl Service {
    /// A service that listens nowhere yet.
    ///
    /// # Errors
    ///
    /// The system cannot wait on sockets.
    pub fn new(server: Server) -> Result<Self> {
        Ok(Self {
            server,
            poll: Poll::new().map_err(Cause::Network)?,
            sockets: Vec::new(),
            routes: Default::default(),
            console: crossbeam_channel::bounded(MAX_LINES),
            monitor: Monitor::default(),
        })
    }

    /// Takes players at `address`. Gives that with the port filled in, if it was 0.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        let bind = || {
            let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
            if address.is_ipv6() {
                socket.set_only_v6(true)?;
            }
            socket.set_nonblocking(true)?;
            socket.set_recv_buffer_size(SOCKET_BUFFER)?;
            socket.set_send_buffer_size(SOCKET_BUFFER)?;
            socket.bind(&address.into())?;
            let mut socket = UdpSocket::from_std(socket.into());
            let token = Token(self.sockets.len());
            self.poll.registry().register(&mut socket, token, Interest::READABLE)?;
            io::Result::Ok((socket.local_addr()?, socket))
        };
        let (bound, socket) = bind().map_err(|problem| Cause::Listen { address, problem })?;
        self.sockets.push(Listener { socket, is_ipv6: bound.is_ipv6(), is_ready: true });
        info!(address = %bound, "listening");
        Ok(bound)
    }

    /// Answers HTTP at `address`, with Prometheus metrics at `/metrics` and a check at `/health`.
    /// Gives the address with the port filled in.
    ///
    /// # Errors
    ///
    /// The address cannot be bound, or the system cannot make a thread.
    pub fn monitor(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        let bound =
            self.monitor.listen(address).map_err(|problem| Cause::Listen { address, problem })?;
        info!(address = %bound, "serving metrics");
        Ok(bound)
    }

    /// Where any thread can send lines for the console.
    pub fn console(&self) -> ConsoleSender {
        ConsoleSender(self.console.0.clone())
    }

    /// Runs until the game ends or `stop` is set, and tells the players.
    ///
    /// # Errors
    ///
    /// The one that ended the game, or a failure of its recording or of the system.
    pub fn run(self, stop: &AtomicBool) -> Result<()> {
        self.run_into_game(stop).1
    }

    /// As [`run`](Self::run), and gives the game back with its saves and its console.
    pub fn run_into_game(mut self, stop: &AtomicBool) -> (crate::Game, Result<()>) {
        let outcome = self.serve(stop);
        info!("stopping");
        self.server.close();
        self.transmit();
        let (game, ending) = self.server.into_game();
        (game, ending.and(outcome.map_err(|problem| Cause::Network(problem).into())))
    }

    fn serve(&mut self, stop: &AtomicBool) -> io::Result<()> {
        let (start, mut events, mut buffer) =
            (Instant::now(), Events::with_capacity(8), vec![0; 1 << 16]);
        while !stop.load(Ordering::Relaxed) {
            let has_heard = self.sockets.iter().any(|it| it.is_ready);
            self.receive(start, &mut buffer);
            self.console.1.try_iter().take(MAX_LINES).for_each(|line| self.server.console(line));
            let now = start.elapsed();
            if now >= self.server.next_step() {
                let is_running = self.server.step(now);
                self.transmit();
                self.monitor.record(&self.server, start.elapsed() - now);
                if !is_running {
                    break;
                }
            }
            let mut sleep = self.server.next_step().saturating_sub(start.elapsed()).min(MAX_SLEEP);
            if self.sockets.iter().any(|it| it.is_ready) {
                sleep = Duration::ZERO;
            } else if has_heard && sleep <= SHORTEST_STEP {
                // No datagram can be answered any sooner, so none need wake the thread.
                std::thread::sleep(std::mem::take(&mut sleep));
            }
            match self.poll.poll(&mut events, Some(sleep)) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => events.iter().for_each(|it| self.sockets[it.token().0].is_ready = true),
            }
        }
        Ok(())
    }

    fn receive(&mut self, start: Instant, buffer: &mut [u8]) {
        for index in 0..self.sockets.len() {
            if !self.sockets[index].is_ready {
                continue;
            }
            let has_more =
                (0..MAX_BATCH).all(|_| match self.sockets[index].socket.recv_from(buffer) {
                    Ok((length, from)) => {
                        self.server.handle(start.elapsed(), from, &buffer[..length]);
                        self.note_route(from, index);
                        self.transmit();
                        true
                    }
                    // Any other error is about one earlier datagram.
                    Err(error) => error.kind() != ErrorKind::WouldBlock,
                });
            self.sockets[index].is_ready = has_more;
        }
    }

    /// A reply must come from the address that was spoken to. That takes memory only where several
    /// sockets could send it.
    fn note_route(&mut self, from: SocketAddr, index: usize) {
        if Some(index) == self.first_socket_for(from) {
            self.routes.remove(&from);
            return;
        } else if self.routes.len() >= MAX_ROUTES {
            let endpoint = self.server.endpoint();
            self.routes
                .retain(|address, _| endpoint.connections().any(|it| it.address() == *address));
        }
        self.routes.insert(from, index);
    }

    fn first_socket_for(&self, address: SocketAddr) -> Option<usize> {
        self.sockets.iter().position(|it| it.is_ipv6 == address.is_ipv6())
    }

    fn transmit(&mut self) {
        while let Some((to, datagram)) = self.server.poll_transmit() {
            let first = || self.sockets.iter().position(|it| it.is_ipv6 == to.is_ipv6());
            let Some(index) = self.routes.get(&to).copied().or_else(first) else { continue };
            // The protocol makes up for a datagram that the system will not take.
            if let Err(error) = self.sockets[index].socket.send_to(datagram, to) {
                debug!(address = %to, %error, "cannot send");
            }
        }
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("server", &self.server).finish_non_exhaustive()
    }
}
