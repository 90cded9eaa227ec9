//! [`Server`]: joins the protocol to the runner.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use bstr::ByteSlice;
use qs_network::wire::{Action, ConnectRequest, Endpoint, Event, Host, Rcon};
use qs_runner::{Input, Level as _, LevelId, Message, PlayerId, Runner, Status, Text};
use quakec_vm::Entity;
use tracing::{info, warn};

use super::downloads::Downloads;
use super::packets::ClientSlots;
use super::{admission, horizon, inputs, queries};
use crate::console::ENGINE;
use crate::recording::{Recorder, format::Mode};
use crate::world::Shared;
use crate::{ENGINE_NAME, Game, Result};

/// Packets that come closer together than this are answered in one step.
pub(super) const SHORTEST_STEP: Duration = Duration::from_millis(1);
/// With nobody there, physics runs only this often, unless `sv_maxtic` is shorter.
const IDLE_STEP: f32 = 0.1;
/// What clients may assume of ZQuake's extensions: move types, view height, pitch limits, and the
/// flag for being on the ground.
const Z_EXTENSIONS: &str = "87";

/// A game and its connections, with no socket and no clock. Time counts from the game's
/// [start date](Game::with_start_date).
///
/// 1. [`handle`](Self::handle) each datagram that has arrived.
/// 2. [`step`](Self::step) once [`next_step`](Self::next_step) has come.
/// 3. After either, send every [`poll_transmit`](Self::poll_transmit).
pub struct Server {
    runner: Runner<Game>,
    endpoint: Endpoint,
    slots: ClientSlots,
    downloads: Downloads,
    inputs: Vec<Input>,
    /// These two may change the level, so they wait until every newcomer has its slot.
    typed: Vec<Text>,
    orders: Vec<Rcon>,
    knows_horizon: bool,
    stepped_at: Duration,
    /// Whether anything has come in since then.
    has_news: bool,
    recorder: Option<Box<Recorder>>,
    /// For a replay: the messages of every step of the runner, until they are cleared.
    pub(crate) kept: Option<Vec<(PlayerId, Message)>>,
}

impl Server {
    /// Boots `game` and starts its first level. `None` if its console text quits before that.
    /// Whoever knows `secret` can pass for another address, so it must be random.
    ///
    /// # Errors
    ///
    /// The game cannot boot, names no map, or fails as its first level starts.
    pub fn new(game: Game, secret: u128) -> Result<Option<Self>> {
        Self::start(game, secret, ENGINE_NAME)
    }

    /// As [`new`](Self::new), with a recording. That holds neither `secret` nor any password.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or the recording cannot be written.
    pub fn recorded(mut game: Game, secret: u128, mut recorder: Recorder) -> Result<Option<Self>> {
        recorder.start(&mut game, Mode::Serve)?;
        recorder.join(Self::new(game, secret), |server| &mut server.recorder)
    }

    pub(crate) fn start(mut game: Game, secret: u128, engine: &str) -> Result<Option<Self>> {
        game.shared.is_online = true;
        let info = &mut game.shared.console.vars.serverinfo;
        info.set("*version", engine)?;
        info.set("*z_ext", Z_EXTENSIONS)?;
        let Some(options) = game.boot(0)? else { return Ok(None) };
        let runner = Runner::new(game, options.pause_when_empty(false));
        if runner.status() != Status::Running {
            return runner.finish().1.map_or(Ok(None), Err);
        }
        Ok(Some(Self {
            runner,
            endpoint: Endpoint::new(secret),
            slots: ClientSlots::default(),
            downloads: Downloads::default(),
            inputs: Vec::new(),
            typed: Vec::new(),
            orders: Vec::new(),
            knows_horizon: false,
            stepped_at: Duration::ZERO,
            has_news: true,
            recorder: None,
            kept: None,
        }))
    }

