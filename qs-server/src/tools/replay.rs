//! [`Replay`]: a recorded game, played again and compared.

use std::collections::{HashMap, HashSet};
use std::iter::Peekable;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use qs_assets::Files;
use qs_runner::{Input, Message, PlayerId, Runner, Status, Text, VirtualClock};

use crate::checkpoint::{self, Undo};
use crate::console::journal::{Event, Journal, Setting, Subject};
use crate::outside::Outside;
use crate::recording::format::{self, Entry, Mode};
use crate::recording::{self, Auditor, Datagrams, Entries, Pins, Problem, Recording};
use crate::serve::Server;
use crate::world::files::{Saved, Written};
use crate::{Builtins, ENGINE_NAME, Error, Game, Jit, Output, Result};

/// Plays a [`Recording`] as fast as the machine allows. It opens no socket and writes no file.
///
/// ```
/// use qs_server::recording::{Recorder, Recording};
/// use qs_server::{Game, demo, headless::Run, tools::Replay};
///
/// let file = tempfile::NamedTempFile::new()?;
/// let mut game = Game::new(demo::files());
/// game.queue("map atrium");
/// let mut run = Run::recorded(game, 1, Recorder::new("tour", file.reopen()?))?.unwrap();
/// (0..10).for_each(|_| _ = run.step());
/// run.finish()?;
///
/// let mut replay = Replay::new(Recording::open(&file)?, demo::files())?;
/// while replay.step() {}
/// assert_eq!(replay.frames(), 10);
/// replay.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay {
    recording: Recording,
    entries: Peekable<Entries>,
    engine: Engine,
    outside: Outside,
    journal: Journal,
    pins: Option<Pins>,
    /// What the operator set and the recorded game never read, so that its text is not known.
    unknown: HashSet<Setting>,
    /// The texts that such variables are given, by lower-case name.
    given: HashMap<Vec<u8>, Vec<u8>>,
    pub(super) is_checked: bool,
    auditor: Auditor,
    datagrams: Datagrams,
    sent: Vec<(SocketAddr, Vec<u8>)>,
    frames: u64,
    /// In nanoseconds.
    now: u64,
    /// What stopped it before its game ended.
    pub(super) failure: Option<Error>,
    difference: Option<(u64, String)>,
}

enum Engine {
    Unstarted(Box<Game>),
    /// With what each player's commands hold, by number, and the next step's inputs.
    Run(Box<VirtualClock<Game>>, Vec<format::Command>, Vec<Input>),
    Served(Box<Server>),
    /// It quit or failed before it had a level.
    Stillborn(Result<()>),
}

impl Replay {
    /// A replay that stops at the first frame that differs from the recording. If an earlier release
    /// made that, it warns of the [difference](Self::difference) instead, and plays on unchecked.
    ///
    /// # Errors
    /// If `files` are not those that the game was recorded with.
    pub fn new(recording: Recording, mut files: Files) -> Result<Self> {
        let pins = Pins::new(&recording, &files)?;
        pins.govern(&mut files);
        Ok(Self { is_checked: true, pins: Some(pins), ..Self::unchecked(recording, files) })
    }

    /// A replay that compares nothing, to give the recorded inputs to a game that has changed.
    pub fn unchecked(recording: Recording, files: Files) -> Self {
        let (start, outside) = (&recording.start, Outside::replaying());
        let date = Duration::from_secs(start.date.0)
            .saturating_add(Duration::from_nanos(start.date.1.into()));
        let mut game = Game::new(files)
            .with_seed(start.seed)
            .with_network_access(start.may_reach_network)
            .with_start_date(
                SystemTime::UNIX_EPOCH.checked_add(date).unwrap_or(SystemTime::UNIX_EPOCH),
            );
        game.shared.outside = outside.clone();
        let journal = Journal::replaying();
        // Version 1 holds the operator's text, and the data folder as it was at the start.
        if recording.version > 1 {
            game.shared.files.ask_through(outside.clone());
            game.shared.console.keep_journal(journal.clone());
            game.shared.hosting.is_guarded = start.mode == Mode::Serve;
        } else {
            // Every game was then played by FTE's rules.
            game.shared.defaults =
                crate::world::Defaults::of_version_1(game.shared.files.manifest());
            game.shared.console.vars.omits_needpass = true;
        }
        start.command_line.iter().for_each(|line| game.queue(line));
        Self {
            entries: recording.entries().peekable(),
            recording,
            engine: Engine::Unstarted(Box::new(game)),
            outside,
            journal,
            pins: None,
            unknown: HashSet::new(),
            given: HashMap::new(),
            is_checked: false,
            auditor: Auditor::default(),
            datagrams: Datagrams::default(),
            sent: Vec::new(),
            frames: 0,
            now: 0,
            failure: None,
            difference: None,
        }
    }

