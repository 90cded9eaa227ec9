//! [`Server`]: joins the protocol to the runner.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use qs_network::wire::{Action, ConnectRequest, Connection, Endpoint, Event, Host, Query, Rcon};
use tracing::info;

use super::inputs;
use super::packets::{ClientSlot, SHUTDOWN};
use super::policy::{Moment, Policy, Warning};
use crate::game::{Level, Levels};
use crate::machine::{Runner, Status};
use crate::value::{Input, LevelId, PlayerId, Text};

/// Packets that come closer together than this are answered in one step.
pub(super) const SHORTEST_STEP: Duration = Duration::from_millis(1);
/// With nobody there, physics runs only this often, unless its longest frame is shorter.
const IDLE_STEP: f32 = 0.1;

/// A runner and its connections, with no socket and no clock.
///
/// 1. [`handle`](Self::handle) each datagram that has arrived.
/// 2. [`step`](Self::step) once [`next_step`](Self::next_step) has come.
/// 3. After either, send every [`poll_transmit`](Self::poll_transmit).
pub struct Server<G: Levels, P = ()> {
    runner: Runner<G>,
    policy: P,
    endpoint: Endpoint,
    /// By player number.
    slots: Vec<ClientSlot>,
    inputs: Vec<Input>,
    /// These two may change the level, so they wait until every newcomer has its slot.
    typed: Vec<Text>,
    orders: Vec<Rcon>,
    stepped_at: Duration,
    /// Whether anything has come in since then.
    has_news: bool,
}

/// What the events of a datagram bear on.
#[derive(Default)]
struct Concern {
    is_join: bool,
    is_games: bool,
}

impl<G: Levels, P: Policy<G>> Server<G, P> {
    /// Whoever knows `secret` can pass for another address, so it must be random.
    pub fn new(runner: Runner<G>, policy: P, secret: u128) -> Self {
        let mut server = Self {
            runner,
            policy,
            endpoint: Endpoint::new(secret),
            slots: (0..=PlayerId::MAX.get()).map(|_| ClientSlot::default()).collect(),
            inputs: Vec::new(),
            typed: Vec::new(),
            orders: Vec::new(),
            stepped_at: Duration::ZERO,
            has_news: true,
        };
        server.note(Moment::Opening);
        server
    }