    /// Takes a datagram, whatever it holds.
    pub fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        let ignored = self.endpoint.counters().ignored;
        self.endpoint.handle(now, from, datagram);
        let is_taken = self.endpoint.counters().ignored == ignored;
        self.has_news |= is_taken;
        let concerns_player = self.take_events(now);
        let Some(recorder) = &mut self.recorder else { return };
        // Even a packet that is ignored can count against its connection.
        let is_known = || self.endpoint.connections().any(|it| it.address().ip() == from.ip());
        if concerns_player || !datagram.starts_with(&[0xff; 4]) && (is_taken || is_known()) {
            recorder.received(now, from, datagram);
        }
    }

    /// Takes a `connect` that a recorded server believed.
    pub(crate) fn handle_verified(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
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
    pub fn step(&mut self, now: Duration) -> bool {
        self.advance(now);
        if let Some(recorder) = &mut self.recorder {
            recorder.end_frame(now, &mut self.runner);
        }
        self.runner.status() == Status::Running
    }

    fn advance(&mut self, now: Duration) {
        (self.stepped_at, self.has_news) = (now, false);
        let seconds = self.shared().console.vars[ENGINE.timeout].value();
        self.endpoint
            .set_timeout(Duration::try_from_secs_f32(seconds.max(1.0)).unwrap_or(Duration::MAX));
        for connection in self.endpoint.connections() {
            self.inputs.push(Input::Reply(connection.player(), connection.terms(now)));
        }
        self.run(now);
        for text in std::mem::take(&mut self.typed) {
            // An operator who repeats a mistake must hear of it again.
            self.shared().log.report_repeats();
            self.inputs.push(Input::Console(text));
            self.run(now);
        }
        for order in std::mem::take(&mut self.orders) {
            self.shared().log.start_copy();
            self.inputs.push(Input::Console(Text::new(&order.command)));
            self.run(now);
            let output = self.shared().log.take_copy();
            self.endpoint.answer_rcon(&order, &output);
        }
        self.endpoint.flush(now);
        self.take_events(now);
    }

    /// When to step. It may have passed, and the next datagram may bring it forward.
    pub fn next_step(&self) -> Duration {
        let soonest = self.stepped_at.saturating_add(SHORTEST_STEP);
        let has_news = self.has_news || !self.inputs.is_empty();
        let Some(level) = self.runner.level().filter(|_| !has_news) else { return soonest };
        let physics = self.runner.next_step().unwrap_or(soonest).max(soonest);
        if level.world.shared.clients.iter().next().is_some() {
            return physics;
        }
        // A little under the longest frame, so that a late wake-up still takes only one.
        let longest = Some(level.tics().max).filter(|&max| max > 0.0).unwrap_or(IDLE_STEP);
        let idle = Duration::from_secs_f32(longest.min(IDLE_STEP) * 0.9);
        physics.max(self.stepped_at.saturating_add(idle))
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        let (to, datagram) = self.endpoint.poll_transmit()?;
        self.recorder.iter_mut().for_each(|recorder| recorder.sent(datagram));
        Some((to, datagram))
    }

    /// Tells every client that the server stops, and ends its connection.
    pub fn close(&mut self) {
        self.recorder.iter_mut().for_each(|recorder| recorder.close());
        let players: Vec<_> = self.endpoint.connections().map(|it| it.player()).collect();
        players
            .into_iter()
            .for_each(|player| self.endpoint.close(player, super::packets::SHUTDOWN));
    }

    /// Stops the game if it still runs.
    ///
    /// # Errors
    ///
    /// The one that ended the game, or a failure of its recording.
    pub fn finish(self) -> Result<()> {
        self.into_game().1
    }

    /// As [`finish`](Self::finish), and gives the game back with its saves and its console.
    pub fn into_game(self) -> (Game, Result<()>) {
        let (game, error) = self.runner.finish();
        let outcome = error.map_or(Ok(()), Err);
        (game, self.recorder.into_iter().fold(outcome, |outcome, it| it.finish(outcome)))
    }

    /// The runner, with the current level.
    pub fn runner(&self) -> &Runner<Game> {
        &self.runner
    }

    /// The protocol's end, with the connections and their counters.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub(crate) fn runner_mut(&mut self) -> &mut Runner<Game> {
        &mut self.runner
    }

    fn shared(&mut self) -> &mut Shared {
        if self.runner.level().is_none() {
            return &mut self.runner.levels_mut().shared;
        }
        &mut self.runner.level_mut().expect("there is a level").world.shared
    }

    fn run(&mut self, now: Duration) {
        let before = self.runner.level_id();
        if let Some(recorder) = &mut self.recorder {
            // A replay works the other inputs out from the datagrams.
            recorder.inputs(self.inputs.iter().filter(|it| matches!(it, Input::Console(_))));
        }
        self.runner.step(now, self.inputs.drain(..));
        self.recorder.iter_mut().for_each(|recorder| recorder.stepped(&self.runner));
        if let Some(kept) = &mut self.kept {
            kept.extend(self.runner.messages().map(|(player, message)| (player, message.clone())));
        }
        self.slots.pass_on(now, &mut self.runner, &mut self.endpoint);
        if let Some(level) = self.runner.level().filter(|_| self.runner.level_id() != before) {
            self.downloads.forget();
            info!(map = %level.world.name.escape_ascii(), "level started");
        }
    }

    /// Gives whether any was of a player or a connect request.
    fn take_events(&mut self, now: Duration) -> bool {
        let mut concerns_player = false;
        while let Some(event) = self.endpoint.poll_event() {
            concerns_player |= matches!(event, Event::Join(_) | Event::Player(..));
            match event {
                Event::Join(request) => self.admit(now, &request),
                Event::Query(query) => {
                    if let Some(level) = self.runner.level() {
                        let status = queries::status(now, level, &self.endpoint);
                        self.endpoint.answer(now, &query, &status);
                    }
                }
                Event::Rcon(order) => self.consider(now, order),
                Event::Player(player, action) => self.act(now, player, action),
                _ => {}
            }
        }
        concerns_player
    }

    fn admit(&mut self, now: Duration, request: &ConnectRequest) {
        // A client that connects again needs its old self out of the way, with its name and place.
        if self.inputs.iter().any(|input| matches!(input, Input::Leave(_))) {
            self.advance(now);
        }
        let Some(level) = self.runner.level_mut() else { return };
        let address = request.address;
        match admission::admit(level, &self.endpoint, request) {
            Ok(player) => {
                let name = level.world.client_name(Entity::new(player.get()));
                info!(%address, slot = player.get(), name = %name.escape_ascii(), "player connected");
                self.endpoint.accept(now, request, player);
                self.slots.open(player);
                self.inputs.push(Input::Subscribe(player));
            }
            Err(reason) => {
                info!(%address, reason, "player refused");
                self.endpoint.refuse(now, request, reason);
            }
        }
    }

    fn consider(&mut self, now: Duration, order: Rcon) {
        let Some(level) = self.runner.level_mut() else { return };
        let shared = &mut level.world.shared;
        let password = shared.console.vars[ENGINE.rcon_password].text().to_owned();
        let date = shared.start_date.saturating_add(now);
        if !password.is_empty() && !std::mem::replace(&mut self.knows_horizon, true) {
            horizon::recall(&mut shared.files, &mut self.endpoint);
        }
        if self.endpoint.authorize(now, &order, &password, date) {
            horizon::keep(&mut shared.files, &self.endpoint);
            // The rest of the line may set a password.
            let command =
                order.command.fields_with(|it| it.is_whitespace()).next().unwrap_or_default();
            info!(address = %order.address, command = %command.escape_ascii(), "rcon");
            self.orders.push(order);
        } else if !password.is_empty() {
            warn!(address = %order.address, "rcon refused");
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
            Action::Request(name, arguments) => {
                let Some(request) = inputs::request(name, arguments) else {
                    let refusal = "a client's request has a value of a type that is not supported";
                    return level.world.shared.log.warn(refusal);
                };
                Input::Request(player, request)
            }
            Action::Line(line) if self.slots.track(level, player, &line) => return,
            Action::Line(line) => Input::ClientCommand(player, Text::new(line)),
            Action::Teleport(point) => return super::packets::teleport(level, player, point),
            Action::Download(name) => {
                let Some(connection) = self.endpoint.connection_mut(player) else { return };
                return self.downloads.answer(now, &mut level.world, connection, &name);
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
impl Host for Server {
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

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("runner", &self.runner)
            .field("endpoint", &self.endpoint)
            .finish_non_exhaustive()
    }
}
