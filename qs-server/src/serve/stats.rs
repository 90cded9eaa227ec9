//! The stats that every player has, whatever its program adds.

use qs_network::protocol::{Svc, stat};
use qs_network::wire::{Connection, Stat};
use qs_runner::PlayerId;
use quakec_vm::{Entity, Field, Global, Machine, Str, to_int};

use crate::Level;
use crate::console::{ENGINE, VarId};

const FIELDS: [(u8, &str); 10] = [
    (stat::HEALTH, "health"),
    (stat::AMMO, "currentammo"),
    (stat::ARMOR, "armorvalue"),
    (stat::WEAPON_FRAME, "weaponframe"),
    (stat::SHELLS, "ammo_shells"),
    (stat::NAILS, "ammo_nails"),
    (stat::ROCKETS, "ammo_rockets"),
    (stat::CELLS, "ammo_cells"),
    (stat::ACTIVE_WEAPON, "weapon"),
    (stat::IDEAL_PITCH, "idealpitch"),
];
/// A client counts the last two up by itself, so these are sent only as it comes in.
const TALLIES: [(u8, &str); 4] = [
    (stat::TOTAL_SECRETS, "total_secrets"),
    (stat::TOTAL_MONSTERS, "total_monsters"),
    (stat::SECRETS, "found_secrets"),
    (stat::MONSTERS, "killed_monsters"),
];
const VARIABLES: [(u8, VarId); 11] = [
    (stat::FRICTION, ENGINE.sv_friction),
    (stat::WATER_FRICTION, ENGINE.sv_waterfriction),
    (stat::TIC_RATE, ENGINE.sv_mintic),
    (stat::TIME_SCALE, ENGINE.sv_gamespeed),
    (stat::GRAVITY, ENGINE.sv_gravity),
    (stat::STOP_SPEED, ENGINE.sv_stopspeed),
    (stat::SPECTATOR_MAX_SPEED, ENGINE.sv_spectatormaxspeed),
    (stat::ACCELERATE, ENGINE.sv_accelerate),
    (stat::AIR_ACCELERATE, ENGINE.sv_airaccelerate),
    (stat::WATER_ACCELERATE, ENGINE.sv_wateraccelerate),
    (stat::EDGE_FRICTION, ENGINE.pm_edgefriction),
];
/// The speed of a jump, the top speed in the air, and QuakeWorld's kind of acceleration there.
const CONSTANTS: [(u8, f32); 3] =
    [(stat::JUMP_VELOCITY, 270.0), (stat::MAX_AIR_SPEED, 30.0), (stat::AIR_ACCEL_QW, 1.0)];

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
            let value = global.map_or(0, |global| to_int(machine.load(global)));
            connection.send_svc(Svc::UpdateStatLong { index, value });
        }
    }

    /// Gives a connection the stats of `subject`: its own player, or the one whom it watches, as
    /// `SV_CalcClientStats` does.
    pub(super) fn read(&self, level: &Level, subject: PlayerId, connection: &mut Connection) {
        let (Level { vm, world, .. }, entity) = (level, Entity::new(subject.get()));
        let get = |field: Option<Field<f32>>| field.map_or(0.0, |field| vm.get(entity, field));
        let own = world.shared.clients.get(Entity::new(connection.player().get()));

        let mut set = |index, value| connection.set_stat(index, Stat::Float(value));
        FIELDS.iter().zip(self.fields).for_each(|(&(index, _), field)| set(index, get(field)));
        VARIABLES.into_iter().for_each(|(index, id)| set(index, world.var(id).value()));
        CONSTANTS.into_iter().for_each(|(index, value)| set(index, value));
        set(stat::VIEW_HEIGHT, vm.get(entity, world.fields.view_ofs).z);
        let zoom = get(self.viewzoom);
        set(stat::VIEW_ZOOM, if zoom == 0.0 { 255.0 } else { (zoom * 255.0).max(1.0) });
        let punch = vm.get(entity, world.fields.punchangle).to_array();
        (stat::PUNCH_ANGLE..).zip(punch).for_each(|(index, angle)| set(index, angle));
        let step = world.var(ENGINE.pm_stepheight);
        set(stat::STEP_HEIGHT, if step.text().is_empty() { 18.0 } else { step.value() });
        if let Some(client) = own {
            let gravity = world.var(ENGINE.sv_gravity).value();
            set(stat::MAX_SPEED, client.max_speed);
            set(stat::ENTITY_GRAVITY, if gravity == 0.0 { 1.0 } else { client.gravity / gravity });
        }

        let mut set = |index, value| connection.set_stat(index, Stat::Integer(value));
        let weapon = self.weaponmodel.map(|field| vm.text(vm.get(entity, field)));
        let weapon = weapon.and_then(|name| world.models.names.find(name));
        set(stat::WEAPON_MODEL, weapon.map_or(0, |number| number.get().into()));
        let more_items = match self.items2 {
            Some(_) => to_int(get(self.items2)) << 23,
            None => to_int(vm.load(world.globals.serverflags)) << 28,
        };
        set(stat::ITEMS, to_int(get(self.items)) | more_items);
        set(stat::VIEW2, vm.get(entity, world.fields.view2).number() as i32);
        set(stat::MOVE_FLAGS, QUAKEWORLD_MOVES as i32);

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
