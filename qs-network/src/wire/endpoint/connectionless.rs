//! What an endpoint does with connectionless packets, and how much of it each sender may ask for.

use std::net::SocketAddr;
use std::time::Duration;

use super::Endpoint;
use crate::protocol::{Pext2, Protocol};
use crate::wire::allowance::{Allowance, Allowances, Limit, keyed_hash};
use crate::wire::connectionless::{
    ConnectRequest, Connectionless, Extensions, Knock, Proof, Query, Rcon, RconRules, Reply,
    Status, UsedSignatures,
};
use crate::wire::datagrams::CONNECTIONLESS;
use crate::wire::event::{DisconnectReason, Event};

/// A challenge is good for between one and two of these.
const CHALLENGE_LIFE: Duration = Duration::from_secs(30);
/// After this silence, a `connect` from the same client replaces its connection.
const REPLACEABLE: Duration = Duration::from_secs(2);
/// The longest connectionless packet that is read.
const MAX_REQUEST: usize = 4096;

/// The bytes sent to an address that may be forged: once for challenges, and once for queries.
const REPLIES: Limit = Limit { burst: 2048, per_second: 512 };
/// The longest challenge, with its offer of extensions.
const CHALLENGE_COST: usize = 49;
/// Attempts to join from a verified address. A refusal counts as many, which slows guessing.
const JOINS: Limit = Limit { burst: 300, per_second: 20 };
const REFUSAL_COST: usize = 20;
/// Wrong passwords for the remote console.
const GUESSES: Limit = Limit { burst: 5, per_second: 1 };
/// Commands with the right one.
const ORDERS: Limit = Limit { burst: 50, per_second: 20 };
/// Packets for the game. Each costs it a call.
const UNKNOWN: Limit = Limit { burst: 100, per_second: 20 };
const MAX_REASON: usize = 1024;
const MAX_RCON_REPLY: usize = 16_384;
const RCON_PART: usize = 1400;

/// The secret behind challenges, and what each address has used up.
#[derive(Clone)]
pub(super) struct Throttle {
    secret: u128,
    challenges: Allowances,
    queries: Allowances,
    joins: Allowances,
    guesses: Allowances,
    orders: Allowances,
    signatures: UsedSignatures,
    rcon_rules: RconRules,
    /// How many commands have been signed with a challenge, each of which outdates DarkPlaces' challenges.
    challenges_used: u64,
    /// `None` while unknown packets are ignored. One allowance, since addresses can be forged.
    unknown: Option<Allowance>,
}

impl Throttle {
    pub(super) fn new(secret: u128) -> Self {
        let [challenges, queries, joins, guesses, orders] =
            [REPLIES, REPLIES, JOINS, GUESSES, ORDERS].map(|limit| Allowances::new(secret, limit));
        Self {
            secret,
            challenges,
            queries,
            joins,
            guesses,
            orders,
            signatures: UsedSignatures::default(),
            rcon_rules: RconRules::default(),
            challenges_used: 0,
            unknown: None,
        }
    }

    fn challenge(&self, address: SocketAddr, epoch: u64) -> u32 {
        // A client takes 0 to mean that it has none.
        (keyed_hash(self.secret, (address.ip(), epoch)) as u32).max(1)
    }

    pub(super) fn challenge_for(&self, now: Duration, address: SocketAddr) -> u32 {
        self.challenge(address, epoch(now))
    }

    pub(super) fn is_proof(&self, now: Duration, from: SocketAddr, challenge: u32) -> bool {
        [epoch(now), epoch(now).wrapping_sub(1)]
            .map(|it| self.challenge(from, it))
            .contains(&challenge)
    }

    /// Whether an address that may be forged may be sent this much more of a handshake.
    pub(super) fn may_answer(&mut self, now: Duration, to: SocketAddr, bytes: usize) -> bool {
        self.challenges.try_spend(now, to.ip(), bytes)
    }

    pub(super) fn may_join(&mut self, now: Duration, from: SocketAddr) -> bool {
        self.joins.try_spend(now, from.ip(), 1)
    }

    /// What DarkPlaces' challenges differ by from the others.
    fn darkplaces_mask(&self) -> u32 {
        if self.challenges_used == 0 {
            0
        } else {
            keyed_hash(self.secret, self.challenges_used) as u32
        }
    }
}

impl Endpoint {
    /// Takes a `connect` that has passed an endpoint before, as a replay does. Neither its challenge
    /// nor its sender's limits are checked. Any other datagram is ignored.
    pub fn handle_verified(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        let packet = datagram
            .strip_prefix(CONNECTIONLESS)
            .and_then(|text| Connectionless::parse(from, text));
        if let Some(Connectionless::Connect { protocol, request, .. }) = packet {
            self.handle_connect(now, protocol, request);
        } else if let Some((_, request)) = Knock::answer(from, datagram) {
            self.join_netquake(request);
        }
    }

