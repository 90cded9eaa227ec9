//! Making, placing, finding and freeing entities.

use glam::Vec3;
use qs_collision::Bounds;
use qs_network::SendFlags;
use qs_runner::PlayerId;
use quakec_vm::{Entity, Field, Result, Str, to_int};

use super::Builtins;
use crate::world::{Vm, World, network_id};

pub(super) fn register(table: &mut Builtins) {
    table.add(2, "setorigin", setorigin);
    table.add(4, "setsize", setsize);
    table.add(14, "spawn", |vm: &mut Vm, world: &mut World| world.spawn(vm));
    table.add(15, "remove", |vm: &mut Vm, world: &mut World, e: Entity| world.free(vm, e));
    table.add(18, "find", find);
    table.add(47, "nextent", |_: &mut Vm, world: &mut World, e: Entity| {
        world.entities.after(e).next()
    });
    table.add(69, "makestatic", makestatic);
    table.add(353, "wasfreed", |_: &mut Vm, world: &mut World, e: Entity| {
        !world.entities.is_live(e)
    });
    table.add(459, "edict_num", edict_num);
    table.add(512, "num_for_edict", |entity: Entity| entity.number() as f32);
    table.add(0, "removeinstant", |vm: &mut Vm, world: &mut World, e: Entity| {
        world.free_as_of(vm, e, 0.0)
    });
    table.add(0, "setsendneeded", setsendneeded);
}

/// Whether `builtin` may change an entity. If not, it warns.
pub(super) fn can_change(vm: &mut Vm, world: &World, entity: Entity, builtin: &str) -> bool {
    let problem = match () {
        () if vm.is_protected(entity) => "read-only",
        () if !world.entities.is_live(entity) => "free",
        () => return true,
    };
    vm.warn(format_args!("{builtin} on a {problem} entity"));
    false
}

/// Moves an entity and relinks it. Triggers at the new place are not touched.
fn setorigin(vm: &mut Vm, world: &mut World, entity: Entity, origin: Vec3) {
    if vm.is_protected(entity) {
        return vm.warn("setorigin on a read-only entity");
    }
    vm.set(entity, world.fields.origin, origin);
    world.link(vm, entity);
}

fn setsize(vm: &mut Vm, world: &mut World, entity: Entity, mins: Vec3, maxs: Vec3) {
    if can_change(vm, world, entity, "setsize") {
        world.resize(vm, entity, Bounds::new(mins, maxs));
    }
}

fn find(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<Str>,
    wanted: Str,
) -> Option<Entity> {
    let wanted = vm.text(wanted);
    world.entities.after(after).find(|&entity| vm.text(vm.get(entity, field)) == wanted)
}

fn makestatic(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    world.add_static_entity(vm, entity)?;
    world.free(vm, entity);
    Ok(())
}

fn edict_num(vm: &mut Vm, world: &mut World, number: f32) -> Result<Option<Entity>> {
    let entity = Entity::new(to_int(number) as u32);
    let carried = world.translate(vm, entity)?;
    Ok(carried.or(Some(entity).filter(|entity| entity.number() < vm.entity_count())))
}

/// Adds to the bits kept for one player, or with the world for all of them.
fn setsendneeded(_: &mut Vm, world: &mut World, entity: Entity, bits: Vec3, player: Entity) {
    let flags = SendFlags::from_pieces(bits.to_array().map(|piece| piece as i64 as u32));
    let viewer = PlayerId::new(player.number());
    if let Some(entity) = network_id(entity).filter(|_| viewer.is_some() || player.is_world()) {
        world.changes.send_needed(entity, flags, viewer);
    }
}