    /// Sends console text and warnings to `output`, if no step has run.
    #[must_use]
    pub fn with_output(self, output: impl Output + 'static) -> Self {
        self.with_game(|game| game.with_output(output))
    }

    /// As [`Game::with_jit`], if no step has run. It need not be as the recorded game had it.
    #[must_use]
    pub fn with_jit(self, jit: Jit) -> Self {
        self.with_game(|game| game.with_jit(jit))
    }

    /// As [`Game::with_builtins`], if no step has run.
    #[must_use]
    pub fn with_builtins(self, change: impl Fn(&mut Builtins) + Send + Sync + 'static) -> Self {
        self.with_game(|game| game.with_builtins(change))
    }

    /// As [`Game::with_machines`], if no step has run.
    #[must_use]
    pub fn with_machines(
        self,
        prepare: impl Fn(&mut quakec_vm::Machine) + Send + Sync + 'static,
    ) -> Self {
        self.with_game(|game| game.with_machines(prepare))
    }

    /// As [`Game::with_mvd`], if no step has run.
    #[must_use]
    pub fn with_mvd(self, out: impl std::io::Write + Send + 'static) -> Self {
        self.with_game(|game| game.with_mvd(out))
    }

    /// Gives the text of a variable that the operator set, and that the recording lacks because the
    /// recorded game never read it.
    #[must_use]
    pub fn with_variable(mut self, name: impl AsRef<[u8]>, text: impl AsRef<[u8]>) -> Self {
        self.given.insert(name.as_ref().to_ascii_lowercase(), text.as_ref().into());
        self
    }

    fn with_game(mut self, change: impl FnOnce(Game) -> Game) -> Self {
        if let Engine::Unstarted(game) = self.engine {
            self.engine = Engine::Unstarted(Box::new(change(*game)));
        }
        self
    }

    /// Plays a frame, and returns whether there was one. The frame that differs is the last.
    pub fn step(&mut self) -> bool {
        self.sent.clear();
        if let Engine::Served(server) = &mut self.engine {
            server.keep_messages();
        }
        let has_ended =
            |runner: &Runner<Game>| matches!(runner.status(), Status::Quit | Status::Failed);
        if self.frames == self.recording.frames()
            || self.failure.is_some()
            || !self.is_checked && self.runner().is_some_and(has_ended)
        {
            return false;
        }
        let before = self.frames;
        while let Some(entry) = self.entries.next() {
            self.apply(entry);
            if self.frames > before || self.failure.is_some() {
                break;
            }
        }
        while let Some(sent) = self.entries.next_if(|it| matches!(it, Entry::Sent { .. })) {
            self.apply(sent);
        }
        self.frames > before
    }

    /// What the last frame sent to the players, oldest first.
    pub fn messages(&self) -> impl Iterator<Item = (PlayerId, &Message)> {
        self.engine.messages()
    }

    /// What the last frame of a served game sent to its connections, and where to.
    pub fn datagrams(&self) -> impl Iterator<Item = (SocketAddr, &[u8])> {
        self.sent.iter().map(|(to, datagram)| (*to, &datagram[..]))
    }

    /// How many frames have been played.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The first frame that is not as an earlier release played it, and what differs there.
    pub fn difference(&self) -> Option<(u64, &str)> {
        self.difference.as_ref().map(|(frame, what)| (*frame, &what[..]))
    }

