//! What an endpoint does with connectionless packets, and how much of it each sender may ask for.

use std::net::SocketAddr;
use std::time::Duration;

use super::Endpoint;
use crate::protocol::{Pext2, Protocol};
use crate::wire::allowance::{Allowance, Allowances, Limit, keyed_hash};
use crate::wire::connectionless::{
    ConnectRequest, Connectionless, Extensions, Proof, Query, Rcon, Reply, Status, UsedSignatures,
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
const CHALLENGE_COST: usize = 41;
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
pub(super) struct Throttle {
    secret: u128,
    challenges: Allowances,
    queries: Allowances,
    joins: Allowances,
    guesses: Allowances,
    orders: Allowances,
    signatures: UsedSignatures,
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
            unknown: None,
        }
    }

    fn challenge(&self, address: SocketAddr, epoch: u64) -> u32 {
        // A client takes 0 to mean that it has none.
        (keyed_hash(self.secret, (address.ip(), epoch)) as u32).max(1)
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
        }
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
            _ => Reply::Print(&text),
        };
        self.out.push(request.address, &[&reply.to_datagram()]);
    }

    /// Answers a query, unless its address has been sent enough for now.
    pub fn answer(&mut self, now: Duration, query: &Query, status: &Status) {
        let reply = query.reply(status);
        if self.throttle.queries.try_spend(
            now,
            query.address.ip(),
            CONNECTIONLESS.len() + reply.len(),
        ) {
            self.out.push(query.address, &[CONNECTIONLESS, &reply]);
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
        let is_fresh = match rcon.prove(password, date) {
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
            Connectionless::Challenge
                if self.throttle.challenges.try_spend(now, from.ip(), CHALLENGE_COST) =>
            {
                let challenge = self.throttle.challenge(from, epoch(now));
                let mut offer = Extensions::OFFER;
                offer.dialect.pext2 |= self.optional;
                self.out.push(from, &[&Reply::Challenge(challenge, offer).to_datagram()]);
            }
            Connectionless::DarkPlacesChallenge
                if self.throttle.challenges.try_spend(now, from.ip(), CHALLENGE_COST) =>
            {
                let challenge = self.throttle.challenge(from, epoch(now)).to_string();
                self.out
                    .push(from, &[&Reply::DarkPlacesChallenge(challenge.as_bytes()).to_datagram()]);
            }
            Connectionless::Connect { protocol, challenge, request } => {
                let epochs = [epoch(now), epoch(now).wrapping_sub(1)];
                if epochs.into_iter().any(|epoch| self.throttle.challenge(from, epoch) == challenge)
                {
                    return self.throttle.joins.try_spend(now, from.ip(), 1)
                        && self.handle_connect(now, protocol, request);
                }
                // DarkPlaces' client asks again by itself.
                if request.dialect().protocol == Protocol::DarkPlaces {
                    return false;
                }
                self.out.push(from, &[&Reply::BAD_CHALLENGE.to_datagram()]);
            }
            Connectionless::Query(query) if self.throttle.queries.has_any(now, from.ip()) => {
                self.events.push_back(Event::Query(query));
            }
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
        } else if !request.extensions.are_enough() {
            let reason =
                "This server needs a client with FTE's replacement deltas and float coordinates.";
            self.refuse(now, &request, reason);
        } else {
            self.events.push_back(Event::Join(request));
        }
        true
    }
}

fn epoch(now: Duration) -> u64 {
    now.as_secs() / CHALLENGE_LIFE.as_secs()
}
