//! [`Host`]: what CSQC's builtins reach beside the world.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::BString;
use glam::{Vec2, Vec3};
use indexmap::{IndexMap, IndexSet};
use qs_network::protocol::{Argument, Cursor, UserCommand};
use qs_network::wire::ClientState;
use qs_server::World;
use quakec_vm::{Entity, Error, Field, Function, Global, Machine, Result, Str, Value};

use crate::findings::Findings;
use crate::incoming::Incoming;
use crate::keys::Bindings;
use crate::prediction::{Commands, Follower, Sent};
use crate::screen::{SceneEntity, Screen, View, cut, plain};

pub(crate) type Vm = quakec_vm::Vm<World>;

/// What outlasts a level.
#[derive(Clone, Default)]
pub(crate) struct Host {
    /// The client's own while CSQC runs, and otherwise an empty one.
    pub state: Arc<ClientState>,
    pub view_angles: Vec3,
    pub commands: Commands,
    pub bindings: Bindings,
    /// What CSQC has asked for since the last frame.
    pub drawing: Screen,
    /// The level's time, and the client's own.
    pub time: f32,
    pub clock: f64,
    pub centerprint_began: f64,
    pub requests: Vec<(BString, Vec<Argument>)>,
    pub findings: Findings,
    pub level: LevelState,
}

/// What begins afresh with each level.
#[derive(Clone, Default)]
pub(crate) struct LevelState {
    pub is_darkplaces: bool,
    pub fields: Fields,
    pub globals: Globals,
    pub incoming: Option<Incoming>,
    pub follower: Follower,
    /// Where the engine would look from.
    pub eye: Vec3,
    /// Where the client takes its player to be, if that is an ordinary entity.
    pub own_origin: Option<Vec3>,
    pub view: View,
    pub properties: BTreeMap<i32, Vec3>,
    pub scene: Vec<SceneEntity>,
    pub lights: Vec<Vec3>,
    pub light_fields: BTreeMap<(u16, u8), Vec3>,
    pub static_lights: u16,
    /// The sum and the number of the vertices so far, between `R_BeginPolygon` and the frame's end.
    pub polygon: Option<(Vec3, u32)>,
    /// Where a character would go on with the last text.
    pub pen: Option<Vec2>,
    pub pictures: IndexMap<BString, Vec2>,
    pub shaders: Handles,
    pub fonts: Handles,
    pub skins: u32,
    /// Those that the server does not list.
    pub effects: Handles,
    pub sounds: Handles,
    pub has_cursor: bool,
    pub mouse: Vec2,
    /// The words that `getentitytoken` has yet to give, last first.
    pub tokens: Vec<BString>,
    /// The function that `deltalisten` was given for each model, or for `*`.
    pub listeners: BTreeMap<BString, Function>,
    /// The ordinary entities that such a function has taken from the engine.
    pub taken: BTreeSet<u32>,
}

/// Numbers names from 1.
#[derive(Clone, Default)]
pub(crate) struct Handles(IndexSet<BString>);

pub(crate) const MAX_NAMES: usize = 16_384;
pub(crate) const MAX_NAME: usize = 1024;

impl Handles {
    pub(crate) fn find(&self, name: &[u8]) -> Option<usize> {
        self.0.get_index_of(bstr::BStr::new(name)).map(|index| index + 1)
    }

    pub(crate) fn add(&mut self, name: &[u8], what: &'static str) -> Result<usize> {
        match self.find(name) {
            Some(known) => Ok(known),
            None if name.len() > MAX_NAME => Err(Error::limit("bytes in a name", MAX_NAME)),
            None if self.0.len() == MAX_NAMES => Err(Error::limit(what, MAX_NAMES)),
            None => Ok(self.0.insert_full(name.into()).0 + 1),
        }
    }

    pub(crate) fn name(&self, number: usize) -> Option<&BString> {
        self.0.get_index(number.checked_sub(1)?)
    }
}

impl Host {
    pub(crate) fn centerprint(&mut self, text: &[u8]) {
        self.drawing.centerprint = (!text.is_empty()).then(|| plain(cut(text)));
        self.centerprint_began = self.clock;
    }
}

pub(crate) fn host(world: &mut World) -> &mut Host {
    world.host().expect("a client gives its engine a host")
}

