//! A game: its files, its console, and the levels made from them.

use std::path::Path;

use bstr::BString;
use qs_assets::Files;
use qs_runner::{
    Arrival, ChangeKind, Departure, Levels, LoadedGame, Options, Order, Origin, Text, WholeGame,
};
use quakec_vm::Entity;
use quakec_vm::library::GameState;

use crate::console::{Console, Cvars, ENGINE};
use crate::level::{
    Level, LevelSave, Probes, Retired, boot, player_slots, run_held, take_hosts_changes,
};
use crate::output::Log;
use crate::saved::{self, Loaded};
use crate::world::files::Store;
use crate::world::{Compat, Loan, Presence, Shared, Sink};
use crate::{Builtins, Cause, Output, Result};

/// A QuakeC game, ready for a [`Runner`](qs_runner::Runner) or a [`Run`](crate::headless::Run).
///
/// Give it console text with [`queue`](Self::queue), as a command line does. Then
/// [`boot`](Self::boot) runs the game's configs and that text, up to the first `map`.
pub struct Game {
    pub(crate) shared: Loan,
    pub(crate) probes: Probes,
    pub(crate) command_line: Vec<BString>,
    pub(crate) runaway_budget: Option<u32>,
    pub(crate) engine: Option<qs_assets::Engine>,
    /// From a `load` until its level is entered.
    loaded: Option<Loaded>,
    /// From the end of a level until the next is opened.
    retired: Option<Retired>,
}

impl Game {
    /// A game of these files, which prints nothing and has seed 0.
    pub fn new(files: Files) -> Self {
        Self {
            shared: Shared {
                defaults: Compat::defaults(files.manifest(), None),
                files: Store::new(files),
                ..Shared::default()
            }
            .into(),
            probes: Probes::new(),
            command_line: Vec::new(),
            runaway_budget: None,
            engine: None,
            loaded: None,
            retired: None,
        }
    }

    /// Runs the game as this engine would, whatever its folders suggest. A recording holds it.
    #[must_use]
    pub fn with_engine(mut self, engine: qs_assets::Engine) -> Self {
        self.choose_engine(engine);
        self
    }

    pub(crate) fn choose_engine(&mut self, engine: qs_assets::Engine) {
        self.engine = Some(engine);
        self.shared.defaults = Compat::defaults(self.shared.files.manifest(), self.engine);
    }

    /// Sends console text and warnings to `output`.
    #[must_use]
    pub fn with_output(mut self, output: impl Output + 'static) -> Self {
        self.shared.log = Log::new(output);
        self
    }

    /// Chooses when QuakeC is compiled to machine code, which needs the `jit` feature. The run is the
    /// same either way.
    #[must_use]
    pub fn with_jit(mut self, jit: quakec_vm::Jit) -> Self {
        self.shared.machine = self.shared.machine.clone().jit(jit);
        self
    }

    /// Sets [the work](quakec_vm::Config::runaway_budget) that one call of QuakeC may do. A lower one
    /// ends an endless loop sooner. A recording holds it.
    #[must_use]
    pub fn with_runaway_budget(mut self, limit: u32) -> Self {
        self.shared.machine = self.shared.machine.clone().runaway_budget(limit);
        self.runaway_budget = Some(limit);
        self
    }

    /// Adds builtins, or replaces the server's, in each level's table. A replay needs the same.
    ///
    /// ```
    /// use qs_server::{Game, demo};
    ///
    /// // For `float(float a, float b) hypot = #900;`
    /// let game = Game::new(demo::files()).with_builtins(|table| {
    ///     table.add(900, "hypot", |a: f32, b: f32| a.hypot(b));
    /// });
    /// ```
    #[must_use]
    pub fn with_builtins(mut self, change: impl Fn(&mut Builtins) + Send + Sync + 'static) -> Self {
        self.shared.builtins.push(std::sync::Arc::new(change));
        self
    }

