//! [`Client`]: a player's engine, with no socket and no clock.

use std::time::Duration;

use bstr::{BStr, BString, ByteSlice};
use crc::{CRC_32_ISO_HDLC, Crc};
use qs_network::protocol::{Argument, Arguments, Clc, Dialect, Protocol};
use qs_network::wire::{self, ClientError, ClientOptions, ClientState, Links, Phase};
use qs_server::Game;
use qs_server::client::{Action, Engine, Writes};
use qs_server::console::Console;
use qs_server::qs_runner::Value;
use quakec_vm::Machine;

use crate::findings::Findings;
use crate::host::Host;
use crate::screen::Screen;
use crate::session::Session;
use crate::tape::{Entry, Start, Tape, names_password};
use crate::{Error, Result};

/// How long it waits for an answer in one protocol before it tries the next.
const PATIENCE: Duration = Duration::from_millis(1500);
const MAX_DOWNLOAD: usize = 256 << 20;
/// All of a frame's calls of CSQC may come to this many runaway budgets.
const FRAME_BUDGETS: u64 = 4;
const RUNAWAY_BUDGET: u32 = 100_000_000;
/// The most frames of `wait` that the start may take.
const MAX_WAITS: u32 = 1000;
static SUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// How a [`Client`] connects.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// One of [`PROTOCOLS`](Self::PROTOCOLS). With none, it starts with its game's own and tries the others.
    pub protocol: Option<&'static str>,
    /// The number by which a server tells it from other clients at its address.
    pub qport: u16,
    /// How much its [`Tape`] may hold. With 0 it has none.
    pub tape_bytes: usize,
    /// What its server writes, if that is in this process. Each read is then compared with its write.
    pub writes: Option<Writes>,
}

impl Options {
    /// The protocols that a client speaks. Those of FTE and of DarkPlaces carry CSQC.
    pub const PROTOCOLS: [(&'static str, Dialect); 7] = [
        ("fte", Dialect::QS),
        ("darkplaces", Dialect::DARKPLACES),
        ("fitzquake", Dialect::FITZQUAKE),
        ("quakeworld", Dialect::QUAKEWORLD),
        ("ezquake", Dialect::EZQUAKE),
        ("netquake", Dialect::NETQUAKE),
        ("rmq", Dialect::RMQ),
    ];
}

/// A player's engine with no screen. It connects, downloads and runs the game's CSQC, and plays as it is
/// told. Time is a [`Duration`] from 0. A [`Party`](crate::Party) or a [`Crowd`](crate::Crowd) drives it,
/// or do this:
///
/// 1. [`handle`](Self::handle) each datagram from its server.
/// 2. Run a [`frame`](Self::frame), some 77 times a second.
/// 3. Send every [`poll_transmit`](Self::poll_transmit).
///
/// What it downloads and what CSQC writes stay in memory, and it speaks to nobody else.
pub struct Client {
    pub(crate) wire: wire::Client<Session>,
    /// Those to try, with the one that is being tried first, and since when.
    dialects: Vec<Dialect>,
    trying_since: Option<Duration>,
    last_frame: Option<Duration>,
    has_played: bool,
    error: Option<Error>,
    tape: Option<Tape>,
    outgoing: std::collections::VecDeque<Vec<u8>>,
    polled: Vec<u8>,
    pub(crate) sum: u32,
}

impl Client {
    /// A client with the files, the output, the seed and the queued lines of `game`. It runs the game's
    /// configs and those lines, and starts to connect with its first frame.
    ///
    /// # Errors
    /// If the lines name a config that cannot be read, or there is no such protocol.
    pub fn new(game: Game, options: Options) -> Result<Self> {
        let lines = game.queued().iter().filter(|line| !names_password(line));
        let (lines, seed) = (lines.map(|it| it.to_vec()).collect(), game.seed());
        let runaway_budget = game.runaway_budget();
        let engine = Engine::new(game)?;
        let is_darkplaces = engine.is_darkplaces();
        let mut usual = Vec::from_iter(Options::PROTOCOLS[..3].iter().map(|it| it.1));
        usual.swap(0, is_darkplaces.into());
        let dialects = match options.protocol {
            None => usual,
            Some(name) => {
                let named = Options::PROTOCOLS.into_iter().find(|it| it.0 == name);
                vec![named.ok_or_else(|| Error::Protocol(name.into()))?.1]
            }
        };

        let (mut session, state) = (Session::new(engine, dialects[0]), Default::default());
        session.max_work = FRAME_BUDGETS * u64::from(runaway_budget.unwrap_or(RUNAWAY_BUDGET));
        // Each step back is a new frame in which no time passes.
        (0..MAX_WAITS).for_each(|frame| session.run_console(&state, -f64::from(frame)));
        session.engine.end_start_up()?;
        session.engine.forget_info_changes();
        session.writes = options.writes;
        let mut asked = ClientOptions::new(options.qport, session.engine.userinfo());
        (asked.dialect, asked.max_download) = (dialects[0], MAX_DOWNLOAD);
        let start = Start {
            place: Default::default(),
            seed,
            is_darkplaces,
            runaway_budget,
            lines,
            qport: options.qport,
            protocol: options.protocol.map(String::from),
        };
        Ok(Self {
            wire: wire::Client::new(Links::SERVER, asked, session),
            dialects,
            trying_since: None,
            last_frame: None,
            has_played: false,
            error: None,
            tape: (options.tape_bytes > 0).then(|| Tape::new(start, options.tape_bytes)),
            outgoing: Default::default(),
            polled: Vec::new(),
            sum: 0,
        })
    }

