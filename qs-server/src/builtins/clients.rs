//! Talking to players.

use quakec_vm::{Entity, Rest, Result, to_int};

use super::Builtins;
use crate::world::{Kind, Vm, World, svc};

/// The level of a print that names none.
const PRINT_HIGH: f32 = 2.0;

pub(super) fn register(table: &mut Builtins, kind: Kind) {
    if kind == Kind::QuakeWorld {
        table.add(23, "bprint", bprint).add(24, "sprint", sprint);
    } else {
        table.add(23, "bprint", |vm: &mut Vm, world: &mut World, text: Rest| {
            bprint(vm, world, PRINT_HIGH, text)
        });
        table.add(24, "sprint", |vm: &mut Vm, world: &mut World, player: Entity, text: Rest| {
            sprint(vm, world, player, PRINT_HIGH, text);
        });
    }
    table.add(21, "stuffcmd", stuffcmd);
    table.add(73, "centerprint", centerprint);
    table.add(78, "setspawnparms", setspawnparms);
}

fn bprint(vm: &mut Vm, world: &mut World, level: f32, text: Rest) {
    world.print_to_all(to_int(level) as u8, &text.text(vm));
}

fn sprint(vm: &mut Vm, world: &mut World, player: Entity, level: f32, text: Rest) {
    world.print_to(player, to_int(level) as u8, &text.text(vm));
}

fn centerprint(vm: &mut Vm, world: &mut World, player: Entity, text: Rest) {
    world.centerprint(player, &text.text(vm));
}

fn stuffcmd(vm: &mut Vm, world: &mut World, player: Entity, text: Rest) {
    world.tell(player, |message| _ = message.byte(svc::STUFF_TEXT).string(&text.text(vm)));
}

fn setspawnparms(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    world.load_parms(vm, player)
}