    /// Takes a datagram, whatever it holds.
    pub fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        let ignored = self.endpoint.counters().ignored;
        self.endpoint.handle(now, from, datagram);
        let is_taken = self.endpoint.counters().ignored == ignored;
        self.has_news |= is_taken;
        let Concern { is_join, is_games } = self.take_events(now);
        // Even a packet that is ignored can count against its connection.
        let is_known = || self.endpoint.connections().any(|it| it.address().ip() == from.ip());
        if is_join {
            self.note(Moment::Joined(now, from, datagram));
        } else if is_games
            || !Endpoint::is_connectionless(from, datagram) && (is_taken || is_known())
        {
            self.note(Moment::Received(now, from, datagram));
        }
    }

    /// Ends the connection at an address that is known to be gone, as when its WebSocket has closed.
    pub fn hang_up(&mut self, now: Duration, address: SocketAddr) {
        if self.endpoint.hang_up(address) {
            self.take_events(now);
            self.note(Moment::HungUp(now, address));
        }
    }

    /// For a replay: takes a `connect` that a recorded server believed, whatever its challenge.
    pub fn handle_verified(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.endpoint.handle_verified(now, from, datagram);
        self.take_events(now);
    }

    /// Queues the operator's text for the console.
    pub fn console(&mut self, text: impl AsRef<[u8]>) {
        self.typed.push(Text::new(text));
        self.has_news = true;
    }

    /// Runs what has come in, lets physics catch up, and answers the clients. Returns whether the
    /// server still runs.
    #[doc(alias = "SV_Frame")]
    pub fn step(&mut self, now: Duration) -> bool {
        self.note(Moment::Stepping(now));
        self.advance(now);
        self.note(Moment::Stepped(now));
        self.runner.status() == Status::Running
    }

    /// When to step. It may have passed, and the next datagram may bring it forward.
    pub fn next_step(&self) -> Duration {
        let soonest = self.stepped_at.saturating_add(SHORTEST_STEP);
        let has_news = self.has_news || !self.inputs.is_empty();
        let Some(level) = self.runner.level().filter(|_| !has_news) else { return soonest };
        let physics = self.runner.next_step().unwrap_or(soonest).max(soonest);
        if !self.policy.is_idle(level, &self.endpoint) {
            return physics;
        }
        // A little under the longest frame, so that a late wake-up still takes only one.
        let longest = Some(level.tics().max).filter(|&max| max > 0.0).unwrap_or(IDLE_STEP);
        let idle = Duration::from_secs_f32(longest.min(IDLE_STEP) * 0.9);
        physics.max(self.stepped_at.saturating_add(idle))
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        let is_stray = self.endpoint.is_next_stray();
        let (to, datagram) = self.endpoint.poll_transmit()?;
        if !is_stray {
            self.policy.sent(datagram);
        }
        Some((to, datagram))
    }

    /// Tells every client that the server stops, and ends its connection.
    pub fn close(&mut self) {
        self.note(Moment::Closing);
        let players: Vec<_> = self.endpoint.connections().map(Connection::player).collect();
        players.into_iter().for_each(|player| self.endpoint.close(player, SHUTDOWN));
    }

    /// The runner, with the current level.
    pub fn runner(&self) -> &Runner<G> {
        &self.runner
    }

    /// The runner, to change its game between steps.
    pub fn runner_mut(&mut self) -> &mut Runner<G> {
        &mut self.runner
    }

    /// The protocol's end, with the connections and their counters.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The runner, the policy and the protocol's end, to change together between steps.
    pub fn parts_mut(&mut self) -> (&mut Runner<G>, &mut P, &mut Endpoint) {
        (&mut self.runner, &mut self.policy, &mut self.endpoint)
    }

    /// The policy.
    pub fn policy(&self) -> &P {
        &self.policy
    }

    /// The policy, to change between steps.
    pub fn policy_mut(&mut self) -> &mut P {
        &mut self.policy
    }

    /// Gives back the runner, to [finish](Runner::finish), and the policy.
    pub fn into_parts(self) -> (Runner<G>, P) {
        (self.runner, self.policy)
    }

    fn note(&mut self, moment: Moment<'_>) {
        self.policy.note(moment, &mut self.runner, &mut self.endpoint);
    }

    fn advance(&mut self, now: Duration) {
        (self.stepped_at, self.has_news) = (now, false);
        if self.runner.next_step().is_some_and(|physics| now >= physics) {
            self.endpoint.tick();
        }
        for connection in self.endpoint.connections() {
            self.inputs.push(Input::Reply(connection.player(), connection.terms(now)));
        }
        self.run(now);
        for text in std::mem::take(&mut self.typed) {
            self.inputs.push(Input::Console(text));
            self.run(now);
        }
        for order in std::mem::take(&mut self.orders) {
            self.note(Moment::Obeying(&order));
            self.inputs.push(Input::Console(Text::new(&order.command)));
            self.run(now);
            self.note(Moment::Obeyed(&order));
        }
        self.endpoint.flush(now);
        self.take_events(now);
    }

    fn run(&mut self, now: Duration) {
        let Self { runner, policy, endpoint, inputs, slots, .. } = self;
        policy.note(Moment::Running(inputs), runner, endpoint);
        runner.step(now, inputs.drain(..));
        policy.note(Moment::Ran, runner, endpoint);

        let mut oversized = Vec::new();
        for (player, message) in runner.messages() {
            let is_current = |level| Some(level) == runner.level_id();
            let describe = |to: &Connection, signon: &mut _| {
                runner.level().into_iter().for_each(|level| policy.describe(level, to, signon));
            };
            slots[player.index()].pass_on(now, (player, message), is_current, describe, endpoint);
            oversized.extend(runner.network().into_iter().flat_map(|it| it.oversized(player)));
        }
        if let Some(level) = runner.level_mut() {
            oversized.into_iter().for_each(|(it, _)| policy.warn(level, Warning::Oversized(it)));
        }
        runner.skip_animation(!endpoint.connections().any(Connection::carries_animation));
    }

    fn take_events(&mut self, now: Duration) -> Concern {
        let mut concern = Concern::default();
        while let Some(event) = self.endpoint.poll_event() {
            concern.is_join |= matches!(event, Event::Join(_));
            concern.is_games |= matches!(event, Event::Player(..));
            let Some(level) = self.runner.level_mut() else { continue };
            match event {
                Event::Join(request) => self.admit(now, &request),
                Event::Query(Query { address, .. })
                | Event::Rcon(Rcon { address, .. })
                | Event::Unknown(address, _)
                    if self.policy.is_barred(level, address) => {}
                Event::Query(query) => {
                    let status = self.policy.status(now, level, &self.endpoint, query.address);
                    status.into_iter().for_each(|it| self.endpoint.answer(now, &query, &it));
                }
                Event::Rcon(it) if self.policy.authorize(now, level, &mut self.endpoint, &it) => {
                    self.orders.push(it);
                }
                Event::Unknown(from, text) => {
                    concern.is_games = true;
                    self.policy.connectionless(level, from, &text);
                }
                Event::Player(player, action) => self.act(now, player, action),
                _ => {}
            }
        }
        concern
    }

    fn admit(&mut self, now: Duration, request: &ConnectRequest) {
        // A client that connects again needs its old self out of the way, with its name and place.
        if self.inputs.iter().any(|input| matches!(input, Input::Leave(_))) {
            self.advance(now);
        }
        let Some(level) = self.runner.level_mut() else { return };
        match self.policy.admit(level, &self.endpoint, request) {
            Ok(player) => {
                self.endpoint.accept(now, request, player);
                self.slots[player.index()] = ClientSlot::default();
                self.inputs.push(Input::Subscribe(player));
            }
            Err(reason) => {
                info!(address = %request.address, reason = %reason.escape_ascii(), "player refused");
                self.endpoint.refuse(now, request, reason);
            }
        }
    }

    fn act(&mut self, now: Duration, player: PlayerId, action: Action) {
        let Some(level) = self.runner.level_mut() else { return };
        let input = match action {
            Action::Begin { level, runs_csqc, .. } => {
                Input::Begin { player, level: LevelId::new(level), csqc: runs_csqc }
            }
            Action::Acknowledge(sequence) => Input::Acknowledge(player, sequence),
            Action::Command(command) => Input::Command(player, inputs::command(command)),
            Action::Controls(controls) => Input::Controls(player, controls),
            Action::Voice(speech) => {
                let listeners = self.endpoint.connections_mut();
                let listeners =
                    listeners.filter(|it| self.policy.hears(level, it.player(), player));
                return listeners.for_each(|it| it.send_voice(player, &speech));
            }
            Action::Request(name, arguments) => match inputs::request(name, arguments) {
                Some(request) => Input::Request(player, request),
                None => return self.policy.warn(level, Warning::UnsupportedRequest),
            },
            Action::Line(line) => Input::ClientCommand(player, Text::new(line)),
            Action::Teleport(point) => Input::Teleport(player, point),
            Action::Download(name) => {
                let Some(connection) = self.endpoint.connection_mut(player) else { return };
                return self.policy.download(now, level, connection, &name);
            }
            Action::FileSize(name) => {
                let Some(connection) = self.endpoint.connection_mut(player) else { return };
                return connection.tell_size(&name, self.policy.file_size(level, &name));
            }
            Action::Leave(reason) => {
                info!(slot = player.get(), %reason, "player disconnected");
                Input::Leave(player)
            }
            _ => return,
        };
        self.inputs.push(input);
    }
}

/// So that a [`Harness`](qs_network::wire::Harness) can join clients to it in memory.
impl<G: Levels, P: Policy<G>> Host for Server<G, P> {
    fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.handle(now, from, datagram);
    }

    fn step(&mut self, now: Duration) {
        self.step(now);
    }

    fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.poll_transmit()
    }
}

impl<G: Levels, P> fmt::Debug for Server<G, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("runner", &self.runner)
            .field("endpoint", &self.endpoint)
            .finish_non_exhaustive()
    }
}

impl<G: Levels, P> Server<G, P> {
    /// The same server, with its connections, for a [copy](Runner::copy) of its runner.
    pub fn with_runner(&self, runner: Runner<G>, policy: P) -> Self {
        Self {
            runner,
            policy,
            endpoint: self.endpoint.clone(),
            slots: self.slots.clone(),
            inputs: self.inputs.clone(),
            typed: self.typed.clone(),
            orders: self.orders.clone(),
            ..*self
        }
    }
}