    /// Sets which proofs of its password the remote console takes.
    pub fn set_rcon_rules(&mut self, rules: RconRules) {
        self.throttle.rcon_rules = rules;
    }

    /// Queues a datagram that is no part of a connection, such as a heartbeat for a master.
    pub fn send_connectionless(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.strays.push(to, &[datagram]);
    }

    /// Whether a connectionless packet that is not the protocol's own is an [`Event::Unknown`]. By
    /// default it is ignored. At most 20 a second are passed on.
    pub fn pass_on_unknown(&mut self, is_wanted: bool) {
        self.throttle.unknown = is_wanted.then(|| self.throttle.unknown.take().unwrap_or_default());
    }

    /// Tells a client that asks why it gets no slot.
    pub fn refuse(&mut self, now: Duration, request: &ConnectRequest, reason: impl AsRef<[u8]>) {
        let reason = &reason.as_ref()[..reason.as_ref().len().min(MAX_REASON)];
        self.throttle.joins.try_spend(now, request.address.ip(), REFUSAL_COST);
        let text = [b"\n", reason, b"\n\0"].concat();
        let reply = match request.dialect().protocol {
            Protocol::DarkPlaces => Reply::Reject(reason),
            Protocol::QuakeWorld => Reply::Print(&text),
            _ => return self.refuse_netquake(request, reason),
        };
        self.out.push(request.address, &[&reply.to_datagram()]);
    }

    /// Answers a query, unless its address has been sent enough for now.
    pub fn answer(&mut self, now: Duration, query: &Query, status: &Status) {
        let Some(reply) = query.reply(status) else { return };
        if self.throttle.queries.try_spend(now, query.address.ip(), reply.len()) {
            self.strays.push(query.address, &[&reply]);
        }
    }

    /// Whether a remote command came within the limits, and with `password` or a signature made with
    /// it near `date`, which counts from 1970. An empty password lets nobody in.
    ///
    /// A signature is good once, from whatever address. One that an earlier run may have taken is
    /// refused: it is dated before [the horizon](Self::set_rcon_horizon), or with none before `now`
    /// was zero.
    pub fn authorize(
        &mut self,
        now: Duration,
        rcon: &Rcon,
        password: &[u8],
        date: Duration,
    ) -> bool {
        let (throttle, from) = (&mut self.throttle, rcon.address.ip());
        if !throttle.guesses.has_any(now, from) {
            return false;
        }
        let mask = throttle.darkplaces_mask();
        if rcon.challenge.is_some_and(|it| !throttle.is_proof(now, rcon.address, it ^ mask)) {
            return false;
        }
        let is_fresh = match rcon.prove(password, date, throttle.rcon_rules) {
            Some(_) if rcon.challenge.is_some() => {
                throttle.challenges_used += 1;
                true
            }
            Some(Proof::Password) => true,
            // A repeat counts against no limit, or it could shut the operator out.
            Some(Proof::Signature(it)) => {
                throttle.signatures.spend(it, date.saturating_sub(now), date)
            }
            None => {
                throttle.guesses.try_spend(now, from, 1);
                false
            }
        };
        is_fresh && throttle.orders.try_spend(now, from, 1)
    }

    /// Seconds from 1970 to a date that is later than that of every signature taken so far. Store it
    /// before an authorized command runs.
    pub fn rcon_horizon(&self) -> u64 {
        self.throttle.signatures.horizon()
    }

    /// Goes on from the [horizon](Self::rcon_horizon) of the last run. None of that run's signatures
    /// can then be repeated, even one from a client whose clock is fast.
    pub fn set_rcon_horizon(&mut self, seconds: u64) {
        self.throttle.signatures.first_date = Some(seconds);
    }

    /// Sends the first 16 KiB of what an authorized command printed.
    pub fn answer_rcon(&mut self, rcon: &Rcon, output: &[u8]) {
        let output = &output[..output.len().min(MAX_RCON_REPLY)];
        for start in (0..output.len().max(1)).step_by(RCON_PART) {
            let part = &output[start..output.len().min(start + RCON_PART)];
            self.out.push(rcon.address, &[&Reply::Print(part).to_datagram(), b"\0"]);
        }
    }

    /// `SV_ConnectionlessPacket`. `text` follows the four bytes 255. Gives whether it was understood and within limits.
    pub(super) fn handle_connectionless(
        &mut self,
        now: Duration,
        from: SocketAddr,
        text: &[u8],
    ) -> bool {
        text.len() <= MAX_REQUEST
            && Connectionless::parse(from, text)
                .is_some_and(|it| self.handle_request(now, from, it))
    }

