//! [`Crowd`]: clients on UDP sockets, in real time.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use qs_network::wire::Phase;
use qs_server::headless::Script;

use crate::players::Players;
use crate::{Client, Result};

const USUAL_RATE: f32 = 77.0;
/// The most datagrams that a client takes in a frame, so that a flood cannot hold up the others.
const MAX_DATAGRAMS: usize = 1024;

/// Any number of clients of one server, on one thread. Each has a socket that is connected to that server,
/// and so can reach no other.
#[derive(Debug)]
pub struct Crowd {
    players: Players,
    sockets: Vec<UdpSocket>,
    started: Instant,
    due: Duration,
    frames: u64,
    busy: Duration,
    buffer: Vec<u8>,
}

impl Crowd {
    /// Gives each client a socket. They start to connect with the first [`frame`](Self::frame).
    ///
    /// # Errors
    /// If a socket cannot be made.
    pub fn new(clients: Vec<Client>, server: SocketAddr) -> Result<Self> {
        let own = match server.ip() {
            address if address.is_loopback() => address,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let open = |_| {
            let socket = UdpSocket::bind((own, 0))?;
            socket.connect(server)?;
            socket.set_nonblocking(true).map(|()| socket)
        };
        Ok(Self {
            sockets: clients.iter().map(open).collect::<Result<_, _>>()?,
            players: Players::new(clients),
            started: Instant::now(),
            due: Duration::ZERO,
            frames: 0,
            busy: Duration::ZERO,
            buffer: vec![0; 1 << 16],
        })
    }

    /// Plays `script`, whose times count from when all have entered the game. Its lines for a server do
    /// nothing; [`Script::check_no_server`] finds them.
    #[must_use]
    pub fn with_script(mut self, script: Script) -> Self {
        self.players.set_script(script);
        self
    }

    /// The clients, in order.
    pub fn clients(&self) -> &[Client] {
        &self.players.clients
    }

    /// The time since all entered the game.
    pub fn elapsed(&self) -> Duration {
        self.players.elapsed(self.started.elapsed())
    }

    /// How many frames have run since then, and how long those took.
    pub fn work(&self) -> (u64, Duration) {
        (self.frames, self.busy)
    }

    /// Waits until a frame is due, by the first client's `cl_maxfps`, and runs one of each client. Gives
    /// whether any is still connected, or connecting.
    ///
    /// # Errors
    /// If a socket fails.
    pub fn frame(&mut self) -> Result<bool> {
        std::thread::sleep(self.due.saturating_sub(self.started.elapsed()));
        let now = self.started.elapsed();
        let asked = self.clients().first().and_then(|it| it.console().variable("cl_maxfps"));
        let rate = asked.map(|it| it.value()).filter(|it| *it >= 10.0).unwrap_or(USUAL_RATE);
        let period = Duration::from_secs_f32(1.0 / rate.min(USUAL_RATE));
        self.due = (self.due + period).max(now);

        self.players.follow_script(now, None);
        for (index, socket) in self.sockets.iter().enumerate() {
            let Some(client) = self.players.present(index) else { continue };
            for _ in 0..MAX_DATAGRAMS {
                let Some(length) = survive(socket.recv(&mut self.buffer))? else { break };
                client.handle(now, &self.buffer[..length]);
            }
            client.frame(now);
            send(client, socket)?;
        }
        if self.players.has_begun() {
            (self.frames, self.busy) = (self.frames + 1, self.busy + self.started.elapsed() - now);
        }
        Ok(self.clients().iter().any(|client| client.phase() != Phase::Disconnected))
    }

    /// Has every client leave.
    ///
    /// # Errors
    /// If a socket fails.
    pub fn disconnect(&mut self) -> Result<()> {
        let mut all = self.players.clients.iter_mut().zip(&self.sockets);
        all.try_for_each(|(client, socket)| {
            client.disconnect();
            send(client, socket)
        })
    }
}

fn send(client: &mut Client, socket: &UdpSocket) -> Result<()> {
    while let Some(datagram) = client.poll_transmit() {
        survive(socket.send(datagram))?;
    }
    Ok(())
}

/// A server that is not there yet, or a full buffer, is as a lost datagram.
fn survive(outcome: std::io::Result<usize>) -> Result<Option<usize>> {
    use ErrorKind::*;
    match outcome {
        Err(error)
            if matches!(
                error.kind(),
                WouldBlock | Interrupted | ConnectionRefused | ConnectionReset
            ) =>
        {
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}
