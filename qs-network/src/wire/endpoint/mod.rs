//! [`Endpoint`]: every connection of one server.

mod connectionless;
mod netquake;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use connectionless::Throttle;
use netquake::Lobby;

use super::connection::{Connection, Frame};
use super::connectionless::{ConnectRequest, Control, Reply};
use super::datagrams::{CONNECTIONLESS, Datagrams};
use super::event::{Action, DisconnectReason, Event};
use super::limits::USUAL_TIMEOUT;
use super::netchan::qport;
use crate::protocol::{Encoded, Pext2, Protocol, Svc};
use crate::{Update, ViewerId};

/// How long a client that was accepted may take to send its first packet.
const FIRST_WORD: Duration = Duration::from_secs(15);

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
/// 2. [`tick`](Self::tick) if physics is due. Run the game, and [`send_frame`](Self::send_frame) to each connection that has
///    [terms](Connection::terms).
/// 3. [`flush`](Self::flush), and act on the events again.
/// 4. Send every [`poll_transmit`](Self::poll_transmit).
/// 5. Come back with the next datagram, or at [`poll_timeout`](Self::poll_timeout).
#[derive(Clone)]
pub struct Endpoint {
    timeout: Duration,
    optional: Pext2,
    takes_darkplaces: bool,
    takes_quakeworld: bool,
    lobby: Lobby,
    connections: BTreeMap<ViewerId, Box<Connection>>,
    /// Whom each address last turned out to be, which may no longer hold.
    senders: HashMap<SocketAddr, ViewerId>,
    throttle: Throttle,
    events: VecDeque<Event>,
    out: Datagrams,
    /// What no connection has a part in.
    strays: Datagrams,
    /// What is held back from a [lagged](Connection::set_lag) client, and until when.
    late: VecDeque<(Duration, SocketAddr, Vec<u8>)>,
    counters: Counters,
    scratch: [Vec<u8>; 2],
}

