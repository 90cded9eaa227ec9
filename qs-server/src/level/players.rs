//! Players coming and going, and their client programs' requests.

use bstr::ByteSlice;
use qs_runner::{Command, Request, Value};
use quakec_vm::{Entity, Result, Variant};

use crate::console::ENGINE;
use crate::world::{Kind, MoveType, Presence, Vm, World};

/// Reserves a slot, and tells the others who has it.
pub(super) fn admit(world: &mut World, player: Entity) -> bool {
    let is_slot = world.entities.is_player_slot(player);
    if is_slot && world.shared.clients.get(player).is_none() {
        world.shared.clients.occupy(player);
        announce(world, player);
    }
    is_slot
}

pub(super) fn vacate(world: &mut World, player: Entity) {
    world.shared.clients.vacate(player);
    announce(world, player);
}

/// Tells the other players of a slot's info.
fn announce(world: &mut World, slot: Entity) {
    let info = world.user_info_message(slot);
    for other in world.shared.clients.entities().into_iter().filter(|&other| other != slot) {
        world.tell(other, |message| _ = message.bytes(&info));
    }
}

pub(super) fn connect(vm: &mut Vm, world: &mut World, player: Entity, csqc: bool) -> Result<()> {
    if world.shared.clients.get(player).is_some_and(|client| client.parms.is_none()) {
        world.set_time(vm, world.clock.time);
        world.call_as(vm, player, vm.load(world.globals.set_new_parms))?;
        world.keep_parms(vm, player);
    }
    set_up(vm, world, player)?;
    world.load_parms(vm, player)?;

    let client_connect = vm.load(world.globals.client_connect);
    if !client_connect.is_null() {
        world.set_time(vm, world.clock.time);
        vm.store(world.globals.this, player);
        vm.call(world, client_connect, (f32::from(csqc),))?;
    }
    world.set_time(vm, world.clock.time);
    world.call_as(vm, player, vm.load(world.globals.put_client_in_server))?;
    let origin = vm.get(player, world.fields.origin);
    vm.set(player, world.fields.oldorigin, origin);
    Ok(())
}

/// Readies a client's entity for `ClientConnect`.
fn set_up(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    client.presence = Presence::InGame;
    client.command = Command::default();
    let name = vm.new_string(client.info.get("name"))?;
    let colour = |key| client.info.get(key).to_str_lossy().parse().ok().filter(|&c: &u8| c <= 13);
    let colours = 16 * colour("topcolor").unwrap_or(0) + colour("bottomcolor").unwrap_or(0);

    // A NetQuake game's own bots live in the entities of empty slots.
    if world.kind != Kind::NetQuake {
        vm.clear_entity(player);
    }
    world.set_spawn_fields(vm, player);
    let fields = &world.fields;
    vm.set(player, fields.netname, name);
    vm.set(player, fields.colormap, player.number() as f32);
    vm.set(player, fields.clientcolors, colours.into());
    vm.set(player, fields.gravity, 1.0);
    vm.set(player, fields.maxspeed, world.var(ENGINE.sv_maxspeed).value());
    vm.set(player, fields.movetype, MoveType::NoClip.into());
    vm.set(player, fields.frags, 0.0);
    if world.kind == Kind::NetQuake {
        vm.set(player, fields.team, (colours & 15).into());
    }
    Ok(())
}

pub(super) fn disconnect(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    client.presence = Presence::Connected;
    world.call_as(vm, player, vm.load(world.globals.client_disconnect))?;
    if world.kind == Kind::NetQuake {
        vm.clear_entity(player);
    }
    vm.set(player, world.fields.frags, 0.0);
    Ok(())
}

pub(super) fn run_request(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    request: &Request,
) -> Result<()> {
    const PRINT_HIGH: u8 = 2;
    let name = request.function();
    let Some(function) = vm.function(&name).filter(|_| request.values.len() <= 8) else {
        let refusal = [b"qcrequest \"", &*request.name, b"\" not supported\n"].concat();
        world.print_to(player, PRINT_HIGH, &refusal);
        return Ok(());
    };
    let mut arguments = Vec::with_capacity(request.values.len());
    for value in &request.values {
        arguments.push(match value {
            Value::Float(x) => Variant::of(*x),
            Value::Vector(vector) => Variant::of(*vector),
            Value::Integer(integer) => Variant::of(*integer),
            Value::String(text) => Variant::of(vm.new_string(text)?),
            Value::Entity(number) if *number < vm.entity_count() => {
                Variant::of(Entity::new(*number))
            }
            _ => Variant::default(),
        });
    }
    world.set_time(vm, world.clock.time);
    vm.store(world.globals.this, player);
    vm.call(world, function, &arguments[..])
}