    /// The recorded time at the end of the last frame.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.now)
    }

    /// Stops the game if it still runs.
    ///
    /// # Errors
    /// With [`Problem::Differs`] if the replay did, and else with the error that ended the game.
    pub fn finish(mut self) -> Result<()> {
        let is_complete = self.frames == self.recording.frames() && !self.recording.is_cut_short();
        while let Some(entry) = self.entries.next_if(|_| is_complete && self.failure.is_none()) {
            self.apply(entry);
        }
        let outcome = match std::mem::replace(&mut self.engine, Engine::Stillborn(Ok(()))) {
            Engine::Unstarted(_) => Ok(()),
            Engine::Run(clock, ..) => clock.finish().1.map_or(Ok(()), Err),
            Engine::Served(server) => server.finish(),
            Engine::Stillborn(outcome) => outcome,
        };
        match (&outcome, self.recording.error()) {
            (Err(error), None) if is_complete => {
                self.differ(format!("it ends in an error: {error}"))
            }
            (Ok(()), Some(error)) if is_complete => {
                self.differ(format!("the recorded game ended in an error: {error}"));
            }
            _ => {}
        }
        self.failure.map_or(outcome, Err)
    }

    pub(super) fn runner(&self) -> Option<&Runner<Game>> {
        match &self.engine {
            Engine::Run(clock, ..) => Some(clock.runner()),
            Engine::Served(server) => Some(server.runner()),
            _ => None,
        }
    }

    pub(super) fn runner_mut(&mut self) -> Option<&mut Runner<Game>> {
        self.engine.runner_mut()
    }

    pub(super) fn flip(&self) -> Result<Self> {
        let engine = match &self.engine {
            Engine::Unstarted(game) => Engine::Unstarted(Box::new(game.copy())),
            Engine::Run(clock, commands, inputs) => {
                let clock = clock.with_runner(checkpoint::flip(clock.runner())?);
                Engine::Run(Box::new(clock), commands.clone(), inputs.clone())
            }
            Engine::Served(server) => Engine::Served(Box::new(server.flip()?)),
            Engine::Stillborn(_) => Engine::Stillborn(Ok(())),
        };
        Ok(Self {
            recording: self.recording.clone(),
            entries: self.entries.clone(),
            engine,
            outside: self.outside.clone(),
            journal: self.journal.clone(),
            pins: self.pins.clone(),
            unknown: self.unknown.clone(),
            given: self.given.clone(),
            auditor: self.auditor.clone(),
            datagrams: self.datagrams.clone(),
            sent: self.sent.clone(),
            failure: None,
            difference: self.difference.clone(),
            ..*self
        })
    }

    pub(super) fn undos(&self) -> Vec<Undo> {
        let others = self.journal.undo().into_iter().chain(self.pins.as_ref().map(Pins::undo));
        self.outside.undos().chain(others).collect()
    }

    /// The game, until the first step.
    pub(super) fn unstarted(&mut self) -> Option<&mut Game> {
        if let Engine::Unstarted(game) = &mut self.engine { Some(game) } else { None }
    }

    fn apply(&mut self, entry: Entry) {
        self.now = self.now.wrapping_add_signed(entry.interval());
        match entry {
            Entry::Start(_) | Entry::Revealed(..) | Entry::HasStandIns => {}
            Entry::Home(_) | Entry::Manifest(_) | Entry::BaseGame(_) => {}
            Entry::File { lookup, name, answer } => {
                let followed = self.pins.as_mut().map(|pins| pins.follow(lookup, name, answer));
                self.failure = self.failure.take().or(followed.and_then(Result::err));
            }
            Entry::Disk(answer) => self.outside.supply_file(answer),
            Entry::Operator { turn, mut effect, ticket } => {
                let is_alias = effect.subject == Subject::Alias;
                let given = self.given.get(&effect.name.to_ascii_lowercase()).filter(|_| !is_alias);
                let setting =
                    if is_alias { Setting::Alias } else { Setting::Variable }(effect.name.clone());
                self.unknown.remove(&setting);
                match (ticket.map(|it| self.recording.revealed.get(&it)), given) {
                    (None, _) => {}
                    (Some(Some(texts)), _) => effect.texts.clone_from(texts),
                    (Some(None), Some(text)) => effect.texts[..2].fill(text.clone()),
                    (Some(None), None) => _ = self.unknown.insert(setting),
                }
                self.journal.supply(turn, effect);
            }
            Entry::RunawayBudget(turns) => {
                if let Some(game) = self.unstarted() {
                    game.shared.machine = game.shared.machine.clone().runaway_budget(turns);
                }
            }
            Entry::Engine { is_darkplaces } => {
                let engine = if is_darkplaces {
                    qs_assets::Engine::DarkPlaces
                } else {
                    qs_assets::Engine::Fte
                };
                self.unstarted().into_iter().for_each(|game| game.choose_engine(engine));
            }
            Entry::Written { name, bytes } => {
                let file = Written { name: name.into(), bytes: bytes.into(), ..Written::default() };
                let restore = |game: &mut Game| game.shared.files.restore(Saved::InMemory(file));
                if let Some(Err(error)) = self.unstarted().map(restore) {
                    self.failure = Some(error.into());
                }
            }
            Entry::Answer(answer) => self.outside.supply(answer),
            entry => {
                self.start();
                self.act(entry);
            }
        }
    }

    fn start(&mut self) {
        let start = &self.recording.start;
        self.engine = match std::mem::replace(&mut self.engine, Engine::Stillborn(Ok(()))) {
            Engine::Unstarted(mut game) => {
                let started = match start.mode {
                    Mode::Run { players } => game.boot(players).map(|options| {
                        let clock = Box::new(VirtualClock::new(*game, options?, players));
                        let commands = vec![format::Command::default(); PlayerId::MAX.index() + 1];
                        Some(Engine::Run(clock, commands, Vec::new()))
                    }),
                    Mode::Serve => Server::start(*game, 0, &start.engine).map(|server| {
                        let mut server = Box::new(server?);
                        server.keep_messages();
                        Some(Engine::Served(server))
                    }),
                };
                match started {
                    Ok(Some(engine)) => engine,
                    outcome => Engine::Stillborn(outcome.map(drop)),
                }
            }
            started => started,
        };
    }

    /// Passes over an entry that is not for its kind of game.
    fn act(&mut self, entry: Entry) {
        let (now, player) = (self.elapsed(), |number: u8| PlayerId::new(number.into()));
        match (entry, &mut self.engine) {
            (Entry::Console(text), Engine::Run(.., inputs)) => {
                inputs.push(Input::Console(Text::new(text)));
            }
            (Entry::Command(number, command), Engine::Run(_, commands, _)) => {
                commands[usize::from(number)] = command;
            }
            (Entry::Request { player: number, name, values }, Engine::Run(.., inputs)) => {
                let request = recording::request(name, values);
                inputs.extend(player(number).map(|player| Input::Request(player, request)));
            }
            (Entry::ClientCommand(number, line), Engine::Run(.., inputs)) => {
                inputs.extend(player(number).map(|it| Input::ClientCommand(it, Text::new(line))));
            }
            (Entry::Late(number), Engine::Run(clock, ..)) => {
                player(number).into_iter().for_each(|it| clock.hold_back(it));
            }
            (Entry::Join(number), Engine::Run(.., inputs)) => {
                inputs.extend(player(number).map(Input::Subscribe));
            }
            (Entry::Leave(number), Engine::Run(.., inputs)) => {
                inputs.extend(player(number).map(Input::Leave));
            }
            (entry @ (Entry::SetGlobal(..) | Entry::SetField(..) | Entry::Call(..)), engine) => {
                let both =
                    engine.runner_mut().and_then(Runner::level_mut).zip(recording::edit(entry));
                both.into_iter().for_each(|(level, edit)| _ = level.edit(&edit));
            }
            (Entry::Console(text), Engine::Served(server)) => server.console(text),
            (Entry::Connect { from, bytes, .. }, Engine::Served(server)) => {
                from.parse().into_iter().for_each(|from| server.handle_verified(now, from, &bytes));
            }
            (Entry::Datagram { from, bytes, .. }, Engine::Served(server)) => {
                from.parse().into_iter().for_each(|from| server.handle(now, from, &bytes));
            }
            (Entry::HungUp { from, .. }, Engine::Served(server)) => {
                from.parse().into_iter().for_each(|from| server.hang_up(now, from));
            }
            (Entry::Close, Engine::Served(server)) => server.close(),
            (Entry::Sent { count, sum }, Engine::Served(server)) => {
                let wanted = (self.sent.len() as u64).saturating_add(count);
                while let Some((to, datagram)) = server.poll_recorded() {
                    if self.datagrams.add(datagram) {
                        self.sent.push((to, datagram.into()));
                    }
                    if self.is_checked && self.sent.len() as u64 == wanted {
                        break;
                    }
                }
                if self.datagrams.sum(sum == format::VEILED) != sum {
                    self.differ("the datagrams are not the recorded ones".into());
                }
            }
            (Entry::Frame { entities, messages, .. }, _) => self.play_frame((entities, messages)),
            _ => {}
        }
    }

    fn play_frame(&mut self, recorded: (format::Sum, format::Sum)) {
        let now = self.elapsed();
        match &mut self.engine {
            Engine::Run(clock, commands, inputs) => {
                let fill = |it: PlayerId, command: &mut _| {
                    recording::command(&commands[it.index()], command)
                };
                clock.step_with(fill, inputs.drain(..));
            }
            Engine::Served(server) => _ = server.step(now),
            Engine::Stillborn(outcome) => {
                let quit = || Problem::Differs {
                    frame: 1,
                    elapsed: now,
                    what: "it quits before its first level".into(),
                };
                let error = std::mem::replace(outcome, Ok(())).err();
                self.failure = Some(error.unwrap_or_else(|| quit().of(self.recording.name())));
                return;
            }
            Engine::Unstarted(_) => return,
        }
        self.frames += 1;
        self.outside.end_frame();
        self.journal.end_frame();
        self.warn_of_unknown();
        if !self.is_checked {
            return;
        }
        self.auditor.add_messages(self.engine.messages());
        let Some(runner) = self.engine.runner_mut() else { return };
        let (entities, messages) = self.auditor.end_frame(runner, None);
        if recorded.1 == format::VEILED {
            self.auditor.restart_messages();
        }
        let fits = |sum, recorded| sum == recorded || recorded == format::VEILED;
        // A served game of version 1 summed messages as they were encoded for its clients. Its
        // datagrams' sums cover the same.
        let has_sum = self.recording.version > 1 || self.recording.players().is_some();
        let are_same = fits(messages, recorded.1) || !has_sum;
        let what = match (fits(entities, recorded.0), are_same, runner.error()) {
            (true, true, _) => return,
            (.., Some(error)) => format!("it ends in an error: {error}"),
            (true, false, _) => "the packets are not the recorded ones".into(),
            (false, true, _) => "the entities' fields are not the recorded ones".into(),
            (false, false, _) => {
                "the entities' fields and the packets are not the recorded ones".into()
            }
        };
        self.differ(what);
    }

    fn warn_of_unknown(&mut self) {
        for event in self.journal.take_events() {
            let Event::Seen(setting) = event else { continue };
            let (Setting::Variable(name) | Setting::Alias(name)) = &setting;
            if let Some(runner) =
                self.engine.runner_mut().filter(|_| self.unknown.contains(&setting))
            {
                let warning = format!(
                    "`{}` is empty: the recording lacks what its game never read",
                    name.escape_ascii()
                );
                Game::shared_of(runner).log.warn(warning);
            }
        }
    }

    fn differ(&mut self, mut what: String) {
        if !self.is_checked || self.failure.is_some() {
            return;
        }
        let maker = self.recording.server();
        let is_foreign = maker != ENGINE_NAME || self.recording.version < format::VERSION;
        if is_foreign {
            what += &format!(" (it was recorded by another release, {maker})");
        } else if self.recording.has_stand_ins {
            what += " (the game may have made something of a password, which has a stand-in)";
        }
        let (frame, elapsed) = (self.frames, self.elapsed());
        let error =
            Problem::Differs { frame, elapsed, what: what.clone() }.of(self.recording.name());
        match self.engine.runner_mut().filter(|_| is_foreign) {
            Some(runner) => {
                Game::shared_of(runner).log.warn(format_args!("{error}; the rest is not compared"));
                (self.is_checked, self.difference) = (false, Some((frame, what)));
            }
            None => self.failure = Some(error),
        }
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replay")
            .field("recording", &self.recording)
            .field("frames", &self.frames)
            .finish_non_exhaustive()
    }
}

impl Engine {
    fn messages(&self) -> impl Iterator<Item = (PlayerId, &Message)> {
        let (run, served) = match self {
            Self::Run(clock, ..) => (Some(clock.runner().messages()), None),
            Self::Served(server) => (None, server.kept_messages()),
            _ => (None, None),
        };
        let served = served.unwrap_or_default().iter().map(|(player, message)| (*player, message));
        run.into_iter().flatten().chain(served)
    }

    fn runner_mut(&mut self) -> Option<&mut Runner<Game>> {
        match self {
            Self::Run(clock, ..) => Some(clock.runner_mut()),
            Self::Served(server) => Some(server.runner_mut()),
            _ => None,
        }
    }
}