    /// Gives `prepare` each level's machine before its program runs, to set a [hook](quakec_vm::Hook).
    /// It gets the machine again when a kept level is entered, and after a rewind.
    #[must_use]
    pub fn with_machines(
        mut self,
        prepare: impl Fn(&mut quakec_vm::Machine) + Send + Sync + 'static,
    ) -> Self {
        self.shared.preparations.push(std::sync::Arc::new(prepare));
        self
    }

    /// Only between steps, when no `load` is under way.
    pub(crate) fn copy(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            probes: self.probes.clone(),
            command_line: self.command_line.clone(),
            loaded: None,
            retired: None,
            ..*self
        }
    }

    /// Has every level use the host's table of variables. What it holds is set before the configs run.
    #[must_use]
    pub fn with_cvars(mut self, cvars: &Cvars) -> Self {
        self.shared.console.vars.show_in(Some(cvars.clone()));
        self
    }

    /// Seeds the random numbers. The same files, seed and inputs give the same run.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.shared.seed = seed;
        self
    }

    /// Keeps the files that programs write, and saved games, in a folder, which other servers and
    /// the operator may change at any time. Without one they last only as long as the game.
    ///
    /// # Errors
    /// If the folder cannot be made.
    pub fn with_data_folder(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refused = |problem| Cause::DataFolder { path: path.to_owned(), problem };
        self.shared.files.keep_in(path).map_err(refused)?;
        Ok(self)
    }

    /// Sets the date at which the server starts, which game time then moves on. By default it is the
    /// start of 1970, so that every run is the same.
    #[must_use]
    pub fn with_start_date(mut self, date: std::time::SystemTime) -> Self {
        self.shared.start_date = date.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        self
    }

    /// Whether a program may send packets and look up names, with `sendpacket` and
    /// `netaddress_resolve`. By default it may not, and no console command can change that.
    #[must_use]
    pub fn with_network_access(mut self, allowed: bool) -> Self {
        self.shared.may_reach_network = allowed;
        self
    }

    /// Writes the whole game to `out` as a multi-view demo, which ezQuake plays. If `out` fails, the
    /// demo ends there and the game goes on.
    #[must_use]
    pub fn with_mvd(mut self, out: impl std::io::Write + Send + 'static) -> Self {
        self.shared.demos.sinks.push(Sink::new(out, None));
        self
    }

    /// Queues a line for [`boot`](Self::boot). [`quote`](crate::console::quote) keeps text as one word.
    pub fn queue(&mut self, line: impl AsRef<[u8]>) {
        self.command_line.push(line.as_ref().into());
    }

    /// As [`queue`](Self::queue), but ahead of the other lines.
    pub fn queue_first(&mut self, line: impl AsRef<[u8]>) {
        self.command_line.insert(0, line.as_ref().into());
    }

    /// The seed of its next level's random numbers, or 0 while a level runs.
    pub fn seed(&self) -> u64 {
        self.shared.get().map_or(0, |it| it.seed)
    }

    /// What [`with_runaway_budget`](Self::with_runaway_budget) has set.
    pub fn runaway_budget(&self) -> Option<u32> {
        self.runaway_budget
    }

    /// Whether it is run as DarkPlaces would. While a level runs, that is not known.
    pub fn is_darkplaces(&self) -> bool {
        self.shared.get().is_some_and(|it| it.defaults.is_darkplaces)
    }

    /// The lines that are [queued](Self::queue).
    pub fn queued(&self) -> &[BString] {
        &self.command_line
    }

    /// Stores a saved game's file for the console's `load NAME`, in the data folder if there is
    /// one. Its contents are first looked at by `load`.
    ///
    /// # Errors
    /// If `save NAME` would refuse the name, there is no room, or a level is running.
    pub fn set_saved_game(&mut self, name: impl AsRef<[u8]>, file: Vec<u8>) -> Result<()> {
        saved::put(name.as_ref(), file, self.shared.get_mut())
    }

    /// The file that the console's `save NAME` wrote, if it has. A running level holds the saves,
    /// so ask after [`Run::into_game`](crate::headless::Run::into_game) or its like.
    ///
    /// # Errors
    /// If no save can have the name, the data folder cannot be read, or a level is running.
    pub fn saved_game(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        saved::get(name.as_ref(), self.shared.get())
    }

    /// The folder that it keeps files in, if it has one and no level is running.
    pub fn data_folder(&self) -> Option<&Path> {
        self.shared.get()?.files.data_folder()
    }

    /// The names that `map` takes. There are none while a level runs.
    pub fn maps(&self) -> Vec<BString> {
        let files =
            self.shared.get().into_iter().flat_map(|it| it.files.unpinned().list("maps/*.bsp"));
        files.map(|file| crate::world::bare_map_name(&file).into()).collect()
    }

    /// The console, before the first level and after the last. In between, the
    /// [current level](Level::console) has it, and [`Cvars`] reaches its variables.
    ///
    /// # Panics
    /// While a level has it.
    pub fn console(&self) -> &Console {
        &self.shared.console
    }

    /// As [`console`](Self::console), but `None` while a level has it.
    pub fn try_console(&self) -> Option<&Console> {
        self.shared.get().map(|shared| &shared.console)
    }

    /// Runs the queued text up to its first `map`, and makes room for `players`. Gives the runner's
    /// options for that map, or `None` if the text quit first. A `load` ends it too, and then the
    /// saved game keeps its own slots.
    ///
    /// # Errors
    /// If the text names no map that can be read, or the players do not fit in the slots.
    ///
    /// # Panics
    /// While a level of the game runs.
    pub fn boot(&mut self, players: u8) -> Result<Option<Options>> {
        let command_line = std::mem::take(&mut self.command_line);
        let change = match boot(&mut self.shared, &command_line)? {
            Some(Order::Change(change)) => change,
            Some(Order::Load(name)) => return Ok(Some(Options::saved_game(name))),
            Some(_) => return Ok(None),
            None => return Err(Cause::NoMap.into()),
        };
        let vars = &mut self.shared.console.vars;
        if vars[ENGINE.maxclients].integer() < players.into() {
            vars.set_value(ENGINE.maxclients, players.into())?;
        }
        let (players, slots) = (players.into(), player_slots(vars));
        if players > slots {
            return Err(Cause::TooManyPlayers { players, slots }.into());
        }
        let options = Options::new(change.map);
        Ok(Some(change.landmark.into_iter().fold(options, Options::landmark)))
    }

    /// What outlasts levels, whether the game has it or has lent it.
    pub(crate) fn shared_of(runner: &mut qs_runner::Runner<Self>) -> &mut Shared {
        if runner.level().is_none() {
            return &mut runner.levels_mut().shared;
        }
        &mut runner.level_mut().expect("there is a level").world.shared
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Game")
            .field("seed", &self.shared.get().map(|it| it.seed))
            .finish_non_exhaustive()
    }
}

