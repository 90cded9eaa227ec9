//! The commands by which an operator looks at a running level, and deals with its players and program.

use bstr::{BStr, BString, ByteSlice};
use quakec_vm::{Entity, Function, Result};

use crate::builtins;
use crate::console::{Command, ENGINE};
use crate::surface::{Cheat, LevelCommand};
use crate::world::{PrintLevel, Svc, Vm, World};

/// Runs a command, and gives whether it was one of these.
pub(super) fn run(vm: &mut Vm, world: &mut World, command: &Command) -> Result<bool> {
    use LevelCommand::*;
    let Some(which) = LevelCommand::named(command.name()) else { return Ok(false) };
    match which {
        God | Give | NoClip | Poke if !world.may_cheat() => {
            world
                .shared
                .log
                .warn(format_args!("`{}` needs `sv_cheats 1` as a level starts", command.word(0)));
        }
        God => cheat(vm, world, Cheat::God, command),
        Give => cheat(vm, world, Cheat::Give, command),
        NoClip => cheat(vm, world, Cheat::NoClip, command),
        Poke => match super::poke::poke(vm, world, command.rest(1)) {
            Ok(value) => world.shared.log.print([&b"Result: "[..], &value, b"\n"].concat()),
            Err(problem) => world.shared.log.warn(format_args!("poke_ssqc: {problem}")),
        },
        Status => status(vm, world),
        Precaches => precaches(world),
        RouteReload => world.routes.reload(),
        Edicts => builtins::coredump(vm, world)?,
        Edict => match number(command.word(1)).map(Entity::new) {
            Some(entity) if world.entities.is_live(entity) => {
                builtins::print_entity(vm, world, entity)?;
            }
            _ => world.shared.log.warn(format_args!("there is no entity `{}`", command.word(1))),
        },
        Say if command.count() > 1 => world.print_to_all(PrintLevel::CHAT, &chat(command, 1)),
        Say => {}
        Tell => {
            for player in named(world, command.word(1)) {
                world.print_to(player, PrintLevel::CHAT, &chat(command, 2));
            }
        }
        StuffCmd => {
            let text = [command.word_or_rest(2).as_bytes(), b"\n"].concat();
            for player in named(world, command.word(1)) {
                world.tell(player, Svc::StuffText { text: &text });
            }
        }
        Rename => {
            for player in named(world, command.word(1)) {
                world.rename(vm, player, command.word(2))?;
            }
        }
        LightStyle => light_style(world, command),
        User => named(world, command.word(1)).into_iter().for_each(|e| user(world, e)),
        Kick if command.word(1) == "#" => kick_slot(world, number(command.word(2))),
        ClientKick => kick_slot(world, number(command.word(1)).and_then(|n| n.checked_add(1))),
        Kick => named(world, command.word(1)).into_iter().for_each(|e| kick(world, e)),
        Sv if offer(vm, world, world.hooks.console_command, command.rest(1))? => {}
        Sv => world.shared.log.print(format!("The game has no command \"{}\"\n", command.word(1))),
        SvCmd if world.hooks.game_command.is_null() => return Ok(false),
        SvCmd => _ = offer(vm, world, world.hooks.game_command, command.rest(1))?,
    }
    Ok(true)
}

/// Calls a hook with a line of text, and gives whether the program took it.
pub(super) fn offer(vm: &mut Vm, world: &mut World, hook: Function, line: &[u8]) -> Result<bool> {
    let is_asked = world.call_with_texts(vm, Entity::WORLD, hook, [line])?;
    Ok(is_asked && quakec_vm::to_int(vm.returned()) != 0)
}

fn cheat(vm: &mut Vm, world: &mut World, cheat: Cheat, command: &Command) {
    for player in named(world, command.word(1)) {
        world.cheat(vm, player, cheat, command, 2);
    }
}

