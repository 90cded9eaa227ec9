//! Clients on WebSockets. Each binary message is one datagram, as in FTE's subprotocol `fteqw`.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Registry, Token};
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Bytes, Error, Message, WebSocket};

use super::upgrade::handshake;

const REFUSAL: &str =
    "HTTP/1.1 400 Bad Request\r\n\r\nThis port takes a WebSocket with the subprotocol fteqw.\n";

const MAX_PEERS: usize = 512;
/// Of one address, unless that is this machine's, as a reverse proxy's is.
const MAX_NEIGHBOURS: usize = 16;
const MAX_REQUEST: usize = 8192;
const MAX_MESSAGE: usize = 16 << 10;
/// What finds no room behind this many bytes is lost, as a datagram would be.
const MAX_UNSENT: usize = 64 << 10;
/// A peer that sends more bytes than this in a second is closed.
const MAX_READ: usize = 256 << 10;
/// How many messages or newcomers are taken from one socket before the game gets its turn.
const MAX_BATCH: usize = 32;
/// How long a socket may stay open with no player behind it.
const PATIENCE: Duration = Duration::from_secs(15);
const SECOND: Duration = Duration::from_secs(1);
/// The lower tokens are those of UDP.
const LISTENERS: Token = Token(1 << 16);

pub(super) enum Heard {
    Datagram(SocketAddr, Bytes),
    Closed(SocketAddr),
}

#[derive(Debug, Default)]
pub(super) struct WebSockets {
    listeners: Vec<TcpListener>,
    peers: HashMap<SocketAddr, Peer>,
    addresses: HashMap<Token, SocketAddr>,
    /// The sockets that may hold something.
    ready: BTreeSet<Token>,
    accepted: usize,
    swept_at: Option<Instant>,
}

#[derive(Debug)]
struct Peer {
    socket: WebSocket<Metered>,
    token: Token,
    /// Until the handshake is over.
    request: Option<Vec<u8>>,
    /// When it came, or last had a player behind it.
    useful_at: Instant,
}

/// A stream that fails once it has given its share of a second.
#[derive(Debug)]
struct Metered(TcpStream, usize);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1 += length;
        if self.1 > MAX_READ { Err(ErrorKind::QuotaExceeded.into()) } else { Ok(length) }
    }
}

impl Write for Metered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WebSockets {
    pub(super) fn listen(
        &mut self,
        registry: &Registry,
        listener: std::net::TcpListener,
    ) -> io::Result<SocketAddr> {
        let (bound, mut listener) = (listener.local_addr()?, TcpListener::from_std(listener));
        registry.register(&mut listener, LISTENERS, Interest::READABLE)?;
        self.listeners.push(listener);
        Ok(bound)
    }

    pub(super) fn is_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub(super) fn wake(&mut self, token: Token) {
        self.ready.insert(token);
    }

    pub(super) fn has(&self, address: SocketAddr) -> bool {
        self.peers.contains_key(&address)
    }

    /// Gives whether that address is a WebSocket's.
    pub(super) fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        let Some(peer) = self.peers.get_mut(&to) else { return false };
        if peer.request.is_none() {
            // A socket that is broken says so when it is read.
            _ = peer.socket.send(Message::binary(datagram.to_vec()));
        }
        true
    }

    /// What has come. `is_taken` says whether a player has an address.
    pub(super) fn receive(
        &mut self,
        registry: &Registry,
        is_taken: impl Fn(SocketAddr) -> bool,
    ) -> Vec<Heard> {
        let mut heard = Vec::new();
        if !self.listeners.is_empty() && self.swept_at.is_none_or(|then| then.elapsed() >= SECOND) {
            self.sweep(&is_taken);
        }
        for token in std::mem::take(&mut self.ready) {
            let Some(&address) = self.addresses.get(&token) else {
                (0..self.listeners.len()).for_each(|index| self.accept(index, registry, &is_taken));
                continue;
            };
            match self.peers.get_mut(&address).map(|peer| peer.read(address, &mut heard)) {
                Some(Ok(())) => self.wake(token),
                Some(Err(Error::Io(error))) if error.kind() == ErrorKind::WouldBlock => {}
                _ => {
                    self.addresses.remove(&token);
                    self.peers.remove(&address);
                    heard.push(Heard::Closed(address));
                }
            }
        }
        heard
    }

    fn sweep(&mut self, is_taken: &impl Fn(SocketAddr) -> bool) {
        let now = *self.swept_at.insert(Instant::now());
        self.peers.retain(|&address, peer| {
            peer.socket.get_mut().1 = 0;
            peer.useful_at = if is_taken(address) { now } else { peer.useful_at };
            now - peer.useful_at < PATIENCE || self.addresses.remove(&peer.token).is_none()
        });
        // No event follows an `accept` that has failed.
        self.wake(LISTENERS);
    }

    fn accept(
        &mut self,
        index: usize,
        registry: &Registry,
        is_taken: &impl Fn(SocketAddr) -> bool,
    ) {
        for _ in 0..MAX_BATCH {
            let Ok((mut stream, address)) = self.listeners[index].accept() else { return };
            self.accepted += 1;
            let token = Token(LISTENERS.0 + self.accepted);
            let neighbours = self.peers.keys().filter(|it| it.ip() == address.ip()).count();
            let is_welcome = self.peers.len() < MAX_PEERS
                && (neighbours < MAX_NEIGHBOURS || address.ip().is_loopback())
                && !self.has(address)
                && !is_taken(address)
                && stream.set_nodelay(true).is_ok()
                && registry
                    .register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)
                    .is_ok();
            if is_welcome {
                self.addresses.insert(token, address);
                self.peers.insert(address, Peer::new(stream, token));
            }
        }
        self.wake(LISTENERS);
    }
}

impl Peer {
    fn new(stream: TcpStream, token: Token) -> Self {
        let config = WebSocketConfig::default()
            // FTE masks nothing outside a browser.
            .accept_unmasked_frames(true)
            .read_buffer_size(MAX_MESSAGE)
            .write_buffer_size(0)
            .max_write_buffer_size(MAX_UNSENT)
            .max_frame_size(Some(MAX_MESSAGE))
            .max_message_size(Some(MAX_MESSAGE));
        let socket = WebSocket::from_raw_socket(Metered(stream, 0), Role::Server, Some(config));
        Self { socket, token, request: Some(Vec::new()), useful_at: Instant::now() }
    }

    /// It succeeds only if there may be more to read.
    fn read(&mut self, from: SocketAddr, heard: &mut Vec<Heard>) -> Result<(), Error> {
        if let Some(request) = &mut self.request {
            let (stream, room) = (self.socket.get_mut(), MAX_REQUEST - request.len());
            let read = Read::take(&mut *stream, room as u64).read_to_end(request);
            let Some(reply) = handshake(request) else {
                return read.map_or_else(|it| Err(it.into()), |_| Err(Error::ConnectionClosed));
            };
            stream.write_all(reply.as_deref().unwrap_or(REFUSAL).as_bytes())?;
            reply.ok_or(Error::ConnectionClosed)?;
            self.request = None;
        }
        _ = self.socket.flush();
        for _ in 0..MAX_BATCH {
            if let Message::Binary(datagram) = self.socket.read()? {
                heard.push(Heard::Datagram(from, datagram));
            }
        }
        Ok(())
    }
}
