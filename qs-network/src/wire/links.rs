//! [`Links`]: a pretend network, which loses, doubles and holds back datagrams by a seed.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

/// What becomes of the datagrams that go one way. The default is a perfect link.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The percentage that is lost.
    pub loss: u32,
    /// The percentage that arrives twice.
    pub duplication: u32,
    /// The percentage that is held back for one to six ticks.
    pub reordering: u32,
    /// How long each takes otherwise.
    pub latency: Duration,
}

impl Link {
    /// A link on which nothing arrives.
    pub const CUT: Self = Self { loss: 100, ..Self::faulty(0) };

    /// A link that loses, doubles and holds back this percentage each.
    pub const fn faulty(percent: u32) -> Self {
        Self { loss: percent, duplication: percent, reordering: percent, latency: Duration::ZERO }
    }
}

/// A datagram on its way.
#[derive(Debug, Clone)]
pub struct Flight {
    /// Who sent it.
    pub from: SocketAddr,
    /// Who is to get it.
    pub to: SocketAddr,
    /// What it holds.
    pub bytes: Vec<u8>,
}

/// The datagrams that are on their way. The same seed gives them the same fates.
#[derive(Clone, Debug)]
pub struct Links {
    dice: Pcg32,
    /// By time of arrival, then by order of departure.
    flights: BTreeMap<(Duration, u64), Flight>,
    launched: u64,
}

impl Links {
    /// Where clients see their server. No real host has such an address.
    pub const SERVER: SocketAddr =
        SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::new(198, 51, 100, 1)), 27500);

    /// With nothing on its way.
    pub fn new(seed: u64) -> Self {
        Self { dice: Pcg32::new(seed, 0), flights: BTreeMap::new(), launched: 0 }
    }

    /// Where a server sees its `n`th client: at `192.0.2.n:27000 + n`.
    pub fn client(n: u16) -> SocketAddr {
        SocketAddr::from(([192, 0, 2, n as u8], n.wrapping_add(27000)))
    }

    /// Sends a datagram over `link`. One that is held back is late by some `tick`s.
    pub fn launch(&mut self, link: Link, (now, tick): (Duration, Duration), flight: Flight) {
        if self.roll(100) < link.loss {
            return;
        }
        let copies = if self.roll(100) < link.duplication { 2 } else { 1 };
        for flight in std::iter::repeat_n(flight, copies) {
            let ticks = if self.roll(100) < link.reordering { 1 + self.roll(6) } else { 0 };
            self.launched += 1;
            self.flights.insert((now + link.latency + tick * ticks, self.launched), flight);
        }
    }

    /// The next datagram that has arrived by `now`.
    pub fn land(&mut self, now: Duration) -> Option<Flight> {
        Some(self.flights.first_entry().filter(|it| it.key().0 <= now)?.remove())
    }

    fn roll(&mut self, sides: u32) -> u32 {
        self.dice.next_u32() % sides
    }
}