fn light_style(world: &mut World, command: &Command) {
    let style = number(command.word(1)).and_then(|style| u8::try_from(style).ok());
    match style.filter(|_| command.word(2).len() <= 64) {
        Some(style) if command.count() > 2 => {
            world.outbox.set_lightstyle(style.into(), command.word(2), None);
        }
        Some(style) => {
            let pattern = world.outbox.lightstyle(style.into()).map(|it| it.pattern.as_bstr());
            world.shared.log.print(format!("Style {style}: {}\n", pattern.unwrap_or_default()));
        }
        None => {
            world.shared.log.warn("sv_lightstyle takes a style up to 255, and up to 64 letters")
        }
    }
}

fn number(word: &BStr) -> Option<u32> {
    word.to_str().ok()?.parse().ok()
}

fn chat(command: &Command, first: usize) -> Vec<u8> {
    [b"console: ", command.word_or_rest(first).as_bytes(), b"\n"].concat()
}

/// The players with this user id or name, or for `*` all of them. It warns if there are none.
pub(super) fn named(world: &mut World, word: &BStr) -> Vec<Entity> {
    let players = world.shared.clients.iter().filter(|(_, client)| match number(word) {
        Some(id) => client.user_id == id,
        None => word == "*" || client.info.get("name").eq_ignore_ascii_case(word),
    });
    let players: Vec<_> = players.map(|(entity, _)| entity).collect();
    if players.is_empty() {
        world.shared.log.warn(format_args!("no player has the name or user id `{word}`"));
    }
    players
}

fn kick_slot(world: &mut World, slot: Option<u32>) {
    match slot.map(Entity::new).filter(|&player| world.shared.clients.get(player).is_some()) {
        Some(player) => kick(world, player),
        None => world.shared.log.warn("no player has that slot"),
    }
}

fn kick(world: &mut World, player: Entity) {
    let Some(client) = world.shared.clients.get(player) else { return };
    world.print_to_all(
        PrintLevel::HIGH,
        &[client.info.get("name").as_bytes(), b" was kicked\n"].concat(),
    );
    world.print_to(player, PrintLevel::HIGH, b"You were kicked\n");
    world.drop_client(player);
}

fn user(world: &mut World, player: Entity) {
    let shared = &mut *world.shared;
    for (key, value) in shared.clients.get(player).into_iter().flat_map(|c| c.info.iter()) {
        shared.log.print(format!("{key:<19} {value}\n"));
    }
}

fn status(vm: &Vm, world: &mut World) {
    let entities = 1 + world.entities.after(Entity::WORLD).count();
    let rows = [
        ("hostname", world.var(ENGINE.hostname).text().to_string()),
        ("map", format!("{} ({:.1} s)", world.name, world.clock.time)),
        ("entities", entities.to_string()),
        // As FTE's, these count the empty name that has number 0.
        ("models", (1 + world.models.names().iter().len()).to_string()),
        ("sounds", (1 + world.sounds.iter().len()).to_string()),
        ("players", world.shared.clients.iter().count().to_string()),
    ];
    let mut text: String =
        rows.iter().map(|(name, value)| format!("{name:<9}: {value}\n")).collect();
    for (place, (entity, client)) in world.shared.clients.iter().enumerate() {
        let heading = if place == 0 { "slot userid frags name\n" } else { "" };
        let (slot, id, frags) =
            (entity.number(), client.user_id, vm.get(entity, world.fields.frags));
        // A name cannot start a line of its own.
        let name = BString::from(client.info.get("name").replace("\n", " "));
        let link = client.address.map(|at| format!(" ({at}, {} ms)", client.ping.as_millis()));
        text += &format!("{heading}{slot:4} {id:6} {frags:5} {name}{}\n", link.unwrap_or_default());
    }
    world.shared.log.print(text);
}

fn precaches(world: &mut World) {
    let lists = [
        ("model", world.models.names()),
        ("sound", &world.sounds),
        ("effect", &world.effects),
        ("held weapon", &world.held_weapons),
    ];
    for (kind, names) in lists {
        for (name, number) in names.iter().zip(1..) {
            world.shared.log.print(format!("{kind} {number}: {}\n", name.as_bstr()));
        }
    }
}