impl Endpoint {
    /// An endpoint with no connections. Whoever knows `secret` can forge its challenges.
    pub fn new(secret: u128) -> Self {
        Self {
            timeout: USUAL_TIMEOUT,
            optional: Pext2::empty(),
            takes_darkplaces: false,
            takes_quakeworld: true,
            lobby: Lobby::default(),
            strays: Datagrams::default(),
            late: VecDeque::new(),
            connections: BTreeMap::new(),
            senders: HashMap::new(),
            throttle: Throttle::new(secret),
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

    /// Sets which of [`Pext2::OPTIONAL`] new clients are offered. It starts as none.
    pub fn offer(&mut self, optional: Pext2) {
        self.optional = optional & Pext2::OPTIONAL;
    }

    /// Sets whether DarkPlaces' clients may join, in its protocol. At first they may not, and are
    /// answered as QuakeWorld's are.
    #[doc(alias = "sv_listen_dp")]
    pub fn take_darkplaces(&mut self, takes: bool) {
        self.takes_darkplaces = takes;
    }

    /// Sets whether QuakeWorld's clients may join, FTE's among them. At first they may.
    #[doc(alias = "sv_listen_qw")]
    pub fn take_quakeworld(&mut self, takes: bool) {
        self.takes_quakeworld = takes;
    }

    /// Takes a datagram, whatever it holds.
    #[doc(alias = "SV_ReadPackets", alias = "SV_ConnectionlessPacket")]
    pub fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        let taken = match datagram.strip_prefix(CONNECTIONLESS) {
            Some(text) => self.handle_connectionless(now, from, text),
            None => {
                self.handle_control(now, from, datagram)
                    || self.acknowledge_early(from, datagram)
                        | self.handle_packet(now, from, datagram)
            }
        };
        self.counters.datagrams_in += 1;
        self.counters.bytes_in += datagram.len() as u64;
        self.counters.ignored += u64::from(!taken);
    }

    /// Whether a datagram is a query, a knock or a remote command, and so no part of a connection.
    pub fn is_connectionless(from: SocketAddr, datagram: &[u8]) -> bool {
        datagram.starts_with(CONNECTIONLESS) || Control::parse(from, datagram).is_some()
    }

    /// Ends the connection at an address that its transport knows to be gone. Gives whether there was one.
    pub fn hang_up(&mut self, address: SocketAddr) -> bool {
        let player = self.connections().find(|it| it.address == address).map(Connection::player);
        player.map(|player| self.disconnect(player, DisconnectReason::Left)).is_some()
    }

    /// The next thing for the server to act on.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Whether the next datagram is one that what players send has no bearing on, such as the answer to
    /// a query. A replay does not make it again.
    pub fn is_next_stray(&self) -> bool {
        self.strays.len() > 0
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.strays.pop().or_else(|| self.out.pop()).inspect(|(_, datagram)| {
            self.counters.datagrams_out += 1;
            self.counters.bytes_out += datagram.len() as u64;
        })
    }

    /// When the first connection times out, if nothing comes from it.
    pub fn poll_timeout(&self) -> Option<Duration> {
        self.connections().map(|connection| deadline(connection, self.timeout)).min()
    }

    /// Gives a client that asks a slot that has no connection.
    pub fn accept(
        &mut self,
        now: Duration,
        request: &ConnectRequest,
        player: ViewerId,
    ) -> &mut Connection {
        if matches!(request.dialect().protocol, Protocol::QuakeWorld | Protocol::DarkPlaces) {
            self.out.push(request.address, &[&Reply::accepting(request).to_datagram()]);
        }
        let arrival = Svc::UpdateEnterTime { slot: player.slot(), seconds: 0.0 };
        self.connections_mut().for_each(|it| it.send_svc(arrival));
        let connection = Box::new(Connection::new(now, player, request));
        self.connections.entry(player).insert_entry(connection).into_mut()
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

    /// Says that the game is about to run its physics. Each client of NetQuake's family is then due a frame.
    pub fn tick(&mut self) {
        self.connections_mut().for_each(Connection::tick);
    }

    /// Answers a client's latest packet with the frame that was made under its
    /// [terms](Connection::terms).
    #[doc(alias = "SV_SendClientDatagram")]
    pub fn send_frame<'a>(
        &mut self,
        now: Duration,
        player: ViewerId,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = Encoded<'a>>>,
    ) {
        if let Some(connection) = self.connections.get_mut(&player) {
            let before = self.out.len();
            connection.send_frame(now, frame, &mut self.scratch, &mut self.out);
            hold_back(now, connection, (&mut self.out, before), &mut self.late);
        }
    }

    /// Answers the packets that got no frame, and ends the connections that must end.
    pub fn flush(&mut self, now: Duration) {
        self.report_pings(now);
        self.repeat_challenges(now);
        while let Some((_, to, datagram)) = self.late.pop_front_if(|it| it.0 <= now) {
            self.out.push(to, &[&datagram]);
        }
        let mut ended = Vec::new();
        for connection in self.connections.values_mut() {
            let is_late = now >= deadline(connection, self.timeout);
            match connection.ending {
                Some(reason) => ended.push((connection.player(), reason)),
                None if is_late => ended.push((connection.player(), DisconnectReason::TimedOut)),
                None => {
                    let before = self.out.len();
                    let is_choked = connection.flush(now, &mut self.scratch[0], &mut self.out);
                    hold_back(now, connection, (&mut self.out, before), &mut self.late);
                    self.counters.choked += u64::from(is_choked);
                }
            }
        }
        ended.into_iter().for_each(|(player, reason)| self.disconnect(player, reason));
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

    fn disconnect(&mut self, player: ViewerId, reason: DisconnectReason) {
        if reason == DisconnectReason::Left {
            self.connections.remove(&player);
        } else {
            self.close(player, &format!("You were dropped: your client {reason}.\n"));
        }
        self.events.push_back(Event::Player(player, Action::Leave(reason)));
    }

    fn handle_packet(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) -> bool {
        let sender = self.find_sender(from, qport(datagram));
        let Some(connection) = sender.and_then(|it| self.connections.get_mut(&it)) else {
            return false;
        };
        let player = connection.player();
        let mut act = |action| self.events.push_back(Event::Player(player, action));
        let taken = connection.receive(now, from, datagram, &mut act);
        connection.ending.into_iter().for_each(|reason| self.disconnect(player, reason));
        taken
    }

    fn find_sender(&mut self, from: SocketAddr, qport: Option<u16>) -> Option<ViewerId> {
        let last = self.senders.get(&from).and_then(|&player| self.connection(player));
        if let Some(connection) = last.filter(|it| it.address == from && it.is_from(from, qport)) {
            return Some(connection.player());
        }
        // A router may give a client another port. One that still has its port goes first.
        let candidates = self.connections().filter(|it| it.is_from(from, qport));
        let player = candidates.min_by_key(|it| it.address != from)?.player();
        if self.senders.len() > 2 * ViewerId::MAX.index() {
            self.senders.clear();
        }
        self.senders.insert(from, player);
        Some(player)
    }

    fn report_pings(&mut self, now: Duration) {
        if !self.connections().any(|it| it.wants_pings) {
            return;
        }
        let report = |it: &Connection| {
            let seconds = now.saturating_sub(it.connected_at()).as_secs_f32();
            (it.player(), it.ping().as_millis().min(9999) as u16, it.loss(), seconds)
        };
        let reports: Vec<_> = self.connections().map(report).collect();
        self.connections_mut().filter(|it| it.wants_pings).for_each(|it| it.report_pings(&reports));
    }
}

/// Moves the datagrams from `first` on to `late`, if their client is lagged.
#[inline]
fn hold_back(
    now: Duration,
    connection: &Connection,
    (out, first): (&mut Datagrams, usize),
    late: &mut VecDeque<(Duration, SocketAddr, Vec<u8>)>,
) {
    if !connection.lag.is_zero() {
        late.extend(out.take_after(first).map(|(to, it)| (now + connection.lag, to, it.into())));
    }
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