macro_rules! handles {
    ($name:ident, $handle:ident, $find:ident; $($kind:ty: $($field:ident $(= $spelt:literal)?),+;)+) => {
        #[derive(Clone, Copy, Default)]
        pub(crate) struct $name {
            $($(pub $field: Option<$handle<$kind>>,)+)+
        }

        impl $name {
            pub(crate) fn find(machine: &Machine) -> Self {
                Self { $($($field: machine.$find([$($spelt,)? stringify!($field)][0]),)+)+ }
            }
        }
    };
}

handles! {
    Fields, Field, field;
    f32: entnum, drawmask, modelindex, frame, nextthink, skin, colormap, effects, alpha, scale;
    Vec3: origin, angles, velocity, view_ofs;
    Function: predraw, think;
}

handles! {
    Globals, Global, global;
    Entity: this = "self";
    f32: time, cltime, frametime, clframetime, gamespeed, servertime, serverprevtime, serverdeltatime;
    f32: clientcommandframe, servercommandframe, player_localentnum, player_localnum, maxclients;
    f32: deathmatch, coop, numclientseats, intermission, intermission_time, physics_mode;
    f32: pmove_onground, pmove_inwater, dmg_take, dmg_save;
    Vec3: view_angles, view_punchangle, view_punchvector, dmg_origin;
    Vec3: pmove_org, pmove_vel, pmove_mins, pmove_maxs, v_forward, v_right, v_up;
    f32: input_sequence, input_timelength, input_buttons, input_impulse, input_servertime;
    f32: input_clienttime, input_cursor_entitynumber;
    Vec3: input_angles, input_movevalues, input_cursor_screen, input_cursor_trace_start;
    Vec3: input_cursor_trace_endpos;
}

/// Sets a global, if the program has it.
pub(crate) fn store<T: Value>(machine: &mut Machine, global: Option<Global<T>>, value: T) {
    global.into_iter().for_each(|global| machine.store(global, value));
}

/// A field, which is zero if the program lacks it.
pub(crate) fn get<T: Value + Default>(
    machine: &Machine,
    entity: Entity,
    field: Option<Field<T>>,
) -> T {
    field.map_or(T::default(), |field| machine.get(entity, field))
}

pub(crate) fn set<T: Value>(
    machine: &mut Machine,
    entity: Entity,
    field: Option<Field<T>>,
    value: T,
) {
    field.into_iter().for_each(|field| machine.set(entity, field, value));
}

pub(crate) fn string(machine: &mut Machine, text: &[u8]) -> Result<Str> {
    if text.is_empty() { Ok(Str::NULL) } else { machine.new_string(text) }
}

impl Globals {
    #[doc(alias = "cs_set_input_state")]
    pub(crate) fn store_input(&self, machine: &mut Machine, Sent { command, seconds, time }: Sent) {
        let Cursor { screen, start, impact, entity } = command.cursor;
        for (global, value) in [
            (self.input_sequence, command.sequence as f32),
            (self.input_timelength, seconds),
            (self.input_buttons, command.buttons as f32),
            (self.input_impulse, command.impulse as f32),
            (self.input_servertime, time),
            (self.input_clienttime, time),
            (self.input_cursor_entitynumber, entity as f32),
        ] {
            store(machine, global, value);
        }
        for (global, value) in [
            (self.input_angles, command.angles),
            (self.input_movevalues, command.movement),
            (self.input_cursor_screen, screen.extend(0.0)),
            (self.input_cursor_trace_start, start),
            (self.input_cursor_trace_endpos, impact),
        ] {
            store(machine, global, value);
        }
    }

    #[doc(alias = "cs_get_input_state")]
    pub(crate) fn load_input(&self, machine: &Machine, command: &mut UserCommand) {
        let UserCommand { angles, movement, buttons, impulse, cursor, .. } = command;
        for (global, value) in [
            (self.input_buttons, buttons),
            (self.input_impulse, impulse),
            (self.input_cursor_entitynumber, &mut cursor.entity),
        ] {
            global.into_iter().for_each(|global| *value = machine.load(global) as u32);
        }
        let mut screen = cursor.screen.extend(0.0);
        for (global, value) in [
            (self.input_angles, angles),
            (self.input_movevalues, movement),
            (self.input_cursor_screen, &mut screen),
            (self.input_cursor_trace_start, &mut cursor.start),
            (self.input_cursor_trace_endpos, &mut cursor.impact),
        ] {
            global.into_iter().for_each(|global| *value = machine.load(global));
        }
        cursor.screen = screen.truncate();
    }
}