impl Levels for Game {
    type Level = Level;
    /// All that is carried lives in the game, beside its console.
    type Carried = ();
    type Save = LevelSave;

    fn run_console(&mut self, text: &[u8], for_level: &mut Vec<u8>) -> Result<Option<Order>> {
        Ok(run_held(&mut self.shared, text, for_level))
    }

    fn open(&mut self, arrival: &Arrival<'_, Self>) -> Result<Level> {
        take_hosts_changes(&mut self.shared);
        if let Origin::Saved(save) = arrival.origin {
            save.set_variables(&mut self.shared.console.vars)?;
        }
        Level::open_next(&mut self.shared, &arrival.change.map, self.retired.take())
    }

    fn enter(&mut self, level: &mut Level, arrival: Arrival<'_, Self>) -> Result<()> {
        self.retired = None;
        self.probes.iter().for_each(|probe| level.attach(probe));
        self.shared.prepare(&mut level.vm);
        self.shared.console.vars.table.iter().for_each(|table| table.set_running(true));
        match self.loaded.take() {
            Some(Loaded::Whole(loaded)) => {
                loaded.install(&mut self.shared);
                level.world.shared = self.shared.lend();
                return level.announce_loaded();
            }
            Some(Loaded::Text(save)) => {
                level.world.shared = self.shared.lend();
                return save.enter(level);
            }
            None => {}
        }
        let slots = match arrival.origin {
            Origin::Kept => level.world.entities.player_slots(),
            _ => player_slots(&self.shared.console.vars),
        };
        let clients = &mut self.shared.clients;
        let staying = |entity: &Entity| {
            entity.number() <= slots
                && arrival.players.iter().any(|player| player.get() == entity.number())
        };
        for entity in clients.entities() {
            if !(staying(&entity) || clients.is_bot(entity) && entity.number() <= slots) {
                clients.vacate(entity);
            }
        }
        (1..=slots).map(Entity::new).filter(staying).for_each(|entity| _ = clients.occupy(entity));
        clients.iter_mut().for_each(|client| client.presence = Presence::Connected);

        level.world.shared = self.shared.lend();
        let landmark = arrival.change.landmark.as_deref().unwrap_or_default();
        match arrival.origin {
            Origin::Fresh => level.start(landmark),
            Origin::Saved(save) => level.start(landmark).and_then(|()| level.perform_load(save)),
            Origin::Kept | Origin::Loaded => {
                level.world.shared.game_state.clone().restore(&mut level.vm)?;
                level.resume(landmark)
            }
        }
    }

