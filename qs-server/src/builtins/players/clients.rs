//! Talking to players, and making and managing bots.

use bstr::{BString, ByteSlice};

use quakec_vm::{Entity, Error, Pointer, Rest, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::builtins::entities::can_change;
use crate::console::Info;
use crate::physics;
use crate::world::{Audience, Compat, PrintLevel, Svc, Vm, Watched, World, cost, info_bytes};

pub(super) fn register(table: &mut Builtins, compat: Compat) {
    if compat.prints_take_level {
        table.add(23, "bprint", bprint).add(24, "sprint", sprint);
    } else {
        let level = f32::from(PrintLevel::HIGH.0);
        table.add(23, "bprint", move |vm: &mut Vm, world: &mut World, text: Rest| {
            bprint(vm, world, level, text)
        });
        table.add(24, "sprint", move |vm: &mut Vm, world: &mut World, to: Entity, text: Rest| {
            sprint(vm, world, to, level, text)
        });
    }
    table.add(21, "stuffcmd", |vm: &mut Vm, world: &mut World, player: Entity, text: Rest| {
        stuffcmdflags(vm, world, player, 0.0, text)
    });
    table.add(0, "stuffcmdflags", stuffcmdflags);
    table.add(73, "centerprint", centerprint);
    table.add(78, "setspawnparms", setspawnparms);
    table.add(213, "forceinfokey", forceinfokey);
    table.add(0, "forceinfokeyblob", forceinfokeyblob);
    table.add(234, "isbackbuffered", isbackbuffered);
    table.add(241, "matchclientname", matchclientname);
    table.add(347, "runstandardplayerphysics", runstandardplayerphysics);
    table.add(401, "setcolor", setcolor);
    table.add(440, "clientcommand", clientcommand);
    table.add(453, "dropclient", dropclient);
    table.add(454, "spawnclient", |vm: &mut Vm, world: &mut World| world.spawn_bot(vm));
    table.add(455, "clienttype", clienttype);
}

fn dropclient(vm: &mut Vm, world: &mut World, client: Entity) {
    if world.shared.log.first_drop.is_empty() && world.player_id(client).is_some() {
        world.shared.log.first_drop = vm.stack().collect();
    }
    world.drop_client(client);
}

/// Whether an entity is a player slot's. If not, it warns.
pub(super) fn is_slot(vm: &mut Vm, world: &World, entity: Entity, builtin: &str) -> bool {
    let is_slot = world.entities.is_player_slot(entity);
    if !is_slot {
        vm.warn(format_args!("{builtin} on an entity that is not a client"));
    }
    is_slot
}

pub(super) fn require_slot(world: &World, entity: Entity) -> Result<()> {
    let is_slot = world.entities.is_player_slot(entity);
    if is_slot { Ok(()) } else { Err(Error::refused("the entity is not a client")) }
}

/// The text of a message to one player, which is paid for.
fn for_one(vm: &Vm, text: Rest) -> Result<BString> {
    let text = text.text(vm)?;
    vm.spend(cost::sending(1, text.len()));
    Ok(text)
}

fn bprint(vm: &mut Vm, world: &mut World, level: f32, text: Rest) -> Result<()> {
    let text = text.text(vm)?;
    vm.spend(cost::printing(text.len()) + 2 * world.cost_of_telling_all(text.len()));
    world.print_to_all(PrintLevel(to_int(level) as u8), &text);
    Ok(())
}

fn sprint(vm: &mut Vm, world: &mut World, player: Entity, level: f32, text: Rest) -> Result<()> {
    if is_slot(vm, world, player, "sprint") {
        world.print_watched(player, PrintLevel(to_int(level) as u8), &for_one(vm, text)?);
    }
    Ok(())
}

fn centerprint(vm: &mut Vm, world: &mut World, player: Entity, text: Rest) -> Result<()> {
    if is_slot(vm, world, player, "centerprint") {
        world.centerprint_watched(player, &for_one(vm, text)?);
    }
    Ok(())
}

fn stuffcmdflags(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    flags: f32,
    text: Rest,
) -> Result<()> {
    let [demo_only, broadcast, unreliable] = [2, 4, 8].map(|bit| to_int(flags) & bit != 0);
    let text = for_one(vm, text)?;
    if text == "disconnect\n" && !broadcast {
        dropclient(vm, world, player);
    } else if !demo_only {
        world.with_message(Svc::StuffText { text: &text }, |world, message| {
            match (broadcast, unreliable) {
                (true, _) => world.multicast(vm, (Audience::All, !0), !unreliable, message, None),
                (false, true) => {
                    world.multicast(vm, (Audience::One(player), !0), false, message, None)
                }
                (false, false) => {
                    world.send(player, message);
                    for spectator in world.watchers(player, Watched::StuffCmd) {
                        world.send(spectator, message);
                    }
                }
            }
        });
    }
    Ok(())
}

fn setspawnparms(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    require_slot(world, player)?;
    world.load_parms(vm, player)
}

fn forceinfokey(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    key: Str,
    value: Str,
) -> Result<f32> {
    let value = vm.text(value).to_owned();
    force_info(vm, world, entity, key, &value)
}

fn forceinfokeyblob(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    key: Str,
    data: Pointer,
    size: i32,
) -> Result<f32> {
    let size = usize::try_from(size).unwrap_or(0);
    if size > Info::MAX_BYTES {
        return Err(Error::limit("bytes in an info string", Info::MAX_BYTES));
    }
    let mut value = vec![0; size];
    vm.read_bytes(data, 0, &mut value)?;
    force_info(vm, world, entity, key, &value)
}

/// Gives 2 for the server's info, 1 for a client's, and 0 if the entity has none.
fn force_info(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    key: Str,
    value: &[u8],
) -> Result<f32> {
    let key = vm.text(key).to_owned();
    vm.spend(cost::CHORE + cost::copying(key.len() + value.len()));
    if entity.is_world() {
        world.shared.console.vars.serverinfo.set(key, value).map_err(Error::refused)?;
        return Ok(2.0);
    }
    world.set_client_info(vm, entity, &key, value)?;
    Ok(world.shared.clients.get(entity).is_some().into())
}

fn runstandardplayerphysics(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    if can_change(vm, world, entity, "runstandardplayerphysics") {
        physics::run_standard_physics(vm, world, entity)?;
    }
    Ok(())
}

fn setcolor(vm: &mut Vm, world: &mut World, player: Entity, colours: f32) -> Result<()> {
    if is_slot(vm, world, player, "setcolor") {
        vm.set(player, world.fields.team, ((to_int(colours) & 15) + 1) as f32);
        world.set_colours(vm, player, to_int(colours))?;
    }
    Ok(())
}

fn clientcommand(vm: &mut Vm, world: &mut World, player: Entity, line: Rest) -> Result<()> {
    require_slot(world, player)?;
    if world.shared.clients.get(player).is_none() {
        vm.warn("clientcommand on an empty slot");
        return Ok(());
    }
    let line = line.text(vm)?;
    // It may go through the player's info, and be said to everybody.
    let info = world.shared.clients.get(player).map_or(0, |client| info_bytes(&client.info));
    vm.spend(cost::printing(line.len() + info) + 2 * world.cost_of_telling_all(line.len()));
    world.run_client_command(vm, player, &line)
}

/// 0 for an empty slot, 1 for a player, 2 for a bot and 3 for any other entity.
fn clienttype(_: &mut Vm, world: &mut World, entity: Entity) -> f32 {
    match world.shared.clients.get(entity) {
        Some(client) if client.is_bot => 2.0,
        Some(_) => 1.0,
        None if world.entities.is_player_slot(entity) => 0.0,
        None => 3.0,
    }
}

/// Whether more reliable messages wait for a player than one datagram holds.
fn isbackbuffered(vm: &mut Vm, world: &mut World, player: Entity) -> bool {
    const DATAGRAM: usize = 1450;
    vm.spend(cost::sending(1, 0) + world.shared.clients.span() / 16);
    world.flush_writes();
    world.player_id(player).is_some_and(|player| world.outbox.reliable_bytes(player) > DATAGRAM)
}

/// The client with this user id or this in its name: the only one, or else match number `index`.
fn matchclientname(
    vm: &mut Vm,
    world: &mut World,
    wanted: Str,
    index: Option<f32>,
) -> Option<Entity> {
    let plain = |text: &[u8]| -> BString {
        text.iter().map(|byte| (byte & 127).to_ascii_lowercase()).collect()
    };
    let wanted = plain(vm.text(wanted));
    vm.spend((1 + world.shared.clients.span()) * (2 + cost::scanning(wanted.len())));
    let is_number = wanted.iter().all(u8::is_ascii_digit);
    let mut found = world.shared.clients.iter().filter(|(_, client)| match is_number {
        true => wanted.to_str_lossy().parse() == Ok(client.user_id),
        false => wanted == "*" || plain(&client.name).contains_str(&wanted),
    });
    match index {
        Some(index) => found.nth(usize::try_from(to_int(index)).ok()?),
        None => found.next().filter(|_| found.next().is_none()),
    }
    .map(|(entity, _)| entity)
}
