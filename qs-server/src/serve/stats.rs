//! The stats that every player has, whatever its program adds.

use qs_network::wire::{Connection, Stat};
use qs_runner::PlayerId;
use quakec_vm::{Entity, Field, Global, Machine, Str, to_int};

use crate::Level;
use crate::console::{ENGINE, VarId};

const FIELDS: [(u8, &str); 10] = [
    (0, "health"),
    (3, "currentammo"),
    (4, "armorvalue"),
    (5, "weaponframe"),
    (6, "ammo_shells"),
    (7, "ammo_nails"),
    (8, "ammo_rockets"),
    (9, "ammo_cells"),
    (10, "weapon"),
    (25, "idealpitch"),
];
/// A client counts the last two up by itself, so these are sent only as it comes in.
const TALLIES: [(u8, &str); 4] =
    [(11, "total_secrets"), (12, "total_monsters"), (13, "found_secrets"), (14, "killed_monsters")];
const VARIABLES: [(u8, VarId); 11] = [
    (238, ENGINE.sv_friction),
    (239, ENGINE.sv_waterfriction),
    (240, ENGINE.sv_mintic),
    (241, ENGINE.sv_gamespeed),
    (242, ENGINE.sv_gravity),
    (243, ENGINE.sv_stopspeed),
    (245, ENGINE.sv_spectatormaxspeed),
    (246, ENGINE.sv_accelerate),
    (247, ENGINE.sv_airaccelerate),
    (248, ENGINE.sv_wateraccelerate),
    (251, ENGINE.pm_edgefriction),
];
/// The speed of a jump, the top speed in the air, and QuakeWorld's kind of acceleration there.
const CONSTANTS: [(u8, f32); 3] = [(250, 270.0), (252, 30.0), (254, 1.0)];

const WEAPON_MODEL: u8 = 2;
const ITEMS: u8 = 15;
const VIEW_HEIGHT: u8 = 16;
const VIEW2: u8 = 20;
const ZOOM: u8 = 21;
const PUNCH_ANGLE: u8 = 26;
const MOVE_FLAGS: u8 = 225;
const MAX_SPEED: u8 = 244;
const OWN_GRAVITY: u8 = 249;
const STEP_HEIGHT: u8 = 253;

/// The movement stats are valid, and slopes and edges work as in QuakeWorld.
const QUAKEWORLD_MOVES: u32 = 0x8001_0002;

/// Where one level's program keeps what the stats show. It need not have any of it.
pub(super) struct Sources {
    fields: [Option<Field<f32>>; FIELDS.len()],
    tallies: [Option<Global<f32>>; TALLIES.len()],
    weaponmodel: Option<Field<Str>>,
    items: Option<Field<f32>>,
    items2: Option<Field<f32>>,
    viewzoom: Option<Field<f32>>,
}

impl Sources {
    pub(super) fn find(machine: &Machine) -> Self {
        Self {
            fields: FIELDS.map(|(_, name)| machine.field(name)),
            tallies: TALLIES.map(|(_, name)| machine.global(name)),
            weaponmodel: machine.field("weaponmodel"),
            items: machine.field("items"),
            items2: machine.field("items2"),
            viewzoom: machine.field("viewzoom"),
        }
    }

    pub(super) fn send_tallies(&self, machine: &Machine, connection: &mut Connection) {
        for (&(index, _), global) in TALLIES.iter().zip(self.tallies) {
            let count = global.map_or(0, |global| to_int(machine.load(global)));
            connection
                .send(&[&[crate::world::svc::STAT, index], &count.to_le_bytes()[..]].concat());
        }
    }

    /// Gives a connection the stats of `subject`: its own player, or the one whom it watches.
    pub(super) fn read(&self, level: &Level, subject: PlayerId, connection: &mut Connection) {
        let (Level { vm, world, .. }, entity) = (level, Entity::new(subject.get()));
        let get = |field: Option<Field<f32>>| field.map_or(0.0, |field| vm.get(entity, field));
        let own = world.shared.clients.get(Entity::new(connection.player().get()));

        let mut set = |index, value| connection.set_stat(index, Stat::Float(value));
        FIELDS.iter().zip(self.fields).for_each(|(&(index, _), field)| set(index, get(field)));
        VARIABLES.into_iter().for_each(|(index, id)| set(index, world.var(id).value()));
        CONSTANTS.into_iter().for_each(|(index, value)| set(index, value));
        set(VIEW_HEIGHT, vm.get(entity, world.fields.view_ofs).z);
        let zoom = get(self.viewzoom);
        set(ZOOM, if zoom == 0.0 { 255.0 } else { (zoom * 255.0).max(1.0) });
        let punch = vm.get(entity, world.fields.punchangle).to_array();
        (PUNCH_ANGLE..).zip(punch).for_each(|(index, angle)| set(index, angle));
        let step = world.var(ENGINE.pm_stepheight);
        set(STEP_HEIGHT, if step.text().is_empty() { 18.0 } else { step.value() });
        if let Some(client) = own {
            let gravity = world.var(ENGINE.sv_gravity).value();
            set(MAX_SPEED, client.max_speed);
            set(OWN_GRAVITY, if gravity == 0.0 { 1.0 } else { client.gravity / gravity });
        }

        let mut set = |index, value| connection.set_stat(index, Stat::Integer(value));
        let weapon = self.weaponmodel.map(|field| vm.text(vm.get(entity, field)));
        let weapon = weapon.and_then(|name| world.models.names.find(name));
        set(WEAPON_MODEL, weapon.map_or(0, |number| number.get().into()));
        let more_items = match self.items2 {
            Some(_) => to_int(get(self.items2)) << 23,
            None => to_int(vm.load(world.globals.serverflags)) << 28,
        };
        set(ITEMS, to_int(get(self.items)) | more_items);
        set(VIEW2, vm.get(entity, world.fields.view2).number() as i32);
        set(MOVE_FLAGS, QUAKEWORLD_MOVES as i32);

        for (index, stat) in level.stats(subject) {
            connection.set_stat(
                index,
                match &stat {
                    crate::Stat::Integer(integer) => Stat::Integer(*integer),
                    crate::Stat::Float(float) => Stat::Float(*float),
                    crate::Stat::Text(text) => Stat::Text(text),
                },
            );
        }
    }
}
