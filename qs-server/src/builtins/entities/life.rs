//! Making, placing and freeing entities.

use glam::Vec3;
use qs_collision::Bounds;
use qs_network::SendFlags;
use qs_runner::PlayerId;
use quakec_vm::{Entity, Error, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Vm, World, cost, network_id};

const MAX_ENTITY_TEXT: usize = 16 << 20;

pub(super) fn register(table: &mut Builtins) {
    table.add(2, "setorigin", setorigin);
    table.add(4, "setsize", setsize);
    table.add(14, "spawn", |vm: &mut Vm, world: &mut World| world.spawn(vm));
    table.add(15, "remove", |vm: &mut Vm, world: &mut World, e: Entity| world.free(vm, e));
    table.add(47, "nextent", nextent);
    table.add(69, "makestatic", makestatic);
    table.add(353, "wasfreed", |_: &mut Vm, world: &mut World, e: Entity| {
        !world.entities.is_live(e)
    });
    table.add(400, "copyentity", copyentity);
    table.add(459, "edict_num", edict_num);
    table.add(512, "num_for_edict", |entity: Entity| entity.number() as f32);
    table.add(529, "loadfromdata", loadfromdata);
    table.add(530, "loadfromfile", loadfromfile);
    table.add(0, "entityprotection", entityprotection);
    table.add(0, "respawnedict", respawnedict);
    table.add(0, "removeinstant", |vm: &mut Vm, world: &mut World, e: Entity| {
        world.free_as_of(vm, e, 0.0)
    });
    table.add(0, "setsendneeded", setsendneeded);
}

/// Whether `builtin` may change an entity. If not, it warns.
pub(in crate::builtins) fn can_change(
    vm: &mut Vm,
    world: &World,
    entity: Entity,
    builtin: &str,
) -> bool {
    let problem = match () {
        () if vm.is_protected(entity) => "read-only",
        () if !world.entities.is_live(entity) => "free",
        () => return true,
    };
    vm.warn(format_args!("{builtin} on a {problem} entity"));
    false
}

fn nextent(vm: &mut Vm, world: &mut World, after: Entity) -> Option<Entity> {
    let next = world.entities.after(after).next();
    vm.spend(
        next.map_or(vm.entity_count(), Entity::number).saturating_sub(after.number()) as usize / 32,
    );
    next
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

/// With no target, it spawns one.
fn copyentity(vm: &mut Vm, world: &mut World, from: Entity, to: Option<Entity>) -> Result<Entity> {
    let to = to.map_or_else(|| world.spawn(vm), Ok)?;
    if !world.entities.is_live(from) || !world.entities.is_live(to) {
        return Err(Error::refused("the entity is free"));
    } else if vm.is_protected(to) {
        return Err(Error::refused("the target is read-only"));
    }
    vm.copy_entity(from, to);
    world.link(vm, to);
    Ok(to)
}

/// 1 makes an entity read-only, and 0 writable.
fn entityprotection(vm: &mut Vm, world: &mut World, entity: Entity, level: f32) -> Result<f32> {
    if !world.entities.is_live(entity) {
        return Err(Error::refused("the entity is free"));
    } else if let level @ (0 | 1) = to_int(level) {
        vm.protect(entity, level == 1);
    }
    Ok(to_int(level) as f32)
}

/// Spawns the entity with this number, in place of any that is there.
fn respawnedict(vm: &mut Vm, world: &mut World, number: f32, _was: Option<f32>) -> Result<Entity> {
    let entity = Entity::new(to_int(number) as u32);
    vm.set_argument(1, f32::from(world.entities.is_live(entity)));
    world.spawn_at(vm, entity)?;
    Ok(entity)
}

/// Makes entities of a map's text, and calls no spawn function.
fn load_entities(vm: &mut Vm, world: &mut World, source: &[u8], text: &[u8]) -> Result<f32> {
    if text.len() > MAX_ENTITY_TEXT {
        return Err(Error::limit("bytes of entities to load", MAX_ENTITY_TEXT));
    }
    vm.spend(cost::CHORE + cost::scanning(text.len()));
    for written in qs_assets::Entities::new(source, text) {
        match written {
            Ok(written) => {
                let entity = world.spawn(vm)?;
                world.set_keys(vm, entity, &written)?;
            }
            Err(error) => vm.warn(error),
        }
    }
    Ok(0.0)
}

fn loadfromdata(vm: &mut Vm, world: &mut World, text: Str) -> Result<f32> {
    let text = vm.text(text).to_owned();
    if text.is_empty() { Ok(-1.0) } else { load_entities(vm, world, b"loadfromdata", &text) }
}

fn loadfromfile(vm: &mut Vm, world: &mut World, name: Str) -> Result<f32> {
    let name = vm.text(name).to_owned();
    vm.spend(cost::FILE_LOOKUP);
    if crate::world::files::is_private(&name) {
        vm.warn(format_args!("a program may not use the file \"{name}\""));
        return Ok(-1.0);
    }
    match world.shared.files.contents(&name).map_err(|error| vm.warn(error)) {
        Ok(Some(file)) => load_entities(vm, world, &name, &qs_assets::decode_text(&file.bytes)),
        _ => Ok(-1.0),
    }
}

pub(crate) fn makestatic(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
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
