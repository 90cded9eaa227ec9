//! One level's state beside its machine, and the operations that builtins and physics share.
//!
//! Each folder adds the methods of one subject to [`World`], and builds on those before it:
//! `shared`, `program`, `resources`, `entities`, `space`, `deferred`, `messages`, `clients`. `files`
//! stands beside `entities`, because a file that is carried between levels names entities. `saved`
//! puts the parts' saved forms together.

mod clients;
mod compat;
pub(crate) mod cost;
mod course;
mod deferred;
mod entities;
pub(crate) mod files;
mod localinfo;
mod messages;
mod meter;
mod program;
mod resources;
mod saved;
mod shared;
mod space;

use std::collections::BTreeMap;
use std::fmt::Display;

use bstr::BString;
use qs_assets::Map;
use qs_network::{Changes, EntityId};
use qs_runner::{Clock, Outbox};
use quakec_vm::{Entity, Function, Host, Result, Str, Warning};

pub(crate) use clients::{Blobs, Lean, Pause, Prompt, StatSource, Stats, Voice, info_bytes};
pub(crate) use compat::{Compat, Defaults};
pub(crate) use course::Course;
pub(crate) use deferred::Request;
use deferred::*;
pub(crate) use entities::*;
pub use messages::Datum;
pub(crate) use messages::*;
pub(crate) use meter::*;
pub(crate) use program::*;
pub(crate) use resources::*;
pub(crate) use shared::*;
pub(crate) use space::*;

use crate::console::{ENGINE, Var, VarId};

pub(crate) type Vm = quakec_vm::Vm<World>;
/// The builtins that a game's programs can call.
pub type Builtins = quakec_vm::Builtins<World>;

/// The host of a level's machine: what a builtin gets beside it.
#[derive(Clone)]
pub struct World {
    // What the game lends the level while that is current.
    pub(crate) shared: Loan,

    // What is fixed as the level loads.
    /// The map's bare name, which is `mapname`.
    pub(crate) name: BString,
    pub(crate) map: Map,
    pub(crate) compat: Compat,
    pub(crate) fields: Fields,
    pub(crate) globals: Globals,
    pub(crate) hooks: Hooks,
    pub(crate) watches: Watches,
    trace_globals: TraceGlobals,

    // The parts, whose state only their own operations change.
    pub(crate) course: Course,
    pub(crate) clock: Clock,
    pub(crate) entities: Entities,
    pub(crate) index: Index,
    space: Space,
    pub(crate) motion: Motion,
    pub(crate) steps: Steps,
    pub(crate) models: Models,
    pub(crate) sounds: Names,
    pub(crate) effects: Names,
    /// The models of the weapons that QuakeWorld players are seen to hold.
    pub(crate) held_weapons: Names,
    pub(crate) skeletons: Skeletons,
    pub(crate) faces: FaceCache,
    meshes: space::MeshCache,
    localization: Localization,
    pub(crate) files: files::OpenFiles,
    pub(crate) stats: Stats,
    pub(crate) messages: Pending,
    signon: Signon,
    pub(crate) cameras: Cameras,
    pub(crate) outbox: Outbox,
    /// What delivery has yet to hear of, beside the watched fields.
    pub(crate) changes: Changes,
    threads: Threads,
    http: Http,
    pub(crate) routes: Routes,
    pub(crate) pause: Pause,
    leans: Vec<Lean>,
    /// By player.
    pub(crate) prompts: BTreeMap<u32, Prompt>,
    pub(crate) lag: Lag,
    pub(crate) line_of_sight: space::LineOfSight,
    /// What a DarkPlaces client is told to run.
    pub(crate) csqc: Option<qs_network::protocol::CsqcFile>,
    autocvars: Autocvars,
    pub(crate) known_vars: KnownVars,
    pub(crate) watchpoint: Option<Watchpoint>,
    /// Console statements whose text is for a player, to run when the frame ends.
    pub(crate) redirected: Vec<(Entity, BString)>,
    old_localinfo: Option<crate::console::Info>,
    pub(crate) scratch: Scratch,
    pub(crate) network_solids: NetworkSolids,
    pub(crate) write_log: Option<std::sync::Arc<dyn WriteLog>>,
    /// Its machine, while it lies in a checkpoint.
    pub(crate) packed: Option<std::sync::Arc<quakec_vm::Checkpoint<World>>>,
    pub(crate) meter: Option<std::sync::Arc<parking_lot::Mutex<Meter>>>,
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("map", &self.name).finish_non_exhaustive()
    }
}

impl Host for World {
    fn warn(&mut self, warning: Warning) {
        self.shared.get_mut().into_iter().for_each(|shared| shared.log.warn(&warning));
    }
}

