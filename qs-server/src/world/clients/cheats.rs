//! The commands that need `sv_cheats`, or a server with one slot.

use bstr::ByteSlice;
use quakec_vm::library::parse_int;
use quakec_vm::{Entity, Machine, to_int};

use crate::console::{Command, ENGINE};
use crate::surface::Cheat;
use crate::world::{Flags, MoveType, Solid, World};

pub(super) fn run(
    machine: &mut Machine,
    world: &mut World,
    player: Entity,
    cheat: Cheat,
    command: &Command,
) {
    if !world.var(ENGINE.sv_cheats).is_on() && world.entities.player_slots() > 1 {
        return world.answer(player, "Cheats are not allowed on this server\n");
    }
    let (what, is_on) = match cheat {
        Cheat::God => ("godmode", toggle_flag(machine, world, player, Flags::GOD_MODE)),
        Cheat::NoTarget => ("notarget", toggle_flag(machine, world, player, Flags::NO_TARGET)),
        Cheat::NoClip => ("noclip", toggle_movement(machine, world, player, MoveType::NoClip)),
        Cheat::Fly => ("flymode", toggle_movement(machine, world, player, MoveType::Fly)),
        Cheat::Give => return give(machine, world, player, command),
    };
    world.answer(player, format!("{what} {}\n", if is_on { "ON" } else { "OFF" }));
}

fn toggle_flag(machine: &mut Machine, world: &World, player: Entity, flag: Flags) -> bool {
    let is_on = !world.flags(machine, player).contains(flag);
    world.set_flags(machine, player, flag, is_on);
    is_on
}

fn toggle_movement(machine: &mut Machine, world: &World, player: Entity, wanted: MoveType) -> bool {
    let is_on = world.movetype(machine, player) != wanted;
    let (movetype, solid) = match is_on {
        true if wanted == MoveType::NoClip => (wanted, Solid::Trigger),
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
fn give(machine: &mut Machine, world: &mut World, player: Entity, command: &Command) {
    let (name, weapon) = match command.word(1).as_bytes() {
        [digit @ b'2'..=b'9'] => ("items", Some(1 << (digit - b'2'))),
        b"s" => ("ammo_shells", None),
        b"n" => ("ammo_nails", None),
        b"r" => ("ammo_rockets", None),
        b"c" => ("ammo_cells", None),
        b"h" => ("health", None),
        _ => return world.answer(player, "give: unknown item\n"),
    };
    match machine.field::<f32>(name).filter(|_| weapon.is_some() || command.count() == 3) {
        Some(field) => {
            let old = to_int(machine.get(player, field));
            let new = weapon.map_or_else(|| parse_int(command.word(2)), |weapon| old | weapon);
            machine.set(player, field, new as f32);
        }
        None => world.answer(player, "usage: give 2 to 9, or give s|n|r|c|h AMOUNT\n"),
    }
}
