//! [`Session`]: a client's engine and CSQC, as the protocol's end drives them.

mod console;
mod frame;
mod messages;
mod program;

use std::sync::Arc;

use qs_network::wire::ClientState;
use qs_server::client::{Engine, Input, Writes};
use quakec_vm::{Arguments, Entity, Function, Machine, Str};

pub(crate) use program::ENTRY_POINTS;
use program::{Downloads, EntryPoints};

use crate::host::{Host, store};
use crate::screen::Screen;
use crate::{Error, Result};

pub(crate) struct Session {
    pub engine: Engine,
    pub input: Input,
    pub screen: Screen,
    /// What a server in this process has written.
    pub writes: Option<Writes>,
    /// What has stopped it, until the client takes that.
    pub failure: Option<Error>,
    /// The argument of the user's last `connect`.
    pub address: Option<bstr::BString>,
    pub is_leaving: bool,
    pub downloads: Downloads,
    pub dialect: qs_network::protocol::Dialect,
    /// What CSQC last read in this packet.
    pub last_read: Option<(Option<u32>, Function)>,
    /// Whether the message that is being read came with its length.
    is_sized: bool,
    is_sized_effect: bool,
    shows_scores: bool,
    /// How many messages CSQC has read.
    messages: u64,
    /// The real length of each that it misread: those that a recording has yet to note, and those that a
    /// replay has been told.
    pub mended: Vec<(u64, usize)>,
    pub lengths: std::collections::BTreeMap<u64, usize>,
    /// The runaway counts of all calls since the last frame began, and the most that they may come to.
    pub work: u64,
    pub max_work: u64,
    level: Level,
}

/// What begins afresh with each level.
#[derive(Clone, Default)]
struct Level {
    entry: EntryPoints,
    /// CSQC's entity for each of the server's, by `SendEntity` and by `deltalisten`.
    entities: std::collections::BTreeMap<u32, Entity>,
    listened: std::collections::BTreeMap<u32, Entity>,
    /// The client's clock as the level began, and as the server last told its time.
    began: f64,
    timed_at: f64,
    /// The server's last two times.
    server_times: [f32; 2],
    /// The level's time in the last frame.
    drawn_at: f32,
    intermission: Option<(f32, f32)>,
    /// A print whose line has yet to end.
    line: Vec<u8>,
    changed_players: std::collections::BTreeSet<u8>,
    has_new_serverinfo: bool,
    has_new_packet: bool,
    ordinary: crate::prediction::Ordinary,
    movevars: Option<qs_network::protocol::MoveVars>,
    /// The globals of a command that no packet of this client carries.
    unsent: Vec<(&'static str, quakec_vm::Global<u32>)>,
}

impl Session {
    pub(crate) fn new(mut engine: Engine, dialect: qs_network::protocol::Dialect) -> Self {
        engine.set_host(Host::default());
        Self {
            engine,
            input: Input::default(),
            screen: Screen::default(),
            writes: None,
            failure: None,
            address: None,
            is_leaving: false,
            downloads: Downloads::default(),
            dialect,
            last_read: None,
            is_sized: false,
            is_sized_effect: false,
            shows_scores: false,
            messages: 0,
            mended: Vec::new(),
            lengths: Default::default(),
            work: 0,
            max_work: u64::MAX,
            level: Level::default(),
        }
    }

    /// As [`Engine::flip`], between frames.
    pub(crate) fn flip(&self) -> qs_server::Result<Self> {
        Ok(Self {
            engine: self.engine.flip()?,
            input: self.input.clone(),
            screen: self.screen.clone(),
            writes: self.writes.clone(),
            failure: None,
            address: self.address.clone(),
            downloads: self.downloads.clone(),
            mended: self.mended.clone(),
            lengths: self.lengths.clone(),
            level: self.level.clone(),
            ..*self
        })
    }

    pub(crate) fn host(&mut self) -> &mut Host {
        self.engine.host_mut().expect("it was given one")
    }

