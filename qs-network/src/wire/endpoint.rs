//! [`Endpoint`]: every connection of one server, and the senders that have none.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use super::allowance::{Allowances, Limit, keyed_hash};
use super::connection::qport;
use super::outside::{Extensions, PROTOCOL, Request};
use super::write::{Datagrams, OUTSIDE, Put, svc};
use super::{Action, Applicant, Connection, Event, Frame, Parting, Query, Rcon, Status};
use crate::{Update, ViewerId};

/// A challenge is good for between one and two of these.
const CHALLENGE_LIFE: Duration = Duration::from_secs(30);
/// How long a client that was accepted may take to send its first packet.
const FIRST_WORD: Duration = Duration::from_secs(15);
/// After this silence, a `connect` from the same client replaces its connection.
const REPLACEABLE: Duration = Duration::from_secs(2);
/// The longest datagram from outside that is read.
const MAX_REQUEST: usize = 4096;

/// The bytes sent to an address that may be forged: once for challenges, and once for queries.
const REPLIES: Limit = Limit { burst: 2048, per_second: 512 };
/// The longest challenge, with its offer of extensions.
const CHALLENGE_COST: usize = 41;
/// Attempts to join from a verified address. A refusal counts as many, which slows guessing.
const JOINS: Limit = Limit { burst: 300, per_second: 20 };
const REFUSAL_COST: usize = 20;
/// Wrong passwords for the remote console.
const GUESSES: Limit = Limit { burst: 5, per_second: 1 };
/// Commands with the right one.
const ORDERS: Limit = Limit { burst: 50, per_second: 20 };
const MAX_RCON_REPLY: usize = 16_384;
const RCON_PART: usize = 1400;

/// Running totals of an endpoint's work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Datagrams handled.
    pub datagrams_in: u64,
    /// Their bytes.
    pub bytes_in: u64,
    /// Datagrams given out.
    pub datagrams_out: u64,
    /// Their bytes.
    pub bytes_out: u64,
    /// Datagrams that meant nothing, or came from a sender past its limit.
    pub ignored: u64,
    /// Answers that a client's rate held back.
    pub choked: u64,
}

/// The protocol for all of a server's clients. Time is a [`Duration`] from any fixed moment.
///
/// 1. [`handle`](Self::handle) each datagram, and after each act on every [`poll_event`](Self::poll_event).
/// 2. Run the game, and [`send_frame`](Self::send_frame) to each connection that has
///    [terms](Connection::terms).
/// 3. [`flush`](Self::flush), and act on the events again.
/// 4. Send every [`poll_transmit`](Self::poll_transmit).
/// 5. Come back with the next datagram, or at [`poll_timeout`](Self::poll_timeout).
pub struct Endpoint {
    secret: u128,
    timeout: Duration,
    connections: BTreeMap<ViewerId, Box<Connection>>,
    /// Whom each address last turned out to be, which may no longer hold.
    senders: HashMap<SocketAddr, ViewerId>,
    challenges: Allowances,
    queries: Allowances,
    joins: Allowances,
    guesses: Allowances,
    orders: Allowances,
    events: VecDeque<Event>,
    out: Datagrams,
    counters: Counters,
    scratch: [Vec<u8>; 2],
}

impl Endpoint {
    /// An endpoint with no connections. Whoever knows `secret` can forge its challenges.
    pub fn new(secret: u128) -> Self {
        Self {
            secret,
            timeout: Duration::from_secs(65),
            connections: BTreeMap::new(),
            senders: HashMap::new(),
            challenges: Allowances::new(secret, REPLIES),
            queries: Allowances::new(secret, REPLIES),
            joins: Allowances::new(secret, JOINS),
            guesses: Allowances::new(secret, GUESSES),
            orders: Allowances::new(secret, ORDERS),
            events: VecDeque::new(),
            out: Datagrams::default(),
            counters: Counters::default(),
            scratch: Default::default(),
        }
    }