    /// What its user's `connect` named, if there was one.
    pub fn address(&self) -> Option<&BStr> {
        self.wire.handler().address.as_ref().map(|it| it.as_bstr())
    }

    /// How far it has come.
    pub fn phase(&self) -> Phase {
        self.wire.phase()
    }

    /// Whether it has ever entered a level.
    pub fn has_played(&self) -> bool {
        self.has_played
    }

    /// What stopped it. There is nothing if it left, or if its server ended a game that it had played.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Whether its server has ended the connection.
    pub fn was_dropped(&self) -> bool {
        self.wire.error() == Some(&ClientError::Dropped)
    }

    /// What it knows of the level: stats, players and ordinary entities.
    pub fn state(&self) -> &ClientState {
        self.wire.state()
    }

    /// Its number on the server, once it has played. That follows the order in which clients came in.
    pub fn player(&self) -> Option<qs_server::qs_runner::PlayerId> {
        self.state().player.filter(|_| self.has_played)
    }

    /// What CSQC drew and played in the last frame.
    pub fn screen(&self) -> &Screen {
        &self.wire.handler().screen
    }

    /// CSQC's globals and entities, while it runs and after its error.
    pub fn machine(&self) -> Option<&Machine> {
        Some(self.wire.handler().engine.level()?.machine())
    }

    /// The same, to set a hook.
    pub fn machine_mut(&mut self) -> Option<&mut Machine> {
        self.wire.handler_mut().machine()
    }

    /// As [`Engine::flip`]. The copy has no tape.
    pub(crate) fn flip(&self) -> qs_server::Result<Self> {
        Ok(Self {
            wire: self.wire.with_handler(self.wire.handler().flip()?),
            dialects: self.dialects.clone(),
            error: None,
            tape: None,
            outgoing: self.outgoing.clone(),
            polled: Vec::new(),
            ..*self
        })
    }

    /// Its variables.
    pub fn console(&self) -> &Console {
        self.wire.handler().engine.console()
    }

    /// What it has noticed.
    #[expect(clippy::missing_panics_doc, reason = "a session always has a host")]
    pub fn findings(&self) -> &Findings {
        &self.wire.handler().engine.host::<Host>().expect("it was given one").findings
    }

    /// Its recording, if it [keeps one](Options::tape_bytes).
    pub fn tape(&self) -> Option<&Tape> {
        self.tape.as_ref()
    }

    /// Does one of a script's actions, such as `Action::parse("console +attack")`.
    pub fn act(&mut self, action: &Action) {
        if !names_password(action.text()) {
            self.record(&Entry::Action(action.text()));
        }
        let session = self.wire.handler_mut();
        session.input.act(action);
        action.for_console().into_iter().for_each(|line| session.engine.type_line(line));
        if let Some(request) = action.request() {
            let values = request.values.iter().map(argument).collect();
            session.host().requests.push((BString::from(&request.name[..]), values));
        }
        action.for_server().into_iter().for_each(|line| self.wire.send_line(&line[..]));
    }

    /// Takes a datagram from its server, whatever it holds.
    pub fn handle(&mut self, now: Duration, datagram: &[u8]) {
        if self.phase() == Phase::Disconnected {
            return;
        }
        let (session, state) = self.wire.handler_and_state();
        session.set_clock(now.as_secs_f64(), state.paused);
        session.last_read = None;
        self.wire.handle(now, Links::SERVER, datagram);
        for (message, length) in std::mem::take(&mut self.wire.handler_mut().mended) {
            self.record(&Entry::Length { message, length });
        }
        self.record(&Entry::Datagram(now.as_nanos() as u64, datagram));
        self.finish_step();
    }

