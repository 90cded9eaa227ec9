//! The world that CSQC runs in. It is a server's, with no players and nobody to send to.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use glam::Vec3;
use qs_network::protocol::{EntityState, MoveVars, UserCommand};
use qs_network::wire::ClientState;
use qs_runner::Clock;
use quakec_vm::{Arguments, Entity, Function, Machine, Program, Progs};

use super::Engine;
use crate::console::{ENGINE, Source};
use crate::level::{load_map, make_world};
use crate::world::{Compat, Course, Entities, Fields, Pending, Vm, World};
use crate::{Builtins, Cause, Result, builtins as tables, physics};

/// The builtins that CSQC has in common with a server's program.
pub fn builtins(is_darkplaces: bool) -> Builtins {
    tables::csqc::table(Compat::of_csqc(is_darkplaces))
}

/// A client's program, with its map and its entities.
pub struct CsqcLevel {
    vm: Vm,
    pub(super) world: World,
}

impl std::fmt::Debug for CsqcLevel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CsqcLevel").field("map", &self.world.name).finish_non_exhaustive()
    }
}

impl Engine {
    /// Makes a level of the program in `bytes`, for the server's level. None of the program runs. `table`
    /// is [`builtins`] with the client's own.
    ///
    /// # Errors
    /// If the program or the map cannot be read, or a list is too long.
    pub fn open_level(
        &mut self,
        (file, bytes): (&[u8], &[u8]),
        mut table: Builtins,
        state: &ClientState,
        dialect: qs_network::protocol::Dialect,
    ) -> Result<&mut CsqcLevel> {
        self.close_level();
        let shared = &mut *self.shared;
        let progs = Progs::parse(bytes)
            .map_err(|problem| Cause::BadProgram { file: file.into(), problem })?;
        // Those on disk are of no use for a program that was downloaded.
        let is_local = shared.files.read_if_present(file).ok().flatten().as_deref() == Some(bytes);
        let stem = file.rsplit_once_str(".").map_or(file, |(stem, _)| stem);
        let lines = shared.files.read_if_present([stem, b".lno"].concat()).ok().flatten();
        let progs = progs.with_line_numbers(&lines.filter(|_| is_local).unwrap_or_default());

        let name: BString = state.models.get(&1).cloned().unwrap_or_default().into();
        let map = load_map(shared, &name)?;
        let config = (shared.machine.clone().seed(shared.seed).max_entities(Entities::MAX))
            .spare_field_words(
                Fields::missing_words(&progs) + tables::spare_field_words(&progs, false),
            );
        shared.builtins.iter().for_each(|change| change(&mut table));
        let compat =
            Compat::of_csqc(dialect.protocol == qs_network::protocol::Protocol::DarkPlaces);
        let mut vm = Vm::new(Arc::new(progs), table, &config)?;
        let mut world = World::new(&mut vm, Course::new(name, vec![file.into()]), map, compat)?;
        world.messages =
            Pending::new(dialect.pext.contains(qs_network::protocol::Pext::FLOATCOORDS));
        world.models.list_map(&world.map);
        world.network_solids.bind(&vm);
        shared.prepare(&mut vm);
        world.shared = self.shared.lend();
        let level = self.level.insert(Box::new(CsqcLevel { vm, world }));
        level.prepare(state).map(|()| &mut **level)
    }

    /// Ends the level, if there is one.
    pub fn close_level(&mut self) {
        if let Some(mut level) = self.level.take() {
            level.world.close_files(&mut level.vm);
            self.shared = level.world.shared.lend();
        }
    }

    /// The level, if there is one.
    pub fn level(&self) -> Option<&CsqcLevel> {
        self.level.as_deref()
    }

    /// The same, to run.
    pub fn level_mut(&mut self) -> Option<&mut CsqcLevel> {
        self.level.as_deref_mut()
    }
}

impl CsqcLevel {
    pub(super) fn flip(&self) -> Result<Self> {
        self.world.flip(&self.vm).map(|(vm, world)| Self { vm, world })
    }

    fn prepare(&mut self, state: &ClientState) -> Result<()> {
        for (&index, name) in &state.models {
            self.set_model(index, name)?;
        }
        let Self { vm, world } = self;
        world.shared.console.vars.force(ENGINE.mapname, &world.name)?;
        world.bind_autocvars(vm, Program::MAIN)?;
        make_world(vm, world)?;
        let [name, title] = [&world.name[..], &state.title].map(|text| vm.intern(text));
        vm.store(world.globals.mapname, name?);
        vm.set(Entity::WORLD, world.fields.message, title?);
        // Physics plays these.
        for id in [ENGINE.sv_sound_land, ENGINE.sv_sound_watersplash] {
            world.sounds.add(world.shared.console.vars[id].text())?;
        }
        world.course.begin_play();
        world.clock = Clock { time: 0.0, host: 0.0 };
        self.set_movevars(&state.movevars, &state.serverinfo);
        Ok(())
    }

    /// The program's globals and entities.
    pub fn machine(&self) -> &Machine {
        &self.vm
    }