    fn handle_request(&mut self, now: Duration, from: SocketAddr, packet: Connectionless) -> bool {
        match packet {
            Connectionless::DarkPlacesChallenge if !self.takes_darkplaces => {
                return self.handle_request(now, from, Connectionless::Challenge);
            }
            Connectionless::Ping => _ = self.out.push(from, &[b"l"]),
            Connectionless::Challenge => return self.challenge_quakeworld(now, from),
            Connectionless::DarkPlacesChallenge
                if self.throttle.may_answer(now, from, CHALLENGE_COST) =>
            {
                let challenge =
                    self.throttle.challenge_for(now, from) ^ self.throttle.darkplaces_mask();
                let text = challenge.to_string();
                self.lobby.note_challenge(now, from);
                self.out.push(from, &[&Reply::DarkPlacesChallenge(text.as_bytes()).to_datagram()]);
            }
            Connectionless::Connect { protocol, challenge, request } => {
                let is_darkplaces = request.dialect().protocol == Protocol::DarkPlaces;
                let mask = if is_darkplaces { self.throttle.darkplaces_mask() } else { 0 };
                if self.throttle.is_proof(now, from, challenge ^ mask) {
                    return self.throttle.may_join(now, from)
                        && self.handle_connect(now, protocol, request);
                } else if is_darkplaces {
                    // That client asks again by itself.
                    return false;
                }
                self.out.push(from, &[&Reply::BAD_CHALLENGE.to_datagram()]);
            }
            Connectionless::Query(query) => return self.take_query(now, query),
            Connectionless::Rcon(rcon) if self.throttle.guesses.has_any(now, from.ip()) => {
                self.events.push_back(Event::Rcon(rcon));
            }
            Connectionless::Unknown(text) => {
                if !self.throttle.unknown.as_mut().is_some_and(|it| it.try_spend(now, 1, UNKNOWN)) {
                    return false;
                }
                self.events.push_back(Event::Unknown(from, text));
            }
            _ => return false,
        }
        true
    }

    pub(super) fn challenge_quakeworld(&mut self, now: Duration, to: SocketAddr) -> bool {
        let is_due = self.takes_quakeworld && self.throttle.may_answer(now, to, CHALLENGE_COST);
        if is_due {
            let mut offer = Extensions::OFFER;
            offer.dialect.pext2 |= self.optional;
            self.lobby.note_challenge(now, to);
            let reply = Reply::Challenge(self.throttle.challenge_for(now, to), offer);
            self.out.push(to, &[&reply.to_datagram()]);
        }
        is_due
    }

    pub(super) fn take_query(&mut self, now: Duration, query: Query) -> bool {
        let is_taken = self.throttle.queries.has_any(now, query.address.ip());
        self.events.extend(is_taken.then_some(Event::Query(query)));
        is_taken
    }

    fn handle_connect(
        &mut self,
        now: Duration,
        protocol: u32,
        mut request: ConnectRequest,
    ) -> bool {
        request.extensions.dialect.pext2 -= Pext2::OPTIONAL - self.optional;
        let from = request.address;
        // The address has proved to be real.
        self.throttle.challenges.refund(from.ip(), CHALLENGE_COST);
        let known = self.connections().find(|it| it.address == from);
        match known.map(|it| (it.player(), it.qport == request.qport, it.heard_at)) {
            Some((_, true, None)) => {
                self.out.push(from, &[&Reply::accepting(&request).to_datagram()]);
                return true;
            }
            // A copy that the network held back must not end the connection that it made.
            Some((_, true, Some(heard))) if now.saturating_sub(heard) < REPLACEABLE => {
                return false;
            }
            Some((player, ..)) => self.disconnect(player, DisconnectReason::Left),
            None => {}
        }
        if request.dialect().protocol == Protocol::DarkPlaces {
            match protocol {
                _ if !self.takes_darkplaces => {
                    self.refuse(now, &request, "This server is not open to DarkPlaces' client.");
                }
                Protocol::DARKPLACES_VERSION => self.events.push_back(Event::Join(request)),
                _ => self.refuse(now, &request, "This server speaks DarkPlaces' protocol DP7."),
            }
        } else if protocol != Protocol::QUAKEWORLD_VERSION {
            self.refuse(now, &request, "This server speaks QuakeWorld protocol 28.");
        } else if !self.takes_quakeworld {
            self.refuse(now, &request, "This server is not open to QuakeWorld's clients.");
        } else {
            self.events.push_back(Event::Join(request));
        }
        true
    }
}

fn epoch(now: Duration) -> u64 {
    now.as_secs() / CHALLENGE_LIFE.as_secs()
}