    pub(crate) fn machine(&mut self) -> Option<&mut Machine> {
        Some(self.engine.level_mut()?.parts().0)
    }

    pub(crate) fn fail(&mut self, error: impl Into<Error>) {
        self.failure.get_or_insert(error.into());
    }

    /// Passes over an error, once it has been kept as what stops the client.
    fn or_fail<T>(&mut self, outcome: Result<T, impl Into<Error>>) -> Option<T> {
        outcome.map_err(|error| self.fail(error)).ok()
    }

    /// A string for an argument.
    fn string(&mut self, text: &[u8]) -> Str {
        let string = self.machine().map(|machine| machine.new_string(text));
        string.and_then(|it| self.or_fail(it)).unwrap_or_default()
    }

    /// Has `run` run CSQC, whose builtins see `state`. Nothing runs once something has failed.
    fn enter<T>(
        &mut self,
        state: &Arc<ClientState>,
        run: impl FnOnce(&mut qs_server::client::CsqcLevel) -> qs_server::Result<T>,
    ) -> Option<T> {
        if self.failure.is_some() || self.engine.level().is_none() {
            return None;
        }
        let (view, began) = (self.input.view, self.level.began);
        let host = self.host();
        let empty = std::mem::replace(&mut host.state, Arc::clone(state));
        host.view_angles = view;
        let (globals, time, clock) = (host.level.globals, host.time, host.clock);
        let (pending, [before, latest]) = (host.commands.pending, self.level.server_times);
        let (own, machine) = (state.player.map_or(0, |it| it.get()), self.machine()?);
        for (global, value) in [
            (globals.time, time),
            (globals.cltime, (clock - began) as f32),
            (globals.servertime, latest),
            (globals.serverprevtime, before),
            (globals.serverdeltatime, latest - before),
            (globals.clientcommandframe, pending as f32),
            (globals.servercommandframe, state.acknowledged as f32),
            (globals.player_localnum, own as f32 - 1.0),
            (globals.player_localentnum, state.view_entity.map_or(own, |it| it.get()) as f32),
        ] {
            store(machine, global, value);
        }
        let outcome = run(self.engine.level_mut()?);
        self.host().state = empty;
        self.input.view = self.host().view_angles;
        let (outcome, counts) = (self.or_fail(outcome), self.machine()?.runaway_count());
        self.spend(counts.into());
        outcome
    }

    fn spend(&mut self, counts: u64) {
        self.work += counts;
        if self.work > self.max_work {
            self.fail(Error::Runaway(self.max_work));
        }
    }

    /// Calls one of CSQC's functions as `this`. Gives what it returned, if it has one and that ran.
    fn call_as(
        &mut self,
        state: &Arc<ClientState>,
        (this, function): (Entity, Function),
        arguments: impl Arguments,
    ) -> Option<f32> {
        if function.is_null() {
            return None;
        }
        let global = self.host().level.globals.this;
        self.enter(state, |level| {
            store(level.parts().0, global, this);
            level.call(function, arguments).map(|()| level.machine().returned())
        })
    }

    /// In DarkPlaces `self` is then the player.
    fn call(
        &mut self,
        state: &Arc<ClientState>,
        function: Function,
        arguments: impl Arguments,
    ) -> Option<f32> {
        let own = state.player.filter(|_| self.host().level.is_darkplaces);
        let this = own.and_then(|it| self.level.entities.get(&it.get()).copied());
        self.call_as(state, (this.unwrap_or_default(), function), arguments)
    }

    fn call_with_text(
        &mut self,
        state: &Arc<ClientState>,
        function: Function,
        text: &[u8],
    ) -> Option<f32> {
        let text = (!function.is_null()).then(|| self.string(text))?;
        self.call(state, function, (text,))
    }
}

/// Whether CSQC has answered that it has dealt with something.
fn is_taken(answer: Option<f32>) -> bool {
    answer.is_some_and(|it| it != 0.0)
}