    /// The machine and its host, as a builtin gets them.
    pub fn parts(&mut self) -> (&mut quakec_vm::Vm<World>, &mut World) {
        (&mut self.vm, &mut self.world)
    }

    /// Calls a function of the program. [`Machine::returned`] then gives its result.
    ///
    /// # Errors
    /// Whatever stopped it, with its stack.
    pub fn call(&mut self, function: Function, arguments: impl Arguments) -> Result<()> {
        let Self { vm, world } = self;
        world.steps.reset();
        world.follow_variables(vm)?;
        Ok(vm.call(world, function, arguments)?)
    }

    /// Notes the server's number for a model. One that only CSQC has named has a negative number.
    ///
    /// # Errors
    /// If there are too many, or the name is too long.
    pub fn set_model(&mut self, index: u16, name: &[u8]) -> Result<()> {
        Ok(self.world.models.number_as(index, name)?)
    }

    /// Has players move as the server says that they do.
    pub fn set_movevars(&mut self, movevars: &MoveVars, serverinfo: &BTreeMap<Vec<u8>, Vec<u8>>) {
        let vars = &mut self.world.shared.console.vars;
        for (name, value) in movevars.by_variable() {
            vars.find(name).into_iter().for_each(|id| _ = vars.set_value(id, value));
        }
        for id in vars.list(b"pm_*", b"") {
            let text = serverinfo.get(vars[id].name().as_bytes());
            _ = vars.set(id, text.map_or(vars[id].default_text().to_vec(), Vec::clone));
        }
        self.world.motion.start_level(vars);
        self.world.motion.follow_info_keys(vars);
        self.world.motion.start_frame(0.0, movevars.gravity);
    }

    /// Has traces and players meet the server's ordinary entities.
    #[doc(alias = "CL_SetSolidEntities")]
    pub fn set_solids<'a>(&mut self, entities: impl Iterator<Item = (u32, &'a EntityState)>) {
        self.world.set_network_solids(entities);
    }

    /// Brings the level to `time`. With `moves`, entities think and move as on a server.
    ///
    /// # Errors
    /// Whatever stopped the program.
    pub fn advance(&mut self, time: f64, moves: bool) -> Result<()> {
        const SHORTEST: f64 = 0.01;
        const LONGEST: f64 = 0.1;
        let Self { vm, world } = self;
        let uptime = world.shared.console.uptime();
        world.shared.files.next_frame(uptime);
        world.changes = Default::default();
        world.follow_variables(vm)?;
        // No time is made up for after a pause or a jump.
        if !(0.0..=10.0 * LONGEST).contains(&(time - world.clock.time)) {
            world.clock.time = time;
        }
        while moves && time - world.clock.time >= SHORTEST {
            let length = (time - world.clock.time).min(LONGEST);
            physics::run_frame(vm, world, length)?;
            world.clock.time = (world.clock.time + length).max(world.clock.time.next_up());
        }
        if !moves {
            world.clock.time = time;
            world.steps.reset();
            world.run_threads(vm)?;
        }
        world.clock.host = world.clock.time;
        Ok(())
    }

    /// Moves a player who is an ordinary entity by one command, as the server will. `gravity` is its
    /// share of the level's.
    ///
    /// # Errors
    /// If it takes too much work.
    #[doc(alias = "CL_PredictUsercmd")]
    pub fn predict(
        &mut self,
        player: (u32, &mut EntityState),
        gravity: f32,
        command: &UserCommand,
    ) -> Result<()> {
        self.world.steps.reset();
        Ok(physics::predict(&mut self.vm, &mut self.world, player, gravity, command)?)
    }
}

/// What a client's builtins need of the world.
impl World {
    /// The game's files.
    pub fn files(&self) -> &qs_assets::Files {
        &self.shared.files
    }

    /// The map.
    pub fn map(&self) -> &qs_assets::Map {
        &self.map
    }

    /// Whether an entity is in use.
    pub fn is_live(&self, entity: Entity) -> bool {
        self.entities.is_live(entity)
    }

    /// Frees an entity, as the builtin `remove` does.
    pub fn remove(&mut self, machine: &mut Machine, entity: Entity) {
        self.free(machine, entity);
    }

    /// Sets a light style's pattern, and its colour if that is not white.
    pub fn set_lightstyle(&mut self, style: u16, pattern: &[u8], colour: Option<Vec3>) {
        self.outbox.set_lightstyle(style, pattern, colour);
    }

    /// Queues console text, as the builtin `localcmd` does.
    ///
    /// # Errors
    /// If too much is waiting.
    pub fn queue(&mut self, text: impl AsRef<[u8]>) -> quakec_vm::Result<()> {
        self.shared.console.append(Source::Game, text).map_err(quakec_vm::Error::refused)
    }

    /// Whether a server would offer this extension with the machine's builtins.
    pub fn has_extension(&self, vm: &quakec_vm::Vm<World>, name: &[u8]) -> bool {
        tables::has_extension(vm, self, name)
    }
}
