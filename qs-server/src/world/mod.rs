//! One level's state beside its machine, and the operations that builtins and physics share.

mod autocvars;
mod clients;
mod contents;
mod entities;
mod faces;
mod fields;
pub(crate) mod files;
mod globals;
mod index;
mod keys;
mod known_vars;
mod link;
mod looks;
mod messages;
mod motion;
mod netquake;
mod outside;
mod pause;
mod precache;
mod routes;
mod shared;
mod shown;
mod signon;
mod skeletons;
mod sound;
mod surroundings;
mod tags;
mod threads;
mod touch;
mod trace;
mod trace_globals;
mod tuning;
mod values;
mod watchpoint;
mod writer;

use std::fmt::Display;

use bstr::BString;
use qs_assets::Map;
use qs_network::{Changes, EntityId};
use qs_runner::{Clock, Outbox};
use quakec_vm::{Entity, Function, Host, Result, Warning, Watch};

pub use clients::Stat;
pub(crate) use clients::{Client, Clients, Flood, Presence, SpawnParms};
pub(crate) use clients::{StatSource, Stats};
pub(crate) use contents::quake_contents;
pub(crate) use entities::{Entities, Slot};
pub(crate) use fields::Fields;
pub(crate) use globals::Hooks;
pub(crate) use index::Wanted;
pub(crate) use keys::Key;
pub(crate) use link::{BODIES, BRUSHES, Foothold, Space, TRIGGERS};
pub(crate) use messages::{Audience, Destination, Pending, PrintLevel};
pub(crate) use motion::{Motion, Place, Quarry};
pub(crate) use outside::Outside;
pub(crate) use precache::{Models, Names};
pub(crate) use routes::{Route, Routes, Waypoints};
pub(crate) use shared::Shared;
pub(crate) use shown::Shown;
pub(crate) use signon::Signon;
pub(crate) use skeletons::{BLANK_BONE, Skeleton, Skeletons};
pub(crate) use sound::{Sound, SoundFlags};
pub(crate) use surroundings::Surroundings;
pub(crate) use tags::{bone_index, bone_number, place};
pub(crate) use threads::{Sleeper, Threads};
pub(crate) use trace::{Hit, MoveKind};
pub(crate) use tuning::Tuning;
pub(crate) use values::{Flags, MoveType, Solid};
pub(crate) use watchpoint::Watchpoint;
pub(crate) use writer::{Writer, svc};

use crate::console::{ENGINE, Var, VarId};

pub(crate) type Vm = quakec_vm::Vm<World>;

/// Which engine a program was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    NetQuake,
    QuakeWorld,
}

impl Kind {
    pub fn of(progs: &quakec_vm::Progs) -> Self {
        if progs.crc() == 54730 { Self::QuakeWorld } else { Self::NetQuake }
    }
}

/// The sets of fields whose writes the machine records for us.
pub(crate) struct Watches {
    /// What the rules of sight read.
    pub facts: Watch,
    pub send_flags: Watch,
    /// What can give an idle entity something to do in a physics frame.
    pub wakers: Watch,
    pub solid: Watch,
    /// Every field, once a client across the network has been shown anything.
    pub looks: Watch,
    /// Has no fields until a recording needs checksums.
    pub audit: Watch,
}

/// The host of a level's machine.
pub(crate) struct World {
    /// Real while the level is current, and empty otherwise.
    pub shared: Shared,
    pub kind: Kind,
    /// The map's name, as `map` was given it.
    pub name: BString,
    pub map: Map,
    pub faces: faces::FaceCache,
    pub fields: Fields,
    pub globals: globals::Globals,
    pub hooks: Hooks,
    /// The file of each program in the machine.
    pub program_files: Vec<BString>,
    pub autocvars: autocvars::Autocvars,
    pub threads: threads::Threads,
    pub routes: Routes,
    pub pause: pause::Pause,
    pub watchpoint: Option<Watchpoint>,
    /// Console statements whose text is for a player, to run when the frame ends.
    pub redirected: Vec<(Entity, BString)>,
    pub watches: Watches,
    pub known_vars: known_vars::KnownVars,
    pub index: index::Index,
    pub entities: Entities,
    pub space: link::Space,
    pub motion: motion::Motion,
    pub trace_globals: trace_globals::TraceGlobals,
    pub models: precache::Models,
    pub skeletons: skeletons::Skeletons,
    pub sounds: precache::Names,
    pub effects: precache::Names,
    /// The models of the weapons that QuakeWorld players are seen to hold.
    pub held_weapons: precache::Names,
    pub signon: signon::Signon,
    pub messages: messages::Pending,
    pub translation: netquake::Translation,
    pub outbox: Outbox,
    pub files: files::OpenFiles,
    pub stats: Stats,
    pub tuning: Tuning,
    /// Room for a QuakeWorld move's obstacles, and for those of them that a command has touched.
    pub surroundings: Surroundings,
    pub touched: Vec<Entity>,
    /// What delivery has yet to hear of, beside the watched fields.
    pub changes: Changes,
    pub clock: Clock,
    /// The length of the physics frame that is running, or of the last.
    pub frametime: f64,
    /// `sv_gravity` as that frame began.
    pub gravity: f32,
    /// Whether the map has yet to finish spawning and settling.
    pub loading: bool,
    /// Whether the program has asked for another level, which it may do once.
    pub leaving: bool,
}

