//! A bad link between one client and a server.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

pub fn loopback_socket() -> io::Result<UdpSocket> {
    UdpSocket::bind((std::net::Ipv4Addr::LOCALHOST, 0))
}

/// Carries datagrams until it is dropped.
pub struct Relay {
    address: SocketAddr,
    is_done: Arc<AtomicBool>,
}

impl Relay {
    /// Loses `loss` percent either way, holds back half as many so that others overtake them, and
    /// doubles a quarter as many. The handshake is spared. All take `latency` each way.
    pub fn start(server: SocketAddr, loss: u32, latency: Duration, seed: u64) -> io::Result<Self> {
        let socket = loopback_socket()?;
        socket.set_read_timeout(Some(Duration::from_millis(2)))?;
        let relay = Self { address: socket.local_addr()?, is_done: Arc::default() };
        let is_done = relay.is_done.clone();
        std::thread::spawn(move || carry(&socket, server, (loss, latency), seed, &is_done));
        Ok(relay)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.is_done.store(true, Relaxed);
    }
}

fn carry(
    socket: &UdpSocket,
    server: SocketAddr,
    (loss, latency): (u32, Duration),
    seed: u64,
    is_done: &AtomicBool,
) {
    let mut dice = Pcg32::seed_from_u64(seed);
    let (mut client, mut held, mut buffer) = (None, Vec::new(), vec![0; 1 << 16]);
    while !is_done.load(Relaxed) {
        if let Ok((length, from)) = socket.recv_from(&mut buffer) {
            let datagram = &buffer[..length];
            client = client.or(Some(from));
            let to = if from == server { client } else { Some(server) };
            let loss = if datagram.starts_with(&[255; 4]) { 0 } else { loss };
            let mut roll = |sides| dice.next_u32() % sides;
            let copies = if roll(100) < loss { 0 } else { 1 + usize::from(roll(400) < loss) };
            let delay = if roll(200) < loss { 20 + roll(40) } else { 0 };
            let due = Instant::now() + latency + Duration::from_millis(delay.into());
            held.extend(to.iter().flat_map(|&to| vec![(due, to, datagram.to_vec()); copies]));
        }
        for (_, to, datagram) in held.extract_if(.., |(due, ..)| *due <= Instant::now()) {
            _ = socket.send_to(&datagram, to);
        }
    }
}
