//! What an endpoint does with a NetQuake client that has no slot yet.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use super::Endpoint;
use crate::protocol::{Dialect, PrintLevel, Svc};
use crate::wire::connectionless::{ConnectRequest, Control, Knock};
use crate::wire::event::{DisconnectReason, Event};
use crate::wire::nq_netchan::{self, NqNetchan};

/// One more pushes out the oldest.
const MAX_WAITING: usize = 512;
/// How often a challenge may go again, and for how many of those times a client is waited for.
const REPEAT: Duration = Duration::from_millis(500);
const CHALLENGES: u32 = 20;
/// How many a knock earns. Any other datagram earns one.
const PER_KNOCK: u32 = 3;
/// A client that has just had another handshake's challenge is left to that.
const RECENT: Duration = Duration::from_secs(2);
const MAX_RECENT: usize = 32;

/// A client that has been accepted, and has yet to prove its address.
#[derive(Clone)]
struct Waiting {
    address: SocketAddr,
    knock: Knock,
    challenges: u32,
    earned: u32,
    due: Duration,
}

#[derive(Clone, Default)]
pub(super) struct Lobby {
    /// The port to tell them, while they may join.
    port: Option<u16>,
    waiting: VecDeque<Waiting>,
    challenged: VecDeque<(SocketAddr, Duration)>,
}

impl Lobby {
    pub(super) fn note_challenge(&mut self, now: Duration, to: SocketAddr) {
        self.challenged.drain(..self.challenged.len().saturating_sub(MAX_RECENT));
        self.challenged.push_back((to, now));
    }
}

impl Endpoint {
    /// Lets NetQuake's clients join, or with `None` no longer. At first they may not. Each is told to
    /// go on at `port`, which must be the one that it has reached.
    #[doc(alias = "sv_listen_nq")]
    pub fn take_netquake(&mut self, port: Option<u16>) {
        self.lobby.port = port;
        self.lobby.waiting.retain(|_| port.is_some());
    }

    /// Gives whether the datagram was a step of NetQuake's handshake, or one of its queries.
    pub(super) fn handle_control(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
    ) -> bool {
        let Some(port) = self.lobby.port else { return false };
        let knock = match Control::parse(from, datagram) {
            Some(Control::Connect(knock)) => knock,
            Some(Control::Query(query)) => return self.take_query(now, query),
            _ => return self.handle_answer(now, from, datagram),
        };
        if knock.knows_quakeworld && self.takes_quakeworld {
            return self.challenge_quakeworld(now, from);
        }
        let acceptance = knock.acceptance(port);
        let is_recent =
            |it: &(SocketAddr, Duration)| it.0 == from && now.saturating_sub(it.1) < RECENT;
        if self.lobby.challenged.iter().any(is_recent)
            || !self.throttle.may_answer(now, from, acceptance.len())
        {
            return false;
        }
        self.strays.push(from, &[&acceptance]);
        let waiting = &mut self.lobby.waiting;
        waiting.retain(|it| it.address != from);
        waiting.drain(..waiting.len().saturating_sub(MAX_WAITING));
        waiting.push_back(Waiting {
            address: from,
            knock,
            challenges: 0,
            earned: PER_KNOCK,
            due: now,
        });
        true
    }

    fn handle_answer(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) -> bool {
        let at = self.lobby.waiting.iter().position(|it| it.address == from);
        at.into_iter()
            .for_each(|at| self.lobby.waiting[at].earned = self.lobby.waiting[at].earned.max(1));
        let Some((challenge, mut request)) = Knock::answer(from, datagram) else { return false };
        let Some(at) = at.filter(|_| self.throttle.is_proof(now, from, challenge)) else {
            return false;
        };
        if !self.throttle.may_join(now, from) {
            return false;
        }
        if let Some(Waiting { knock: Knock { password: password @ 1.., .. }, .. }) =
            self.lobby.waiting.remove(at)
        {
            request.userinfo = format!("\\password\\{}", password as i32).into();
        }
        self.join_netquake(request);
        true
    }

    pub(super) fn join_netquake(&mut self, request: ConnectRequest) {
        let known =
            self.connections().find(|it| it.address == request.address).map(|it| it.player());
        known.into_iter().for_each(|player| self.disconnect(player, DisconnectReason::Left));
        self.events.push_back(Event::Join(request));
    }

    /// Acknowledges what such a client sends before its answer, which would otherwise never leave.
    pub(super) fn acknowledge_early(&mut self, from: SocketAddr, datagram: &[u8]) -> bool {
        let is_early = |_: &_| {
            Knock::answer(from, datagram).is_none()
                && self.lobby.waiting.iter().any(|it| it.address == from)
        };
        let early = nq_netchan::whole_message(datagram).filter(is_early);
        early.map(|(part, _)| NqNetchan::after(part).acknowledge(from, &mut self.strays)).is_some()
    }

    pub(super) fn repeat_challenges(&mut self, now: Duration) {
        let Self { lobby, throttle, strays, .. } = self;
        lobby.waiting.retain(|it| it.challenges < CHALLENGES || now < it.due);
        for it in lobby.waiting.iter_mut().filter(|it| now >= it.due) {
            let message = it.knock.challenge(throttle.challenge_for(now, it.address));
            if it.earned > 0
                && throttle.may_answer(now, it.address, nq_netchan::HEADER + message.len())
            {
                it.earned -= 1;
                let mut netchan = NqNetchan::default();
                netchan.sent = it.challenges;
                netchan.send_unreliable(it.address, &message, strays);
            }
            (it.challenges, it.due) = (it.challenges + 1, now + REPEAT);
        }
    }

    /// It has been accepted already, so it is told as a player would be.
    pub(super) fn refuse_netquake(&mut self, request: &ConnectRequest, reason: &[u8]) {
        let print = Svc::Print { level: PrintLevel::HIGH.0, text: &[reason, b"\n"].concat() };
        let message = [print, Svc::Disconnect].map(|it| it.to_bytes(Dialect::NETQUAKE)).concat();
        let mut netchan = NqNetchan::after(request.part);
        (0..3).for_each(|_| _ = netchan.send_unreliable(request.address, &message, &mut self.out));
    }
}