    /// Sets how long a client may be silent. It starts as 65 seconds.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Takes a datagram, whatever it holds.
    pub fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        let taken = match datagram.strip_prefix(OUTSIDE) {
            Some(text) if text.len() > MAX_REQUEST => false,
            Some(text) => {
                Request::parse(from, text).is_some_and(|it| self.handle_request(now, from, it))
            }
            None => self.handle_packet(now, from, datagram),
        };
        self.counters.datagrams_in += 1;
        self.counters.bytes_in += datagram.len() as u64;
        self.counters.ignored += u64::from(!taken);
    }

    /// Takes a `connect` that has passed an endpoint before, as a replay does. Neither its challenge
    /// nor its sender's limits are checked. Any other datagram is ignored.
    pub fn handle_verified(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        let request = datagram.strip_prefix(OUTSIDE).and_then(|text| Request::parse(from, text));
        if let Some(Request::Connect { protocol, applicant, .. }) = request {
            self.handle_connect(now, protocol, applicant);
        }
    }

    /// The next thing for the server to act on.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.out.pop().inspect(|(_, datagram)| {
            self.counters.datagrams_out += 1;
            self.counters.bytes_out += datagram.len() as u64;
        })
    }

    /// When the first connection times out, if nothing comes from it.
    pub fn poll_timeout(&self) -> Option<Duration> {
        self.connections().map(|connection| deadline(connection, self.timeout)).min()
    }

    /// Gives an applicant a slot that has no connection.
    pub fn accept(
        &mut self,
        now: Duration,
        applicant: &Applicant,
        player: ViewerId,
    ) -> &mut Connection {
        self.out.push(applicant.address, &[OUTSIDE, b"j"]);
        let arrival = vec![svc::ENTER_TIME, player.get() as u8 - 1].float(0.0).clone();
        self.connections_mut().for_each(|it| it.send(&arrival));
        let connection = Box::new(Connection::new(now, player, applicant));
        self.connections.entry(player).insert_entry(connection).into_mut()
    }

    /// Tells an applicant why it gets no slot.
    pub fn refuse(&mut self, now: Duration, applicant: &Applicant, reason: &str) {
        self.joins.try_spend(now, applicant.address.ip(), REFUSAL_COST);
        self.out.push(applicant.address, &[OUTSIDE, b"n\n", reason.as_bytes(), b"\n\0"]);
    }

    /// Answers a query, unless its address has been sent enough for now.
    pub fn answer(&mut self, now: Duration, query: &Query, status: &Status) {
        let reply = query.reply(status);
        if self.queries.try_spend(now, query.from.ip(), OUTSIDE.len() + reply.len()) {
            self.out.push(query.from, &[OUTSIDE, &reply]);
        }
    }

    /// Whether a remote command came within the limits, and with `password` or a signature made with
    /// it near `date`, which counts from 1970. An empty password lets nobody in.
    pub fn authorize(
        &mut self,
        now: Duration,
        rcon: &Rcon,
        password: &[u8],
        date: Duration,
    ) -> bool {
        if !self.guesses.has_any(now, rcon.from.ip()) {
            false
        } else if rcon.is_proved(password, date) {
            self.orders.try_spend(now, rcon.from.ip(), 1)
        } else {
            self.guesses.try_spend(now, rcon.from.ip(), 1);
            false
        }
    }

    /// Sends the first 16 KiB of what an authorized command printed.
    pub fn answer_rcon(&mut self, rcon: &Rcon, output: &[u8]) {
        let output = &output[..output.len().min(MAX_RCON_REPLY)];
        for part in output.chunks(RCON_PART).chain(output.is_empty().then_some(output)) {
            self.out.push(rcon.from, &[OUTSIDE, b"n", part, b"\0"]);
        }
    }

    /// A slot's connection.
    pub fn connection(&self, player: ViewerId) -> Option<&Connection> {
        self.connections.get(&player).map(Box::as_ref)
    }

    /// A slot's connection, to give it something to send.
    pub fn connection_mut(&mut self, player: ViewerId) -> Option<&mut Connection> {
        self.connections.get_mut(&player).map(Box::as_mut)
    }

    /// Every connection, in order of slot.
    pub fn connections(&self) -> impl ExactSizeIterator<Item = &Connection> {
        self.connections.values().map(Box::as_ref)
    }

    /// Every connection, to give it something to send.
    pub fn connections_mut(&mut self) -> impl Iterator<Item = &mut Connection> {
        self.connections.values_mut().map(Box::as_mut)
    }

    /// Answers a client's latest packet with the frame that was made under its
    /// [terms](Connection::terms).
    pub fn send_frame<'a>(
        &mut self,
        now: Duration,
        player: ViewerId,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = &'a [u8]>>,
    ) {
        if let Some(connection) = self.connections.get_mut(&player) {
            connection.send_frame(now, frame, &mut self.scratch, &mut self.out);
        }
    }

    /// Answers the packets that got no frame, and ends the connections that must end.
    pub fn flush(&mut self, now: Duration) {
        self.report_pings(now);
        let mut ended = Vec::new();
        for connection in self.connections.values_mut() {
            let is_late = now >= deadline(connection, self.timeout);
            match connection.parting.or(is_late.then_some(Parting::TimedOut)) {
                Some(parting) => ended.push((connection.player(), parting)),
                None => {
                    let is_choked = connection.flush(now, &mut self.scratch[0], &mut self.out);
                    self.counters.choked += u64::from(is_choked);
                }
            }
        }
        ended.into_iter().for_each(|(player, parting)| self.part(player, parting));
    }

    /// Ends a connection, and tells its client `reason`, if that is not empty. No event follows.
    pub fn close(&mut self, player: ViewerId, reason: &str) {
        if let Some(mut connection) = self.connections.remove(&player) {
            connection.say_goodbye(reason, &mut self.out);
        }
    }

    /// The totals so far.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    fn part(&mut self, player: ViewerId, parting: Parting) {
        if parting == Parting::Left {
            self.connections.remove(&player);
        } else {
            self.close(player, &format!("You were dropped: your client {parting}.\n"));
        }
        self.events.push_back(Event::Player(player, Action::Leave(parting)));
    }

    fn handle_packet(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) -> bool {
        let sender = qport(datagram).and_then(|qport| self.find_sender(from, qport));
        let Some(connection) = sender.and_then(|it| self.connections.get_mut(&it)) else {
            return false;
        };
        let player = connection.player();
        let mut act = |action| self.events.push_back(Event::Player(player, action));
        let taken = connection.receive(now, from, datagram, &mut act);
        connection.parting.into_iter().for_each(|parting| self.part(player, parting));
        taken
    }

    fn find_sender(&mut self, from: SocketAddr, qport: u16) -> Option<ViewerId> {
        let last = self.senders.get(&from).and_then(|&player| self.connection(player));
        if let Some(connection) = last.filter(|it| it.address == from && it.qport == qport) {
            return Some(connection.player());
        }
        // A router may give a client another port. One that still has its port goes first.
        let candidates =
            self.connections().filter(|it| it.qport == qport && it.address.ip() == from.ip());
        let player = candidates.min_by_key(|it| it.address != from)?.player();
        if self.senders.len() > 2 * ViewerId::MAX.index() {
            self.senders.clear();
        }
        self.senders.insert(from, player);
        Some(player)
    }

    fn handle_request(&mut self, now: Duration, from: SocketAddr, request: Request) -> bool {
        match request {
            Request::Ping => _ = self.out.push(from, &[b"l"]),
            Request::Challenge if self.challenges.try_spend(now, from.ip(), CHALLENGE_COST) => {
                let mut reply =
                    format!("c{}\0", self.challenge(from, epoch(now)) as i32).into_bytes();
                Extensions::OFFER.write(&mut reply);
                reply.bytes(b"FRAG").long(Extensions::MAX_DATAGRAM as u32);
                self.out.push(from, &[OUTSIDE, &reply]);
            }
            Request::Connect { protocol, challenge, applicant } => {
                let epochs = [epoch(now), epoch(now).wrapping_sub(1)];
                if epochs.into_iter().any(|epoch| self.challenge(from, epoch) == challenge) {
                    return self.joins.try_spend(now, from.ip(), 1)
                        && self.handle_connect(now, protocol, applicant);
                }
                // No longer than the shortest `connect`.
                self.out.push(from, &[OUTSIDE, b"nBad challenge."]);
            }
            Request::Query(query) if self.queries.has_any(now, from.ip()) => {
                self.events.push_back(Event::Query(query));
            }
            Request::Rcon(rcon) if self.guesses.has_any(now, from.ip()) => {
                self.events.push_back(Event::Rcon(rcon));
            }
            _ => return false,
        }
        true
    }

    fn handle_connect(&mut self, now: Duration, protocol: u32, applicant: Applicant) -> bool {
        let from = applicant.address;
        // The address has proved to be real.
        self.challenges.refund(from.ip(), CHALLENGE_COST);
        let known = self.connections().find(|it| it.address == from);
        match known.map(|it| (it.player(), it.qport == applicant.qport, it.heard_at)) {
            Some((_, true, None)) => {
                self.out.push(from, &[OUTSIDE, b"j"]);
                return true;
            }
            // A copy that the network held back must not end the connection that it made.
            Some((_, true, Some(heard))) if now.saturating_sub(heard) < REPLACEABLE => {
                return false;
            }
            Some((player, ..)) => self.part(player, Parting::Left),
            None => {}
        }
        if protocol != PROTOCOL {
            self.refuse(now, &applicant, "This server speaks QuakeWorld protocol 28.");
        } else if !applicant.extensions.are_enough() {
            let reason =
                "This server needs a client with FTE's replacement deltas and float coordinates.";
            self.refuse(now, &applicant, reason);
        } else {
            self.events.push_back(Event::Join(applicant));
        }
        true
    }

    fn challenge(&self, address: SocketAddr, epoch: u64) -> u32 {
        // A client takes 0 to mean that it has none.
        (keyed_hash(self.secret, (address.ip(), epoch)) as u32).max(1)
    }

    fn report_pings(&mut self, now: Duration) {
        if !self.connections().any(|it| it.wants_pings) {
            return;
        }
        let reports: Vec<_> = (self.connections())
            .map(|it| {
                let slot = it.player().get() as u8 - 1;
                let (mut ping, mut time) = (vec![svc::PING, slot], vec![svc::ENTER_TIME, slot]);
                ping.short(it.ping().as_millis().min(9999) as u16).bytes(&[
                    svc::LOSS,
                    slot,
                    it.loss(),
                ]);
                time.float(now.saturating_sub(it.connected_at()).as_secs_f32());
                (ping, time)
            })
            .collect();
        for connection in self.connections_mut().filter(|it| it.wants_pings) {
            for (ping, time) in &reports {
                connection.send(ping);
                connection.send(if connection.wants_times { time } else { &[] });
            }
            (connection.wants_pings, connection.wants_times) = (false, false);
        }
    }
}

fn epoch(now: Duration) -> u64 {
    now.as_secs() / CHALLENGE_LIFE.as_secs()
}

fn deadline(connection: &Connection, timeout: Duration) -> Duration {
    match connection.heard_at {
        Some(heard) => heard.saturating_add(timeout),
        None => connection.connected_at().saturating_add(timeout.min(FIRST_WORD)),
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("connections", &self.connections.len())
            .field("counters", &self.counters)
            .finish_non_exhaustive()
    }
}
