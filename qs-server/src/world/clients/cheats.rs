//! The commands that need `sv_cheats`, or a server with one slot.

use bstr::ByteSlice;
use glam::Vec3;
use quakec_vm::library::{parse_float, parse_int};
use quakec_vm::{Entity, Machine, to_int};

use crate::console::{Command, ENGINE};
use crate::surface::Cheat;
use crate::world::{Flags, MoveType, Solid, Vm, World};

impl World {
    pub(crate) fn may_cheat(&self) -> bool {
        self.var(ENGINE.sv_cheats).is_on() || self.entities.player_slots() <= 1
    }

    /// The cheat's arguments are the words of `command` from `first` on.
    pub(crate) fn cheat(
        &mut self,
        vm: &mut Vm,
        player: Entity,
        cheat: Cheat,
        command: &Command,
        first: usize,
    ) {
        if !self.may_cheat() {
            return self.answer(player, "Cheats are not allowed on this server\n");
        }
        let words: Vec<_> =
            (first..command.count()).map(|at| command.word(at).as_bytes()).collect();
        let (what, is_on) = match cheat {
            Cheat::God => ("godmode", toggle_flag(vm, self, player, Flags::GOD_MODE)),
            Cheat::NoTarget => ("notarget", toggle_flag(vm, self, player, Flags::NO_TARGET)),
            Cheat::NoClip => ("noclip", toggle_movement(vm, self, player, MoveType::NoClip)),
            Cheat::Fly => ("flymode", toggle_movement(vm, self, player, MoveType::Fly)),
            Cheat::SixDegrees => ("6dof", toggle_movement(vm, self, player, MoveType::SixDegrees)),
            Cheat::WallWalk => ("spiderpig", toggle_movement(vm, self, player, MoveType::WallWalk)),
            Cheat::Give => return give(vm, self, player, &words),
            Cheat::SetPos => return setpos(vm, self, player, &words),
        };
        self.answer(player, format!("{what} {}\n", if is_on { "ON" } else { "OFF" }));
    }
}

/// Takes a place and perhaps angles. With anything else it tells the player its own.
fn setpos(vm: &mut Vm, world: &mut World, player: Entity, words: &[&[u8]]) {
    let (fields, numbers): (_, Vec<_>) = (&world.fields, words.iter().map(parse_float).collect());
    if !matches!(numbers.len(), 3 | 6) || numbers.iter().any(|number| !number.is_finite()) {
        let own = [fields.origin, fields.v_angle].map(|field| vm.get(player, field).to_array());
        let own: Vec<_> = own.as_flattened().iter().map(f32::to_string).collect();
        return world.answer(player, format!("setpos {}\n", own.join(" ")));
    }
    vm.set(player, fields.movetype, MoveType::NoClip.into());
    vm.set(player, fields.velocity, Vec3::ZERO);
    vm.set(player, fields.origin, Vec3::from_slice(&numbers));
    if numbers.len() == 6 {
        vm.set(player, fields.angles, Vec3::from_slice(&numbers[3..]));
        vm.set(player, fields.fixangle, 1.0);
    }
    world.link(vm, player);
}

fn toggle_flag(machine: &mut Machine, world: &World, player: Entity, flag: Flags) -> bool {
    let is_on = !world.flags(machine, player).contains(flag);
    world.set_flags(machine, player, flag, is_on);
    is_on
}

fn toggle_movement(machine: &mut Machine, world: &World, player: Entity, wanted: MoveType) -> bool {
    let is_on = world.movetype(machine, player) != wanted;
    let (movetype, solid) = match is_on {
        true if matches!(wanted, MoveType::NoClip | MoveType::WallWalk) => (wanted, Solid::Trigger),
        true => (wanted, world.solid(machine, player)),
        false if machine.get(player, world.fields.health) > 0.0 => {
            (MoveType::Walk, Solid::SlideBox)
        }
        false => (MoveType::Walk, Solid::Not),
    };
    machine.set(player, world.fields.movetype, movetype.into());
    machine.set(player, world.fields.solid, solid.into());
    is_on
}

/// `give 2` to `give 9` is a weapon. A letter and a number is ammunition or health.
fn give(machine: &mut Machine, world: &mut World, player: Entity, words: &[&[u8]]) {
    let (name, weapon) = match words.first().copied().unwrap_or_default() {
        [digit @ b'2'..=b'9'] => ("items", Some(1 << (digit - b'2'))),
        b"s" => ("ammo_shells", None),
        b"n" => ("ammo_nails", None),
        b"r" => ("ammo_rockets", None),
        b"c" => ("ammo_cells", None),
        b"h" => ("health", None),
        _ => return world.answer(player, "give: unknown item\n"),
    };
    match machine.field::<f32>(name).filter(|_| weapon.is_some() || words.len() == 2) {
        Some(field) => {
            let old = to_int(machine.get(player, field));
            let new = weapon.map_or_else(|| parse_int(words[1]), |weapon| old | weapon);
            machine.set(player, field, new as f32);
        }
        None => world.answer(player, "usage: give 2 to 9, or give s|n|r|c|h AMOUNT\n"),
    }
}
