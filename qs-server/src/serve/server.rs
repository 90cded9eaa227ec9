//! [`Server`]: the runner's server, for a QuakeC game.

use std::net::SocketAddr;
use std::time::Duration;

use qs_network::wire::{Endpoint, Host};
use qs_runner::{Message, PlayerId, Runner, Status};

use super::policy::GamePolicy;
use crate::level::check_guards;
use crate::recording::{Recorder, format::Mode};
use crate::{ENGINE_NAME, Game, Result};

/// What clients may assume of ZQuake's extensions: move types, view height, pitch limits, and the
/// flag for being on the ground.
const Z_EXTENSIONS: &str = "87";

pub(super) type Inner = qs_runner::serve::Server<Game, GamePolicy>;

/// A game and its connections, with no socket and no clock. Time counts from the game's
/// [start date](Game::with_start_date).
///
/// 1. [`handle`](Self::handle) each datagram that has arrived.
/// 2. [`step`](Self::step) once [`next_step`](Self::next_step) has come.
/// 3. After either, send every [`poll_transmit`](Self::poll_transmit).
#[derive(Debug)]
pub struct Server(pub(super) Inner);

impl Server {
    /// Boots `game` and starts its first level. `None` if its console text quits before that.
    /// Whoever knows `secret` can pass for another address, so it must be random.
    ///
    /// # Errors
    ///
    /// The game cannot boot, names no map, asks for a [guard that qs lacks](crate::Cause::Unguarded),
    /// or fails as its first level starts.
    pub fn new(mut game: Game, secret: u128) -> Result<Option<Self>> {
        game.shared.hosting.is_guarded = true;
        Self::start(game, secret, ENGINE_NAME)
    }

    /// As [`new`](Self::new), with a recording. That holds neither `secret` nor any password.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or the recording cannot be written.
    pub fn recorded(mut game: Game, secret: u128, mut recorder: Recorder) -> Result<Option<Self>> {
        recorder.start(&mut game, Mode::Serve)?;
        recorder.join(Self::new(game, secret), |server| &mut server.0.policy_mut().recorder)
    }

    pub(crate) fn start(mut game: Game, secret: u128, engine: &str) -> Result<Option<Self>> {
        let info = &mut game.shared.console.vars.serverinfo;
        info.set("*version", engine)?;
        info.set("*z_ext", Z_EXTENSIONS)?;
        let Some(options) = game.boot(0)? else { return Ok(None) };
        check_guards(&game.shared)?;
        let runner = Runner::new(game, options.pause_when_empty(false));
        if runner.status() != Status::Running {
            return runner.finish().1.map_or(Ok(None), Err);
        }
        Ok(Some(Self(Inner::new(runner, GamePolicy::default(), secret))))
    }

    /// Takes a datagram, whatever it holds.
    pub fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.0.handle(now, from, datagram);
    }

    /// Takes a `connect` that a recorded server believed.
    pub(crate) fn handle_verified(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.0.handle_verified(now, from, datagram);
    }

    /// Ends the connection at an address that is known to be gone, as when its WebSocket has closed.
    pub fn hang_up(&mut self, now: Duration, address: SocketAddr) {
        self.0.hang_up(now, address);
    }

    /// Queues the operator's text for the console.
    pub fn console(&mut self, text: impl AsRef<[u8]>) {
        self.0.console(text);
    }

    /// Changes the current level at once, if there is one. A recording holds it.
    ///
    /// # Errors
    /// Whatever stopped a function that it called. The next frame then ends the game.
    pub fn edit(&mut self, edit: &crate::Edit) -> Result<()> {
        self.0.policy_mut().recorder.iter_mut().for_each(|recorder| recorder.edit(edit));
        self.0.runner_mut().level_mut().map_or(Ok(()), |level| level.edit(edit))
    }

    /// The copy is not recorded.
    #[cfg(feature = "tools")]
    pub(crate) fn flip(&self) -> Result<Self> {
        let runner = crate::checkpoint::flip(self.0.runner())?;
        Ok(Self(self.0.with_runner(runner, self.0.policy().copy())))
    }

    /// Runs what has come in, lets physics catch up, and answers the clients. Returns whether the
    /// server still runs.
    pub fn step(&mut self, now: Duration) -> bool {
        self.0.step(now)
    }

    /// When to step. It may have passed, and the next datagram may bring it forward.
    pub fn next_step(&self) -> Duration {
        self.0.next_step()
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.0.poll_transmit()
    }

    /// The next datagram of those that a recording counts.
    pub(crate) fn poll_recorded(&mut self) -> Option<(SocketAddr, &[u8])> {
        while self.endpoint().is_next_stray() {
            self.poll_transmit();
        }
        self.poll_transmit()
    }

    /// Tells every client that the server stops, and ends its connection.
    pub fn close(&mut self) {
        self.0.close();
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
        let (runner, policy) = self.0.into_parts();
        let (game, error) = runner.finish();
        let outcome = error.map_or(Ok(()), Err);
        (game, policy.recorder.into_iter().fold(outcome, |outcome, it| it.finish(outcome)))
    }

    /// The runner, with the current level.
    pub fn runner(&self) -> &Runner<Game> {
        self.0.runner()
    }

    /// The runner, to change the level between steps. A recording misses what is done through it.
    pub fn runner_mut(&mut self) -> &mut Runner<Game> {
        self.0.runner_mut()
    }

    /// The protocol's end, with the connections and their counters.
    pub fn endpoint(&self) -> &Endpoint {
        self.0.endpoint()
    }

    /// Forgets the messages that were kept, and keeps those of every step of the runner from now on.
    pub(crate) fn keep_messages(&mut self) {
        self.0.policy_mut().kept.get_or_insert_default().clear();
    }

    pub(crate) fn kept_messages(&self) -> Option<&[(PlayerId, Message)]> {
        self.0.policy().kept.as_deref()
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
