//! The builtins of Quake's re-release.

use bstr::BString;
use glam::Vec3;
use qs_runner::Buttons;
use quakec_vm::library::parse_int;
use quakec_vm::{Entity, Rest, Result, Str, to_int};

use super::clients::{is_slot, require_slot};
use crate::builtins::Builtins;
use crate::console::ENGINE;
use crate::world::{Compat, PrintLevel, Sound, SoundFlags, Vm, World, cost};

pub(super) fn register(table: &mut Builtins, compat: Compat) {
    table.add(0, "ex_centerprint", centerprint);
    if compat.prints_take_level {
        table.add(0, "ex_bprint", bprint).add(0, "ex_sprint", sprint);
    } else {
        let level = f32::from(PrintLevel::HIGH.0);
        table.add(0, "ex_bprint", move |vm: &mut Vm, world: &mut World, text: Rest| {
            bprint(vm, world, level, text);
        });
        table.add(0, "ex_sprint", move |vm: &mut Vm, world: &mut World, to: Entity, text: Rest| {
            sprint(vm, world, to, level, text);
        });
    }
    table.add(0, "ex_localsound", localsound);
    table.add(0, "ex_CheckPlayerEXFlags", player_flags);
    table.add(0, "ex_finaleFinished", |_: &mut Vm, world: &mut World| {
        world.shared.clients.iter().any(|(_, it)| it.command.buttons.contains(Buttons::BUTTON0))
    });
    // This is its answer on a map with no `.nav` file, and the program then uses `movetogoal`.
    table.add(0, "ex_walkpathtogoal", |_distance: f32, _goal: Vec3| false);
    table.add(0, "ex_prompt", prompt).add(0, "ex_promptchoice", promptchoice);
    table.add(0, "ex_clearprompt", |vm: &mut Vm, world: &mut World, player: Entity| {
        prompt(vm, world, player, None, None)
    });
}

/// Call it last, since other builtins have these numbers.
pub(crate) fn take_numbers(table: &mut Builtins) {
    for (number, name) in [
        (79, "ex_finaleFinished"),
        (80, "ex_localsound"),
        (90, "ex_centerprint"),
        (91, "ex_bprint"),
        (92, "ex_sprint"),
    ] {
        table.alias(number, name, name);
    }
}

/// A format and its arguments, in a player's language or for the world in the server's.
fn text_for(
    vm: &Vm,
    world: &mut World,
    reader: Entity,
    pieces: impl Iterator<Item = Str>,
) -> BString {
    let pieces: Vec<BString> = pieces.map(|piece| vm.text(piece).into()).collect();
    let own = world.shared.clients.get(reader).map(|client| client.info.get("lang"));
    let language = own.filter(|it| !it.is_empty()).unwrap_or(world.var(ENGINE.lang).text());
    let text = world.localize(&language.to_owned(), &pieces);
    let read: usize = pieces.iter().map(|piece| piece.len()).sum();
    vm.spend(cost::CHORE + cost::scanning(read) + cost::sending(1, text.len()));
    text
}

fn centerprint(vm: &mut Vm, world: &mut World, player: Entity, pieces: Rest) {
    if is_slot(vm, world, player, "ex_centerprint") {
        let text = text_for(vm, world, player, pieces.values(vm));
        world.centerprint_watched(player, &text);
    }
}

fn sprint(vm: &mut Vm, world: &mut World, player: Entity, level: f32, pieces: Rest) {
    if is_slot(vm, world, player, "ex_sprint") {
        let text = text_for(vm, world, player, pieces.values(vm));
        world.print_watched(player, PrintLevel(to_int(level) as u8), &text);
    }
}

fn bprint(vm: &mut Vm, world: &mut World, level: f32, pieces: Rest) {
    let text = text_for(vm, world, Entity::WORLD, pieces.values(vm));
    vm.spend(cost::printing(text.len()));
    world.shared.log.print(text);
    for player in world.shared.clients.slots() {
        if world.player_id(player).is_some() && !world.is_arriving(player) {
            let text = text_for(vm, world, player, pieces.values(vm));
            world.print_to(player, PrintLevel(to_int(level) as u8), &text);
        }
    }
}

/// A sound for one player, from nowhere.
fn localsound(vm: &mut Vm, world: &mut World, player: Entity, name: Str) {
    if is_slot(vm, world, player, "ex_localsound") {
        let flags = SoundFlags::UNICAST | SoundFlags::RELIABLE | SoundFlags::UNPLACED;
        let sound = Sound { entity: player, volume: 255, flags, ..Sound::default() };
        let listener = vm.load(world.globals.msg_entity);
        vm.store(world.globals.msg_entity, player);
        world.start_sound(vm, vm.text(name), world.placed(vm, sound));
        vm.store(world.globals.msg_entity, listener);
    }
}

/// 1 if a player changes only to a weapon that is new to it, and 2 if it never changes on a pickup.
fn player_flags(_: &mut Vm, world: &mut World, player: Entity) -> f32 {
    let Some(client) = world.shared.clients.get(player) else { return 0.0 };
    let mut keys = ["w_switch", "b_switch"].into_iter().map(|key| client.info.get(key));
    match keys.find(|value| !value.is_empty()).map_or(0, parse_int) {
        0 => 1.0,
        1 => 2.0,
        _ => 0.0,
    }
}

fn prompt(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    heading: Option<Str>,
    _choices: Option<f32>,
) -> Result<()> {
    require_slot(world, player)?;
    let heading = heading.map(|text| text_for(vm, world, player, [text].into_iter()));
    world.set_prompt(player, heading);
    Ok(())
}

fn promptchoice(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    text: Str,
    impulse: f32,
) -> Result<()> {
    let text = text_for(vm, world, player, [text].into_iter());
    world.add_choice(player, text, impulse as u32)
}