impl Host for World {
    fn warn(&mut self, warning: Warning) {
        self.shared.log.warn(warning);
    }
}

impl World {
    /// Binds to the program in `vm`. Nothing has run, and only the world entity exists.
    pub fn new(vm: &mut Vm, name: BString, map: Map) -> Result<Self> {
        let fields = Fields::declare(vm)?;
        let watches = Watches {
            facts: vm.watch()?,
            send_flags: vm.watch()?,
            wakers: vm.watch()?,
            solid: vm.watch()?,
            looks: vm.watch()?,
            audit: vm.watch()?,
        };
        fields.watch(vm, &watches);
        Ok(Self {
            shared: Shared::default(),
            kind: Kind::of(vm.progs()),
            globals: globals::Globals::declare(vm)?,
            hooks: Hooks::find(vm),
            program_files: Vec::new(),
            autocvars: Default::default(),
            threads: Default::default(),
            routes: Routes::default(),
            pause: pause::Pause::default(),
            watchpoint: None,
            redirected: Vec::new(),
            entities: Entities::new(),
            space: link::Space::new(map.world().bounds()),
            motion: motion::Motion::default(),
            trace_globals: trace_globals::TraceGlobals::declare(vm)?,
            models: precache::Models::new(),
            skeletons: skeletons::Skeletons::default(),
            sounds: precache::Names::new("precached sounds"),
            effects: precache::Names::new("particle effects"),
            held_weapons: precache::Names::new("models of held weapons"),
            signon: signon::Signon::default(),
            messages: messages::Pending::default(),
            translation: netquake::Translation::default(),
            outbox: Outbox::new(),
            files: files::OpenFiles::default(),
            stats: Stats::default(),
            tuning: Tuning::default(),
            surroundings: Surroundings::default(),
            touched: Vec::new(),
            changes: Changes::new(),
            clock: Clock { time: 0.0, host: 0.0 },
            frametime: 0.0,
            gravity: 0.0,
            loading: true,
            leaving: false,
            faces: faces::FaceCache::default(),
            name,
            map,
            fields,
            watches,
            known_vars: Default::default(),
            index: index::Index::new(vm)?,
        })
    }

    #[inline]
    pub fn var(&self, id: VarId) -> &Var {
        &self.shared.console.vars[id]
    }

    /// Decides by the variables whether the map works out who can hear what.
    pub fn apply_phs_policy(&mut self) {
        let policy = qs_visibility::PhsPolicy::from_cvar(self.var(ENGINE.sv_calcphs).integer());
        let is_solo =
            [ENGINE.coop, ENGINE.deathmatch].iter().all(|&id| self.var(id).value() == 0.0);
        self.map.visibility_mut().apply_phs_policy(policy, is_solo);
    }

    /// Prints for a developer only.
    pub fn debug(&mut self, text: impl Display) {
        if self.var(ENGINE.developer).is_on() {
            self.shared.log.print(text.to_string());
        }
    }

    /// Sets the global `time`.
    #[inline]
    pub fn set_time(&self, vm: &mut Vm, time: f64) {
        vm.store(self.globals.time, time as f32);
    }

    /// Calls `function` as `entity`, unless it is null.
    #[inline]
    pub fn call_as(&mut self, vm: &mut Vm, entity: Entity, function: Function) -> Result<()> {
        if function.is_null() {
            return Ok(());
        }
        vm.store(self.globals.this, entity);
        vm.call(self, function, ())
    }
}

/// An entity as delivery names it. The world has no such name.
#[inline]
pub(crate) fn network_id(entity: Entity) -> Option<EntityId> {
    EntityId::new(entity.number())
}