    /// Runs its console, sends its command, and has CSQC draw.
    #[doc(alias = "Host_Frame")]
    pub fn frame(&mut self, now: Duration) {
        if self.phase() == Phase::Disconnected {
            return;
        }
        let before = self.last_frame.replace(now).unwrap_or(now);
        let msec = now.as_millis().saturating_sub(before.as_millis()).min(250) as u8;
        self.choose_dialect(now);
        let (is_active, dialect) = (self.phase() == Phase::Active, self.wire.dialect());
        self.has_played |= is_active;

        let (session, state) = self.wire.handler_and_state();
        (session.dialect, session.work) = (dialect, 0);
        session.engine.set_netquake(dialect.protocol != Protocol::QuakeWorld);
        session.set_clock(now.as_secs_f64(), state.paused);
        session.run_console(state, now.as_secs_f64());
        let command = is_active.then(|| session.make_command(state, msec));
        self.send_queued();
        if let Some(command) = command {
            let next = self.wire.command_mut();
            let time = next.time;
            (*next, next.time) = (command, time);
        }
        self.wire.send_packet(now);

        let (sent, pending) = (*self.wire.last_command(), self.wire.sent().wrapping_add(1));
        let (session, state) = self.wire.handler_and_state();
        session.host().commands.pending = pending;
        if is_active {
            session.note_sent(sent);
            session.draw(state, f32::from(msec) / 1000.0);
        } else {
            session.draw_loading(state);
        }
        self.finish_step();
        self.record(&Entry::Frame(now.as_nanos() as u64, self.sum));
    }

    /// The next datagram for its server.
    pub fn poll_transmit(&mut self) -> Option<&[u8]> {
        self.polled = self.outgoing.pop_front()?;
        Some(&self.polled)
    }

    /// Shuts CSQC down, and tells the server.
    pub fn disconnect(&mut self) {
        if self.phase() != Phase::Disconnected {
            self.record(&Entry::Leave);
            self.wire.handler_mut().is_leaving = true;
            self.finish_step();
        }
    }

    fn record(&mut self, entry: &Entry<'_>) {
        self.tape.iter_mut().for_each(|tape| tape.add(entry));
    }

    fn choose_dialect(&mut self, now: Duration) {
        let waited = now.saturating_sub(*self.trying_since.get_or_insert(now));
        if self.phase() == Phase::Challenging && waited >= PATIENCE {
            self.dialects.rotate_left(1);
            self.wire.try_dialect(self.dialects[0]);
            self.trying_since = Some(now);
        }
    }

    fn send_queued(&mut self) {
        if self.phase() < Phase::Connected {
            return;
        }
        let session = self.wire.handler_mut();
        let (lines, requests) =
            (session.engine.take_for_server(), std::mem::take(&mut session.host().requests));
        lines.for_each(|line| self.wire.send_line(line));
        for (name, values) in requests {
            let dialect = self.wire.dialect();
            let values: Vec<_> = values.iter().map(Argument::as_borrowed).collect();
            match Arguments::new(&values) {
                Some(arguments)
                    if dialect.protocol == Protocol::QuakeWorld && !dialect.is_classic() =>
                {
                    self.wire.send(Clc::QcRequest { arguments, name: &name });
                }
                _ => self.wire.handler_mut().engine.warn(format_args!(
                    "the request `{name}` is not sent: only FTE's protocol has requests"
                )),
            }
        }
    }

    /// Ends the connection if either end is done with it, and takes what is to be sent.
    fn finish_step(&mut self) {
        let (is_over, problem) = (self.phase() == Phase::Disconnected, self.wire.error().cloned());
        let (session, state) = self.wire.handler_and_state();
        if is_over || session.is_leaving || session.failure.is_some() {
            let after = session.describe_last_read();
            if problem.as_ref().is_none_or(|it| *it == ClientError::Dropped) {
                session.end_level(state);
            }
            let problem = problem.filter(|it| *it != ClientError::Dropped || !self.has_played);
            self.error = session.failure.take().or(problem.map(|problem| {
                let after = after.filter(|_| matches!(problem, ClientError::Illegible(_)));
                Error::Connection { problem, after }
            }));
            self.wire.disconnect();
        }
        while let Some(datagram) = self.wire.poll_transmit() {
            // The handshake has the password.
            if !datagram.starts_with(b"\xff\xff\xff\xff") && !datagram.starts_with(b"\x80") {
                let mut sum = SUM.digest_with_initial(self.sum);
                sum.update(datagram);
                self.sum = sum.finalize();
            }
            self.outgoing.push_back(datagram.into());
        }
    }
}

fn argument(value: &Value) -> Argument {
    match value {
        Value::String(text) => Argument::String(text.to_vec()),
        &Value::Float(float) => Argument::Float(float),
        &Value::Vector(vector) => Argument::Vector(vector),
        &Value::Entity(number) => Argument::Entity(number),
        &Value::Integer(integer) => Argument::Integer(integer),
        // A script has no other kind.
        _ => Argument::Float(0.0),
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("Client").field("phase", &self.phase()))
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}