impl World {
    /// Binds to the program in `vm`. Nothing has run, and only the world entity exists.
    pub(crate) fn new(vm: &mut Vm, course: Course, map: Map, compat: Compat) -> Result<Self> {
        let fields = Fields::declare(vm)?;
        let watches = Watches {
            facts: vm.watch()?,
            send_flags: vm.watch()?,
            wakers: vm.watch()?,
            senders: vm.watch()?,
            solid: vm.watch()?,
            entity_state: vm.watch()?,
            audit: vm.watch()?,
        };
        fields.watch(vm, &watches);
        Ok(Self {
            shared: Loan::NONE,
            compat,
            line_of_sight: Default::default(),
            csqc: None,
            globals: Globals::declare(vm)?,
            hooks: Hooks::find(vm),
            autocvars: Default::default(),
            threads: Default::default(),
            http: Http::default(),
            routes: Routes::default(),
            pause: Pause::default(),
            leans: Vec::new(),
            prompts: BTreeMap::new(),
            lag: Lag::default(),
            localization: Localization::default(),
            watchpoint: None,
            redirected: Vec::new(),
            old_localinfo: None,
            entities: Entities::new(),
            space: Space::new(map.world().bounds()),
            motion: Motion::default(),
            trace_globals: TraceGlobals::find(vm),
            models: Models::new(),
            skeletons: Skeletons::default(),
            sounds: Names::new("precached sounds"),
            effects: Names::new("particle effects"),
            held_weapons: Names::new("models of held weapons"),
            signon: Signon::default(),
            messages: Pending::default(),
            cameras: Cameras::default(),
            outbox: Outbox::new(),
            files: files::OpenFiles::default(),
            stats: Stats::default(),
            scratch: Scratch::default(),
            network_solids: NetworkSolids::default(),
            write_log: None,
            meter: None,
            packed: None,
            steps: Steps::default(),
            changes: Changes::new(),
            clock: Clock { time: 0.0, host: 0.0 },
            faces: FaceCache::default(),
            meshes: Default::default(),
            name: bare_map_name(map.file()).into(),
            course,
            map,
            fields,
            watches,
            known_vars: Default::default(),
            index: Index::new(vm)?,
        })
    }

    #[inline]
    pub(crate) fn var(&self, id: VarId) -> &Var {
        &self.shared.console.vars[id]
    }

    /// Whether one of DarkPlaces' switches for physics is on, in a game that has them.
    #[inline]
    pub(crate) fn has_fix(&self, id: VarId) -> bool {
        self.compat.darkplaces_physics && self.var(id).is_on()
    }

    /// Whether one of those is off, where FTE always does what it asks for.
    #[inline]
    pub(crate) fn lacks_fix(&self, id: VarId) -> bool {
        self.compat.darkplaces_physics && !self.var(id).is_on()
    }

    /// Decides by the variables whether the map works out who can hear what.
    pub(crate) fn apply_phs_policy(&mut self) {
        let policy = qs_visibility::PhsPolicy::from_cvar(self.var(ENGINE.sv_calcphs).integer());
        let is_solo =
            [ENGINE.coop, ENGINE.deathmatch].iter().all(|&id| self.var(id).value() == 0.0);
        self.map.visibility_mut().apply_phs_policy(policy, is_solo);
    }

    /// Prints for a developer only.
    pub(crate) fn debug(&mut self, text: impl Display) {
        if self.var(ENGINE.developer).is_on() {
            self.shared.log.print(text.to_string());
        }
    }

    /// Sets the global `time`.
    #[inline]
    pub(crate) fn set_time(&self, vm: &mut Vm, time: f64) {
        vm.store(self.globals.time, time as f32);
    }

    /// Calls `function` as `entity`, unless it is null.
    #[inline]
    pub(crate) fn call_as(
        &mut self,
        vm: &mut Vm,
        entity: Entity,
        function: Function,
    ) -> Result<()> {
        if function.is_null() {
            return Ok(());
        }
        vm.store(self.globals.this, entity);
        vm.call(self, function, ())?;
        self.steps.add_call(vm);
        Ok(())
    }

    /// Calls a hook as `entity` with up to three texts. Gives whether the program has that hook.
    pub(crate) fn call_with_texts<const N: usize>(
        &mut self,
        vm: &mut Vm,
        entity: Entity,
        hook: Function,
        texts: [&[u8]; N],
    ) -> Result<bool> {
        if hook.is_null() {
            return Ok(false);
        }
        let mut strings = [Str::NULL; 3];
        for (string, text) in strings.iter_mut().zip(texts) {
            *string = vm.new_string(text)?;
        }
        let this = vm.load(self.globals.this);
        self.set_time(vm, self.clock.time);
        vm.store(self.globals.this, entity);
        vm.call(self, hook, (strings[0], strings[1], strings[2]))?;
        vm.store(self.globals.this, this);
        Ok(true)
    }
}

/// A map's file without `maps/` and `.bsp`.
pub(crate) fn bare_map_name(file: &[u8]) -> &[u8] {
    let name = match file.split_at_checked("maps/".len()) {
        Some((folder, name)) if folder.eq_ignore_ascii_case(b"maps/") => name,
        _ => file,
    };
    match name.split_last_chunk::<4>() {
        Some((bare, extension)) if extension.eq_ignore_ascii_case(b".bsp") => bare,
        _ => name,
    }
}

/// An entity as delivery names it. The world has no such name.
#[inline]
pub(crate) fn network_id(entity: Entity) -> Option<EntityId> {
    EntityId::new(entity.number())
}

/// A player's or delivery's number, as the machine names it.
#[inline]
pub(crate) fn entity_of(id: impl Into<u32>) -> Entity {
    Entity::new(id.into())
}