    fn carry(&mut self, level: &mut Level, kind: ChangeKind) -> Result<()> {
        let Level { vm, world, .. } = level;
        if kind == ChangeKind::Restart {
            return Ok(());
        }
        world.shared.serverflags = vm.load(world.globals.serverflags);
        for player in world.shared.clients.entities() {
            if world.shared.clients.get(player).is_some_and(|client| client.in_game()) {
                world.load_parms(vm, player)?;
                world.call_as(vm, player, vm.load(world.globals.set_change_parms))?;
                world.keep_parms(vm, player)?;
            }
        }
        if kind == ChangeKind::NewGame && !world.compat.map_carries_parms {
            world.shared.serverflags = 0.0;
            world.shared.clients.iter_mut().for_each(|client| client.parms = None);
        }
        Ok(())
    }

    fn save(&mut self, level: &mut Level) -> Result<Option<LevelSave>> {
        level.perform_save()
    }

    fn save_game(&mut self, name: &Text, mut game: WholeGame<'_, Self>) {
        saved::save(name, &mut game);
    }

    fn load_game(
        &mut self,
        name: &Text,
        current: Option<&mut Level>,
    ) -> Result<Option<LoadedGame<Self>>> {
        let is_running = current.is_some();
        let shared = current.map_or(&mut self.shared, |level| &mut level.world.shared);
        match saved::load(name, shared) {
            Ok((game, loaded)) => {
                self.loaded = Some(loaded);
                Ok(Some(game))
            }
            Err(error) if is_running => {
                shared.log.warn(error);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn leave(&mut self, level: &mut Level, why: Departure) -> Result<()> {
        let is_over = !matches!(why, Departure::Kept | Departure::Failed);
        let shut_down = if is_over { level.shut_down() } else { Ok(()) };
        level.world.close_files(&mut level.vm);
        level.leave_demos();
        level.detach(&self.probes);
        level.world.shared.game_state = GameState::of(&level.vm);
        self.shared = level.world.shared.lend();
        shut_down
    }

    fn release(&mut self, level: Level) {
        self.retired.get_or_insert(level.retire());
    }

    fn stop(&mut self) {
        self.retired = None;
        let Shared { demos, log, .. } = &mut *self.shared;
        demos.end(log, |_| true);
        self.shared.console.vars.unlatch();
        self.shared.console.vars.table.iter().for_each(|table| table.set_running(false));
        self.shared.log.report_repeats();
        // A recording or a replay ends here, and the game may be booted again.
        self.shared.outside = Default::default();
        self.shared.files.ask_through(Default::default());
        self.shared.console.keep_journal(Default::default());
    }

    /// The whole message, without the QuakeC stack.
    fn describe(&self, error: &crate::Error) -> qs_runner::Text {
        match error.cause() {
            Cause::Program(fault) => match fault.cause() {
                quakec_vm::Cause::Program(message) => qs_runner::Text::new(message),
                cause => qs_runner::Text::new(cause.to_string()),
            },
            cause => qs_runner::Text::new(cause.to_string()),
        }
    }
}
